package grant

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

const localhost = "localhost"

// Host is a host, or a pattern of hosts, in its one canonical spelling.
type Host struct {
	// Name is lower-case ASCII with no trailing dot, or an address without brackets.
	Name string
	// Port is 0 if none was given.
	Port uint16
}

// ParseHost reads a host as it stands in a URL, or a bare IPv6 address. It
// refuses spellings that resolvers disagree about, such as 0x7f.1.
func ParseHost(text string) (Host, error) {
	host, ok := splitPort(text)
	if ok {
		host.Name, ok = canonical(host.Name)
	}
	if !ok {
		return Host{}, fmt.Errorf("%q is not a host; write a name or an address with an optional port, such as example.com or 127.0.0.1:8080", text)
	}
	return host, nil
}

// ParseHostPattern reads a host, "*.example.com" or "*", each with an optional port.
func ParseHostPattern(text string) (Host, error) {
	host, ok := splitPort(text)
	if ok && host.Name != "*" {
		domain, wild := strings.CutPrefix(host.Name, "*.")
		host.Name, ok = canonical(domain)
		if wild {
			ok = ok && !host.addr().IsValid()
			host.Name = "*." + host.Name
		}
	}
	if !ok {
		return Host{}, fmt.Errorf("%q is not a host; write it with no scheme or path, such as example.com, *.example.com or 127.0.0.1:8080", text)
	}
	return host, nil
}

func splitPort(text string) (Host, bool) {
	if name, port, err := net.SplitHostPort(text); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		return Host{name, uint16(number)}, err == nil && number != 0
	}
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	}
	return Host{Name: text}, true
}

func canonical(name string) (string, bool) {
	if strings.ContainsFunc(name, func(r rune) bool { return r > '~' }) {
		var err error
		if name, err = idna.Lookup.ToASCII(name); err != nil {
			return "", false
		}
	}
	name = strings.ToLower(strings.TrimSuffix(name, "."))
	if addr, err := netip.ParseAddr(name); err == nil {
		return addr.Unmap().String(), addr.Zone() == ""
	}
	var label string
	for label = range strings.SplitSeq(name, ".") {
		if label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return "", false
		}
	}
	numeric := strings.Trim(label, "0123456789") == "" || strings.HasPrefix(label, "0x")
	return name, !numeric
}

// String spells the host as a URL does.
func (h Host) String() string {
	return strings.TrimSuffix(net.JoinHostPort(h.Name, strconv.Itoa(int(h.Port))), ":0")
}

// Covers reports whether the pattern h matches a host. A pattern with no port
// covers every port, and localhost is another spelling of any loopback address.
func (h Host) Covers(host Host) bool {
	if h.Port != 0 && h.Port != host.Port {
		return false
	}
	if suffix, wild := strings.CutPrefix(h.Name, "*"); wild {
		return strings.HasSuffix(host.Name, suffix)
	}
	return h.Name == host.Name || h.Names(host.addr()) || host.Names(h.addr())
}

// Names reports whether h is literally that address, or localhost for a loopback address.
func (h Host) Names(addr netip.Addr) bool {
	if h.Name == localhost {
		return addr.IsLoopback()
	}
	return addr.IsValid() && h.addr() == addr.Unmap()
}

// IsLoopback reports whether h is localhost or a loopback address.
func (h Host) IsLoopback() bool { return h.Name == localhost || h.addr().IsLoopback() }

// addr is invalid for a name.
func (h Host) addr() netip.Addr {
	addr, _ := netip.ParseAddr(h.Name)
	return addr
}
