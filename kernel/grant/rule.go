// Package grant decides whether a call may run, must wait for a person or is
// refused. It is pure: the caller brings the rules, the time and the use counts.
package grant

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// Action is what a rule does with the calls that it matches.
type Action string

// The actions. Deny beats ask, and ask beats allow.
const (
	Allow Action = "allow"
	Ask   Action = "ask"
	Deny  Action = "deny"
)

// Rule is standing authority, or a standing restriction. It matches a call when
// all of its patterns do, and an empty pattern matches anything.
type Rule struct {
	Action Action `json:"action"`
	// Tool is a glob, such as "github__*".
	Tool string `json:"tool,omitempty"`
	// Host is a name, an address, "*.example.com" or "*", with or without a port.
	Host string `json:"host,omitempty"`
	// Path is a glob relative to the workspace. Matching a folder covers all that is in it.
	Path    string    `json:"path,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
	// Uses is how many calls the rule allows; 0 means any number.
	Uses int `json:"uses,omitempty"`
	// Source tells a person where the rule comes from: "config.toml:12", "--allow-host".
	Source string `json:"source,omitempty"`
}

// ValidateAll names the first rule that is not valid, and why.
func ValidateAll(rules []Rule) error {
	for _, rule := range rules {
		if err := rule.Validate(); err != nil {
			return fmt.Errorf("%s: %w", cmp.Or(rule.Source, "a grant"), err)
		}
	}
	return nil
}

// Validate says why a rule cannot mean what its author intended.
func (r Rule) Validate() error {
	switch {
	case r.Action != Allow && r.Action != Ask && r.Action != Deny:
		return fmt.Errorf(`the action %q is not "allow", "ask" or "deny"`, r.Action)
	case r.Tool == "" && r.Host == "" && r.Path == "":
		return errors.New(`a grant needs a tool, a host or a path; for every call, use the tool "*"`)
	case r.Host != "" && r.Path != "":
		return errors.New("no call has both a host and a path, which is a file in the workspace; make them two grants")
	case r.Uses < 0:
		return fmt.Errorf("uses cannot be %d; give 1 or more, or leave it out", r.Uses)
	case r.Uses > 0 && r.Action != Allow:
		return fmt.Errorf("only an allow counts its uses; leave uses out of this %s", r.Action)
	case !doublestar.ValidatePattern(r.Tool):
		return fmt.Errorf("the tool %q is not a valid glob", r.Tool)
	case !doublestar.ValidatePattern(r.Path):
		return fmt.Errorf("the path %q is not a valid glob", r.Path)
	case path.IsAbs(r.Path) || strings.HasPrefix(r.Path, "~/") || strings.HasPrefix(path.Clean(r.Path)+"/", "../"):
		return fmt.Errorf(`the path %q must be relative to the workspace and inside it, such as "docs/**"`, r.Path)
	case r.Host != "":
		_, err := ParseHostPattern(r.Host)
		return err
	}
	return nil
}

// String says what the rule does, in plain words and without its source.
func (r Rule) String() string {
	words := []string{string(r.Action), r.Tool}
	if r.Action == Ask {
		words[0] = "ask before"
	}
	if r.Tool == "" || r.Tool == "*" {
		words[1] = "any tool"
	}
	switch {
	case r.Host != "" && r.Tool == "":
		words[1] = "connections to " + r.Host
	case r.Host != "":
		words = append(words, "to", r.Host)
	}
	if r.Path != "" {
		words = append(words, "on", r.Path)
	}
	if r.Uses == 1 {
		words = append(words, "once")
	} else if r.Uses > 1 {
		words = append(words, fmt.Sprint(r.Uses), "times")
	}
	if !r.Expires.IsZero() {
		words = append(words, "until", r.Expires.Format("2006-01-02 15:04 MST"))
	}
	return strings.Join(words, " ")
}

// ID is the key under which the rule's uses are counted. It stays the same when
// the rule moves to another line or file, and changes when the rule does.
func (r Rule) ID() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %d %d", r.Action, r.Tool, r.Host, r.Path, r.Expires.Unix(), r.Uses))
	return fmt.Sprintf("%x", sum[:12])
}

// Expired reports whether the rule has run out of time.
func (r Rule) Expired(now time.Time) bool {
	return !r.Expires.IsZero() && !now.Before(r.Expires)
}

// matches gives a restriction the benefit of every doubt, and an allow none.
func (r Rule) matches(req Request, host Host) bool {
	restricts := r.Action != Allow
	if r.Tool != "" && !matchTool(r.Tool, req.Tool) {
		return false
	}
	if r.Path != "" && (req.Path == "" || !matchPath(r.Path, req.Path, restricts)) {
		return false
	}
	if r.Host == "" {
		return true
	}
	pattern, err := ParseHostPattern(r.Host)
	if err != nil || req.Host == "" {
		return false
	}
	if restricts && host.Port == 0 {
		host.Port = pattern.Port
	}
	return pattern.Covers(host)
}

// matchTool lets * cross a slash, which in a tool's name is an ordinary character.
func matchTool(pattern, name string) bool {
	return doublestar.MatchUnvalidated(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
}

// matchPath reads a restriction widely: in any case, since some file systems
// ignore it, and at any depth if the pattern has no slash.
func matchPath(pattern, file string, restricts bool) bool {
	if restricts {
		pattern, file = strings.ToLower(pattern), strings.ToLower(file)
		if pattern != "." && !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") {
			pattern = "**/" + pattern
		}
	}
	pattern = path.Clean(pattern)
	for file = path.Clean(file); !doublestar.MatchUnvalidated(pattern, file); file = path.Dir(file) {
		if file == path.Dir(file) {
			return false
		}
	}
	return true
}
