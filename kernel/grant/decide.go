package grant

import (
	"fmt"
	"strings"
	"time"

	"github.com/halter-run/halter/kernel/tool"
)

// Proxy is the tool name under which the connections of jailed commands are
// decided. It is not "shell", so that allowing commands opens no host.
const Proxy = "proxy"

// Request is a call as rules see it.
type Request struct {
	Tool string
	tool.Target
	// Asks says that the call needs a grant or a person's approval.
	Asks bool
}

// Decision is the answer to a request.
type Decision struct {
	Action Action `json:"action"`
	// Rule is the rule that decided, or nil if none did.
	Rule *Rule `json:"rule,omitempty"`
	// Reason is for a person who asks why.
	Reason string `json:"reason"`
}

// Decide judges a request. Whatever the order of the rules, deny beats ask, ask
// beats allow, and an unlimited allow is taken before one that counts its uses.
// spent is asked only about matching rules with Uses; if it is nil, they count
// as spent. The caller counts a use of the deciding rule.
func Decide(rules []Rule, req Request, now time.Time, spent func(Rule) bool) Decision {
	var host Host
	if req.Host != "" {
		var err error
		if host, err = ParseHost(req.Host); err != nil {
			return Decision{Action: Deny, Reason: err.Error()}
		}
	}
	var best *Rule
	var lapsed strings.Builder
	for _, rule := range rules {
		switch {
		case !rule.matches(req, host):
		case rule.Expired(now):
			fmt.Fprintf(&lapsed, "; %s has expired", rule.cite())
		case rule.Action == Allow && rule.Uses > 0 && (spent == nil || spent(rule)):
			fmt.Fprintf(&lapsed, "; %s is used up", rule.cite())
		case best == nil || rule.rank() > best.rank():
			best = new(rule)
		}
	}
	switch {
	case best == nil && req.Asks:
		return Decision{Action: Ask, Reason: "no grant covers " + req.describe() + lapsed.String()}
	case best == nil:
		return Decision{Action: Allow, Reason: req.describe() + " needs no grant" + lapsed.String()}
	case best.Action == Allow:
		return Decision{Allow, best, "allowed by " + best.cite()}
	case best.Action == Ask:
		return Decision{Ask, best, "held for approval by " + best.cite()}
	}
	return Decision{Deny, best, "denied by " + best.cite()}
}

// rank puts an unknown action with deny, so that a damaged rule fails closed.
func (r Rule) rank() int {
	switch {
	case r.Action == Allow && r.Uses > 0:
		return 0
	case r.Action == Allow && r.Host == "":
		return 1
	case r.Action == Allow && strings.Contains(r.Host, "*"):
		return 2
	case r.Action == Allow:
		return 3 // only a literal host opens a private address, so a wider allow must not shadow it
	case r.Action == Ask:
		return 4
	}
	return 5
}

func (r Rule) cite() string {
	if r.Source == "" {
		return fmt.Sprintf("the rule %q", r)
	}
	return fmt.Sprintf("the rule %q (%s)", r, r.Source)
}

func (req Request) describe() string {
	switch {
	case req.Host != "":
		return req.Tool + " to " + req.Host
	case req.Path != "":
		return req.Tool + " on " + req.Path
	}
	return req.Tool
}

// Narrowest returns the allow for this tool and target and no other, which is
// what "always" means at a terminal. Like any allow, it yields to an ask rule.
func Narrowest(req Request) Rule {
	rule := Rule{Action: Allow, Tool: escapeGlob(req.Tool), Host: req.Host, Path: escapeGlob(req.Path)}
	if host, err := ParseHost(req.Host); err == nil {
		rule.Host = host.String()
	}
	return rule
}

func escapeGlob(text string) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		if strings.IndexByte(`\*?[]{}~`, b) >= 0 {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(b)
	}
	return escaped.String()
}
