package egress

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/kernel/grant"
	"github.com/halter-run/halter/kernel/tool"
)

func policy(rules ...grant.Rule) Policy {
	return Policy{Decide: func(host string) grant.Decision {
		return grant.Decide(rules, grant.Request{Tool: "fetch", Target: tool.Target{Host: host}, Asks: true}, time.Now(), nil)
	}}
}

func allow(host string) grant.Rule { return grant.Rule{Action: grant.Allow, Host: host} }
func deny(host string) grant.Rule  { return grant.Rule{Action: grant.Deny, Host: host} }

// serve starts a server on loopback and returns its host:port.
func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func unvisited(t *testing.T) string {
	return serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a host that is not granted was reached") })
}

func TestOnlyTheInternetIsPublic(t *testing.T) {
	for _, addr := range []string{
		"127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.0.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "0.1.2.3", "224.0.0.1", "255.255.255.255",
		"::", "::1", "fe80::1", "fd00::1", "fec0::1", "ff02::1", "::7f00:1", "64:ff9b::a00:1", "2002:7f00:1::",
	} {
		assert.True(t, isPrivate(netip.MustParseAddr(addr)), addr)
	}
	for _, addr := range []string{"192.0.2.1", "172.32.0.1", "2001:db8::1", "64:ff9b::c000:201"} {
		assert.False(t, isPrivate(netip.MustParseAddr(addr)), addr)
	}
}

func TestAPrivateAddressMustBeNamedLiterally(t *testing.T) {
	for _, c := range []struct {
		host, dialled string
		rules         []grant.Rule
		admitted      bool
	}{
		{"a.example:80", "192.0.2.1:80", []grant.Rule{allow("a.example")}, true},
		{"a.example:80", "10.0.0.5:80", []grant.Rule{allow("a.example")}, false},
		{"a.example:80", "[::ffff:10.0.0.5]:80", []grant.Rule{allow("a.example")}, false},
		{"a.example:80", "[fe80::1%lo]:80", []grant.Rule{allow("a.example")}, false},
		{"a.example:80", "10.0.0.5:80", []grant.Rule{allow("a.example"), allow("10.0.0.5")}, true},
		{"a.example:80", "10.0.0.5:80", []grant.Rule{allow("a.example"), allow("10.0.0.5:81")}, false},
		{"a.example:80", "10.0.0.5:80", []grant.Rule{allow("a.example"), allow("10.0.0.5"), deny("10.0.0.5:80")}, false},
		{"10.0.0.5:80", "10.0.0.5:80", []grant.Rule{allow("*")}, false},
		{"10.0.0.5:80", "10.0.0.5:80", []grant.Rule{allow("*"), allow("10.0.0.5")}, true},
		{"localhost:80", "[::1]:80", []grant.Rule{allow("localhost")}, true},
		{"localhost:80", "10.0.0.5:80", []grant.Rule{allow("localhost")}, false},
	} {
		host, err := grant.ParseHost(c.host)
		require.NoError(t, err)
		r, _ := policy(c.rules...).route(host)
		assert.Equal(t, c.admitted, r.admit(netip.MustParseAddrPort(c.dialled)) == nil, c)
	}
}

func TestASitesMoveToHTTPSIsFollowedUnlessARuleObjects(t *testing.T) {
	follows := func(to string, rules ...grant.Rule) bool {
		u, err := url.Parse(to)
		require.NoError(t, err)
		_, err = route{policy: policy(rules...), host: grant.Host{Name: "a.example", Port: 80}}.redirect(u)
		return err == nil
	}
	assert.True(t, follows("https://a.example/"))
	assert.False(t, follows("https://a.example/", deny("a.example:443")))
	assert.False(t, follows("https://a.example:8443/"))
	assert.False(t, follows("https://b.example/"))
	assert.False(t, follows("file:///etc/passwd", allow("*")))
}

func TestLoopbackListsWhatIsGrantedForGood(t *testing.T) {
	now := time.Now()
	assert.Equal(t, []string{"127.0.0.1:1", "[::1]:2"}, Loopback([]grant.Rule{
		allow("localhost:1"), allow("127.0.0.1:1"), allow("[::1]:2"),
		allow("127.0.0.1:3"), deny("localhost:3"), deny("localhost:8"),
		allow("*"), allow("localhost"), allow("10.0.0.1:4"),
		{Action: grant.Allow, Host: "localhost:5", Expires: now},
		{Action: grant.Allow, Host: "localhost:6", Uses: 1},
		{Action: grant.Allow, Host: "localhost:7", Tool: "fetch"},
	}, now))
}
