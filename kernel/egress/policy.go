// Package egress is the way out to the network: the fetch tool, and the proxy
// of jailed commands. Both reach granted hosts only, and judge the address that
// is dialled, so that a name cannot lead into a private network.
package egress

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"syscall"
	"time"

	"github.com/halter-run/halter/kernel/grant"
	"github.com/halter-run/halter/kernel/secret"
	"github.com/halter-run/halter/kernel/tool"
)

const dialTimeout = 30 * time.Second

// Policy says where connections may go and what they carry.
type Policy struct {
	// Decide judges a host:port as a request that asks. It is called concurrently:
	// for each request to the proxy, each redirect to another host, and each
	// private address that no earlier decision or approval has named.
	Decide func(host string) grant.Decision
	// Secrets are sent by fetch. The proxy sends none, since a command could read one back.
	Secrets []secret.Secret
}

// route is a host that may be dialled.
type route struct {
	policy Policy
	host   grant.Host
	// named is the host as the grant or approval spelled it, if that is known.
	named grant.Host
}

// route decides a host. The route is good only if the decision is to allow.
func (p Policy) route(host grant.Host) (route, grant.Decision) {
	r, decision := route{policy: p, host: host}, p.Decide(host.String())
	if decision.Action == grant.Allow && decision.Rule != nil {
		r.named, _ = grant.ParseHostPattern(decision.Rule.Host)
	}
	return r, decision
}

// admit is the address rule: a private address needs a grant or approval that names it.
func (r route) admit(dialled netip.AddrPort) error {
	addr := dialled.Addr().Unmap().WithZone("")
	if !isPrivate(addr) || r.named.Names(addr) {
		return nil
	}
	literal := grant.Host{Name: addr.String(), Port: dialled.Port()}
	if direct, _ := r.policy.route(literal); direct.named.Names(addr) {
		return nil
	}
	return &privateAddressError{literal}
}

type privateAddressError struct{ address grant.Host }

func (e *privateAddressError) Error() string {
	return fmt.Sprintf("%s is a private address, which a grant must name literally: --allow-host %[1]s", e.address)
}

// dial goes to the spelling that was decided, whatever a URL calls it.
func (r route) dial(ctx context.Context) (net.Conn, error) {
	dialer := net.Dialer{Timeout: dialTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		dialled, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return r.admit(dialled)
	}}
	return dialer.DialContext(ctx, "tcp", r.host.String())
}

// transport keeps no connection, since the next request may lack this one's authority.
func (r route) transport() *http.Transport {
	return &http.Transport{
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return r.dial(ctx) },
		DisableKeepAlives: true,
		ForceAttemptHTTP2: true,
	}
}

// isPrivate reports whether an address is anything but the public internet's.
func isPrivate(addr netip.Addr) bool {
	in := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(addr) }
	switch raw := addr.As16(); {
	case in("64:ff9b::/96"): // NAT64
		return isPrivate(netip.AddrFrom4([4]byte(raw[12:])))
	case in("2002::/16"): // 6to4
		return isPrivate(netip.AddrFrom4([4]byte(raw[2:6])))
	case addr.Is6():
		return !in("2000::/3")
	}
	return !addr.IsGlobalUnicast() || addr.IsPrivate() || slices.ContainsFunc([]string{
		"0.0.0.0/8",
		"100.64.0.0/10",    // carriers' NAT, and many VPNs
		"168.63.129.16/32", // Azure's host agent
		"192.0.0.0/24",
		"240.0.0.0/4",
	}, in)
}

// hostOf always gives a port, so that a rule with one cannot be dodged by leaving it out.
func hostOf(u *url.URL) (grant.Host, error) {
	port := map[string]uint16{"http": 80, "https": 443}[u.Scheme]
	if port == 0 || u.Host == "" {
		return grant.Host{}, fmt.Errorf("%q is not a URL that starts with http:// or https://", u.Redacted())
	}
	host, err := grant.ParseHost(u.Host)
	if host.Port == 0 {
		host.Port = port
	}
	return host, err
}

// Loopback lists, sorted, the address:port pairs of this machine's loopback
// that jailed commands are granted. The jail forwards them directly, because
// clients skip proxies for loopback. localhost is given as 127.0.0.1. A grant
// with no port, or with uses to count, works through the proxy only.
func Loopback(rules []grant.Rule, now time.Time) []string {
	var pairs []string
	for _, rule := range rules {
		host, err := grant.ParseHost(rule.Host)
		if err != nil || !host.IsLoopback() || host.Port == 0 {
			continue
		}
		if host.Name == "localhost" {
			host.Name = "127.0.0.1"
		}
		req := grant.Request{Tool: grant.Proxy, Target: tool.Target{Host: host.String()}, Asks: true}
		allows := func(rules ...grant.Rule) bool { return grant.Decide(rules, req, now, nil).Action == grant.Allow }
		if allows(rule) && allows(rules...) {
			pairs = append(pairs, req.Host)
		}
	}
	slices.Sort(pairs)
	return slices.Compact(pairs)
}
