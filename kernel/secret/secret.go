// Package secret keeps credentials from models, tools and records. It seals
// them for storage, says where each may be sent, and removes them from text.
package secret

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"github.com/halter-run/halter/kernel/grant"
)

// A shorter value, such as a local server's dummy key, cannot be redacted without
// mangling ordinary text. A longer one does not fit in a header or a variable.
const (
	minLength = 8
	maxLength = 64 << 10
)

// Secret is a credential and the places it may go.
type Secret struct {
	// Name is also the variable in which an MCP server's process finds the value.
	Name  string `json:"name"`
	Value string `json:"value"`
	// Hosts are the patterns, as in a grant, of the hosts that fetch sends it to.
	Hosts []string `json:"hosts,omitempty"`
	// Servers are the names of the MCP servers that get it.
	Servers []string `json:"servers,omitempty"`
	// Header carries the value in a request. If empty, the value is a bearer token in Authorization.
	Header string `json:"header,omitempty"`
}

// Validate says why a secret cannot be kept. The error never holds the value.
func (s Secret) Validate() error {
	switch {
	case !isVariableName(s.Name):
		return fmt.Errorf("%q cannot name a secret; use letters, digits and _, as in GITHUB_TOKEN", s.Name)
	case len(strings.TrimSpace(s.Value)) < minLength:
		return fmt.Errorf("the value of %s is too short to redact from text; a secret needs at least %d characters", s.Name, minLength)
	case len(s.Value) > maxLength:
		return fmt.Errorf("the value of %s is over the limit of %d KiB", s.Name, maxLength>>10)
	case !utf8.ValidString(s.Value) || strings.Contains(s.Value, "\x00"):
		return fmt.Errorf("the value of %s is not text; encode it, in base64 for instance", s.Name)
	case s.Header != "" && !httpguts.ValidHeaderFieldName(s.Header):
		return fmt.Errorf("the header of %s must be a name alone, such as X-Api-Key", s.Name)
	case len(s.Hosts) > 0 && !httpguts.ValidHeaderFieldValue(s.Value):
		return fmt.Errorf("the value of %s has a line break or control character, so no header can carry it to a host", s.Name)
	}
	for _, host := range s.Hosts {
		pattern, err := grant.ParseHostPattern(host)
		if err != nil {
			return err
		}
		if pattern.Name == "*" {
			return fmt.Errorf("%s would be sent to every host; name the hosts that need it", s.Name)
		}
	}
	return nil
}

func isVariableName(name string) bool {
	const digits = "0123456789"
	return name != "" && !strings.Contains(digits, name[:1]) &&
		strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"+digits) == ""
}

// BoundTo reports whether the secret is meant for a host.
func (s Secret) BoundTo(host grant.Host) bool {
	return slices.ContainsFunc(s.Hosts, func(text string) bool {
		pattern, err := grant.ParseHostPattern(text)
		return err == nil && pattern.Covers(host)
	})
}

// Inject puts the secret in a request's header, unless that would send it over
// a network in clear text. It reports whether it did.
func (s Secret) Inject(req *http.Request) bool {
	if host, _ := grant.ParseHost(req.URL.Host); req.URL.Scheme != "https" && !host.IsLoopback() {
		return false
	}
	if s.Header == "" {
		req.Header.Set("Authorization", "Bearer "+s.Value)
	} else {
		req.Header.Set(s.Header, s.Value)
	}
	return true
}
