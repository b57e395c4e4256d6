package grant

import (
	"encoding/json"
	"path"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/halter-run/halter/kernel/tool"
)

var now = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func to(host string) Request {
	return Request{Tool: "fetch", Target: tool.Target{Host: host}, Asks: true}
}

func on(file string) Request {
	return Request{Tool: "write_file", Target: tool.Target{Path: file}, Asks: true}
}

func decide(req Request, rules ...Rule) Decision {
	return Decide(rules, req, now, func(Rule) bool { return false })
}

func TestWithNoMatchOnlyAskingCallsAsk(t *testing.T) {
	assert.Equal(t, Decision{Action: Ask, Reason: "no grant covers fetch to example.com"}, decide(to("example.com"), Rule{Action: Allow, Path: "**"}))
	assert.Equal(t, Decision{Action: Allow, Reason: "shell needs no grant"}, decide(Request{Tool: "shell"}, Rule{Action: Deny, Host: "*"}))
}

func TestTheStrictestMatchWinsInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var rules []Rule
		want := Allow
		for _, action := range rapid.SliceOfN(rapid.SampledFrom([]Action{Allow, Ask, Deny}), 1, 6).Draw(t, "actions") {
			rules = append(rules, Rule{Action: action, Host: rapid.SampledFrom([]string{"", "*", "a.example"}).Draw(t, "host")})
			if action == Deny || want == Allow {
				want = action
			}
		}
		assert.Equal(t, want, decide(to("a.example"), rules...).Action)
	})
}

func TestTheAllowThatCostsLeastAndNamesMostDecides(t *testing.T) {
	counted, wide, literal := Rule{Action: Allow, Host: "localhost", Uses: 1}, Rule{Action: Allow, Host: "*"}, Rule{Action: Allow, Host: "localhost"}
	assert.Equal(t, &wide, decide(to("localhost"), counted, wide).Rule)
	assert.Equal(t, &literal, decide(to("localhost"), Rule{Action: Allow, Tool: "fetch"}, wide, literal).Rule)
}

func TestTheReasonNamesRulesThatLapsed(t *testing.T) {
	rules := []Rule{
		{Action: Allow, Host: "example.com", Expires: now, Source: "config.toml:3"},
		{Action: Allow, Tool: "fetch", Uses: 2, Source: "config.toml:9"},
	}
	assert.Equal(t, Decision{Action: Ask, Reason: `no grant covers fetch to example.com` +
		`; the rule "allow connections to example.com until 2030-01-01 12:00 UTC" (config.toml:3) has expired` +
		`; the rule "allow fetch 2 times" (config.toml:9) is used up`,
	}, Decide(rules, to("example.com"), now, func(Rule) bool { return true }))
	assert.Equal(t, `allowed by the rule "allow fetch 2 times" (config.toml:9)`, decide(to("example.com"), rules...).Reason)
}

func TestNoSpellingGetsRoundADeny(t *testing.T) {
	for pattern, spellings := range map[string][]string{
		"Example.com.":    {"example.com", "EXAMPLE.com:8080", "example.com.:443", "ｅｘａｍｐｌｅ。com", "example.com..", "example.com:", "example.com "},
		"example.com:443": {"example.com:0443", "example.com"},
		"*.example.com":   {"a.b.Example.com."},
		"bücher.example":  {"xn--bcher-kva.example", "BÜCHER.example"},
		"192.0.2.1":       {"[::ffff:192.0.2.1]:80", "[::ffff:c000:201]", "3221225985", "0xc0000201", "192.0.513", "0300.0.2.1", "192.0.2.1."},
		"2001:db8::1":     {"[2001:DB8:0::1]:80", "[2001:db8::1%eth0]"},
		"localhost":       {"127.0.0.1:1", "127.9.9.9", "[::1]", "LOCALHOST."},
		"127.0.0.1:22":    {"localhost:22"},
	} {
		for _, host := range spellings {
			assert.Equal(t, Deny, decide(to(host), Rule{Action: Allow, Tool: "*"}, Rule{Action: Deny, Host: pattern}).Action, "%s and %s", pattern, host)
		}
	}
}

