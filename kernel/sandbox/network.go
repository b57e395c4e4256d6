package sandbox

import (
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/halter-run/halter/kernel/jail"
)

// network is the ways out of a jail.
type network struct {
	proxy func(net.Listener)
	// forward holds the addresses as granted, and inside the same as literal addresses.
	forward []string
	inside  []netip.AddrPort
}

func (c Config) network() (network, error) {
	n := network{proxy: c.Proxy}
	for _, address := range c.Forward {
		inside, err := netip.ParseAddrPort(strings.Replace(address, "localhost:", "127.0.0.1:", 1))
		if err != nil || !inside.Addr().IsLoopback() || inside.Port() == 0 {
			return n, fmt.Errorf("cannot forward %q: give a loopback address with its port, such as localhost:8080", address)
		}
		if !slices.Contains(n.inside, inside) {
			n.forward, n.inside = append(n.forward, address), append(n.inside, inside)
		}
	}
	return n, nil
}

// spec starts a jail's description. The proxy's listener is the last.
func (n network) spec(tier Isolation) jail.Spec {
	var spec jail.Spec
	for _, address := range n.inside {
		if tier == Namespaces {
			spec.Listen = append(spec.Listen, address.String())
		} else {
			spec.Connect = append(spec.Connect, int(address.Port()))
		}
	}
	if n.proxy != nil {
		spec.Listen = append(spec.Listen, "127.0.0.1:0")
	}
	return spec
}

// serve answers on the listeners until they close, and returns the variables that lead commands to the proxy.
func (n network) serve(listeners []net.Listener) (env []string) {
	if n.proxy != nil {
		last := len(listeners) - 1
		go n.proxy(listeners[last])
		url := "http://" + listeners[last].Addr().String()
		for _, entry := range []string{"HTTP_PROXY=" + url, "HTTPS_PROXY=" + url, "ALL_PROXY=" + url, "NO_PROXY=localhost,127.0.0.1,::1"} {
			env = append(env, entry, strings.ToLower(entry))
		}
		env = append(env, "NODE_USE_ENV_PROXY=1")
		listeners = listeners[:last]
	}
	for i, listener := range listeners {
		go forward(listener, n.forward[i])
	}
	return env
}

// forward joins each connection to a new one to the host's address.
func forward(listener net.Listener, address string) {
	for {
		inside, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer inside.Close()
			outside, err := net.Dial("tcp", address)
			if err != nil {
				return
			}
			defer outside.Close()
			var directions sync.WaitGroup
			for to, from := range map[net.Conn]net.Conn{inside: outside, outside: inside} {
				directions.Go(func() {
					_, _ = io.Copy(to, from) // Each side learns of a failure from the close.
					_ = to.(*net.TCPConn).CloseWrite()
				})
			}
			directions.Wait()
		}()
	}
}
