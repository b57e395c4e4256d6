package gateway

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/halter-run/halter/loop/loop-host/wire"
)

const (
	connectTimeout = 10 * time.Second
	maxRedirects   = 5
	maxErrorBody   = 64 << 10
	// drainTimeout is how long the end of a body is worth waiting for, to keep its connection.
	drainTimeout = 50 * time.Millisecond
)

func newClient(getenv func(string) string) *http.Client {
	proxy := (&httpproxy.Config{
		HTTPProxy:  cmp.Or(getenv("HTTP_PROXY"), getenv("http_proxy")),
		HTTPSProxy: cmp.Or(getenv("HTTPS_PROXY"), getenv("https_proxy")),
		NoProxy:    cmp.Or(getenv("NO_PROXY"), getenv("no_proxy")),
	}).ProxyFunc()
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               func(r *http.Request) (*url.URL, error) { return proxy(r.URL) },
			DialContext:         dial,
			TLSHandshakeTimeout: connectTimeout,
			ForceAttemptHTTP2:   true,
			// Without pings, every retry would go to the same dead HTTP/2 connection.
			HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
			MaxIdleConnsPerHost: 512, // one for each run in flight
			IdleConnTimeout:     90 * time.Second,
			WriteBufferSize:     32 << 10,
			DisableCompression:  true, // compressing proxies hold events back
		},
		// Neither the key nor the transcript goes anywhere but to the configured server.
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			first := via[0]
			if next.URL.Host != first.URL.Host || next.URL.Scheme != first.URL.Scheme || next.Method != first.Method || len(via) > maxRedirects {
				return &wire.Fault{Cause: wire.NotFound, Message: "it redirects to " + printable(next.URL)}
			}
			return nil
		},
	}
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return uncopied{conn}, nil
}

// uncopied sends a long history in one write. net/http would copy it through a
// new buffer on every turn, 32 KiB at a time.
type uncopied struct{ net.Conn }

func (c uncopied) ReadFrom(r io.Reader) (int64, error) {
	if limited, ok := r.(*io.LimitedReader); ok {
		r = limited.R // every body here is in memory, and as long as it says
	}
	return io.Copy(c.Conn, r)
}

// post sends one request and feeds the response to the decoder.
func (c *Conversation) post(ctx context.Context, body []byte, decoder wire.Decoder) error {
	g, s := c.route.gateway, c.route.server
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(g.patience.idle, func() { cancel(fmt.Errorf("nothing came for %s", g.patience.idle)) })
	defer watchdog.Stop()

	response, err := g.do(ctx, s, http.MethodPost, s.endpoint, body)
	if err == nil {
		defer response.Body.Close()
		c.reached = true
		err = wire.Read(watched{response.Body, watchdog, g.patience, decoder}, decoder)
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	watchdog.Reset(drainTimeout)
	_, _ = io.Copy(io.Discard, response.Body)
	return nil
}

// do returns a successful response, or the fault that came instead.
func (g *Gateway) do(ctx context.Context, s *server, method string, address *url.URL, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, withoutURL(err)
	}
	request.Header = s.header
	response, err := g.client.Do(request)
	if err != nil {
		return nil, withoutURL(err)
	}
	if response.StatusCode/100 == 2 {
		return response, nil
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // the status still tells enough
	return nil, wire.ResponseFault(response.StatusCode, response.Header, text)
}

// withoutURL drops the address from an error, since its query may hold a key.
func withoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}

// watched is a response body that holds off a watchdog while bytes arrive.
type watched struct {
	body     io.Reader
	watchdog *time.Timer
	patience patience
	decoder  wire.Decoder
}

func (w watched) Read(p []byte) (int, error) {
	if w.decoder.Progress() == wire.Streaming {
		w.watchdog.Reset(w.patience.idle)
	} else {
		w.watchdog.Reset(w.patience.linger)
	}
	return w.body.Read(p)
}