func TestAnAllowCoversNoMoreThanItSays(t *testing.T) {
	for pattern, hosts := range map[string][]string{
		"example.com":     {"a.example.com", "example.com.evil.test", "notexample.com"},
		"*.example.com":   {"example.com", "notexample.com"},
		"example.com:443": {"example.com:80", "example.com"},
		"localhost":       {"localhost.example.com", "0.0.0.0"},
		"127.0.0.1":       {"127.0.0.2"},
	} {
		for _, host := range hosts {
			assert.Equal(t, Ask, decide(to(host), Rule{Action: Allow, Host: pattern}).Action, "%s and %s", pattern, host)
		}
	}
}

func TestPathsMatchWidelyOnlyToRestrict(t *testing.T) {
	for _, c := range []struct {
		pattern, file  string
		allows, denies bool
	}{
		{"docs", "docs/a/b.md", true, true},
		{"./docs/", "docs/a.md", true, true},
		{"docs/**", "docs", true, true},
		{".", "a/b", true, true},
		{"docs", "docs2/a.md", false, false},
		{"docs/**", "docs/../main.go", false, false},
		{"docs/**", "DOCS/a.md", false, true},
		{"*.pem", "keys/a.pem", false, true},
	} {
		assert.Equal(t, c.allows, decide(on(c.file), Rule{Action: Allow, Path: c.pattern}).Action == Allow, c)
		assert.Equal(t, c.denies, decide(on(c.file), Rule{Action: Deny, Path: c.pattern}).Action == Deny, c)
	}
}

func TestAToolGlobCrossesSlashes(t *testing.T) {
	assert.Equal(t, Deny, decide(Request{Tool: "git__repo/push"}, Rule{Action: Deny, Tool: "git__*"}).Action)
}

func TestNarrowestAllowsItsRequestAndNoNeighbour(t *testing.T) {
	name := rapid.StringOfN(rapid.RuneFrom([]rune(`ab/*?[]{},\!^~-é `)), 1, 8, -1)
	rapid.Check(t, func(t *rapid.T) {
		req := rapid.SampledFrom([]Request{{Asks: true}, to("Example.COM.:443"), to("[::1]:80"), to("2001:db8::1"), on(path.Clean("./" + name.Draw(t, "path")))}).Draw(t, "request")
		req.Tool = name.Draw(t, "tool")
		rule := Narrowest(req)
		require.NoError(t, rule.Validate())
		assert.Equal(t, Allow, decide(req, rule).Action)
		if other := name.Draw(t, "other"); other != req.Tool {
			req.Tool = other
			assert.Equal(t, Ask, decide(req, rule).Action)
		}
	})
}

func TestValidateNamesTheFix(t *testing.T) {
	for want, rule := range map[string]Rule{
		`is not "allow"`:            {Action: "permit", Tool: "x"},
		`use the tool "*"`:          {Action: Allow},
		"two grants":                {Action: Deny, Host: "example.com", Path: "a"},
		"1 or more":                 {Action: Allow, Tool: "x", Uses: -1},
		"leave uses out":            {Action: Deny, Tool: "x", Uses: 1},
		"not a valid glob":          {Action: Deny, Path: "["},
		"relative to the workspace": {Action: Deny, Path: "a/../../b"},
		"no scheme or path":         {Action: Deny, Host: "https://example.com"},
		`"a.*.com" is not a host`:   {Action: Deny, Host: "a.*.com"},
	} {
		assert.ErrorContains(t, rule.Validate(), want)
	}
}

func TestAnIDSurvivesMovingAndStoringButNotEditing(t *testing.T) {
	rule := Rule{Action: Allow, Tool: "x", Uses: 1, Expires: now, Source: "config.toml:1"}
	stored, err := json.Marshal(rule)
	require.NoError(t, err)
	var moved Rule
	require.NoError(t, json.Unmarshal(stored, &moved))
	moved.Source, moved.Expires = "config.toml:7", moved.Expires.In(time.FixedZone("east", 3600))
	assert.Equal(t, rule.ID(), moved.ID())
	moved.Uses++
	assert.NotEqual(t, rule.ID(), moved.ID())
}
