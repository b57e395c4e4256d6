package egress

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/kernel/grant"
)

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

// through returns a transport that uses a new proxy.
func through(t *testing.T, rules ...grant.Rule) *http.Transport {
	listener := listen(t)
	go Proxy(policy(rules...))(listener)
	return &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: listener.Addr().String()})}
}

func post(t *testing.T, transport *http.Transport, url string) (int, string) {
	resp, err := (&http.Client{Transport: transport}).Post(url, "text/plain", strings.NewReader("upload"))
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return resp.StatusCode, string(body)
}

func TestTheProxyCarriesHTTPAndHTTPSToGrantedHosts(t *testing.T) {
	echo := http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		fmt.Fprintf(w, "%s %s", req.RequestURI, body)
	})
	for _, server := range []*httptest.Server{httptest.NewServer(echo), httptest.NewTLSServer(echo)} {
		defer server.Close()
		transport := through(t, allow(server.Listener.Addr().String()))
		transport.TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig
		_, body := post(t, transport, server.URL+"/@scope%2fname?a=1;b")
		assert.Equal(t, "/@scope%2fname?a=1;b upload", body)
	}
}

func TestARefusalNamesTheFlag(t *testing.T) {
	host := unvisited(t)
	for _, rules := range [][]grant.Rule{nil, {allow("*")}} {
		status, body := post(t, through(t, rules...), "http://"+host)
		assert.Equal(t, http.StatusForbidden, status)
		assert.Contains(t, body, "--allow-host "+host)
		_, err := (&http.Client{Transport: through(t, rules...)}).Get("https://" + host)
		assert.ErrorContains(t, err, "--allow-host "+host)
	}
	_, body := post(t, through(t, allow(host), deny("localhost")), "http://"+host)
	assert.Contains(t, body, `denied by the rule "deny connections to localhost", which --allow-host does not override`)
}

// tunnel opens a tunnel, sending early at once, and returns its two ends.
func tunnel(t *testing.T, proxy net.Listener, early string) (*net.TCPConn, io.Reader, net.Conn) {
	target := listen(t)
	go Proxy(policy(allow(target.Addr().String())))(proxy)
	client, err := net.Dial("tcp", proxy.Addr().String())
	require.NoError(t, err)
	fmt.Fprintf(client, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n%s", target.Addr(), early)
	answers := bufio.NewReader(client)
	resp, err := http.ReadResponse(answers, &http.Request{Method: http.MethodConnect})
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, resp.StatusCode)
	server, err := target.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { client.Close(); server.Close() })
	return client.(*net.TCPConn), answers, server
}

func TestATunnelKeepsEarlyBytesAndHalfCloses(t *testing.T) {
	client, answers, server := tunnel(t, listen(t), "early")
	require.NoError(t, client.CloseWrite())
	question, _ := io.ReadAll(server)
	assert.Equal(t, "early", string(question))
	fmt.Fprint(server, "late")
	server.Close()
	answer, _ := io.ReadAll(answers)
	assert.Equal(t, "late", string(answer))
}

func TestClosingTheListenerEndsTunnels(t *testing.T) {
	proxy := listen(t)
	_, answers, server := tunnel(t, proxy, "")
	proxy.Close()
	for _, end := range []io.Reader{answers, server} {
		_, err := end.Read(make([]byte, 1))
		assert.ErrorIs(t, err, io.EOF)
	}
}
