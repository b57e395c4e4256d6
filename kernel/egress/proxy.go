package egress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"github.com/halter-run/halter/kernel/grant"
)

// Proxy returns a function that serves an HTTP and CONNECT proxy to granted
// hosts. Nobody can be asked in the middle of a command, so what would ask is
// refused. The function ends its tunnels and returns when the listener closes.
func Proxy(policy Policy) func(net.Listener) {
	return func(listener net.Listener) {
		ctx, endTunnels := context.WithCancel(context.Background())
		defer endTunnels()
		server := &http.Server{
			Handler:           http.HandlerFunc(policy.serveProxy),
			BaseContext:       func(net.Listener) context.Context { return ctx },
			ReadHeaderTimeout: time.Minute,
			IdleTimeout:       time.Minute,
			ErrorLog:          silent(),
		}
		defer server.Close()
		_ = server.Serve(listener) // it always ends with the listener's error
	}
}

// silent keeps a command's broken connections off the user's terminal.
func silent() *log.Logger { return log.New(io.Discard, "", 0) }

func (p Policy) serveProxy(w http.ResponseWriter, req *http.Request) {
	target := req.URL
	if req.Method == http.MethodConnect {
		target = &url.URL{Scheme: "https", Host: req.URL.Host}
	}
	host, err := hostOf(target)
	if err != nil {
		http.Error(w, "Halter's proxy: "+err.Error(), http.StatusBadRequest)
		return
	}
	r, decision := p.route(host)
	switch {
	case decision.Action != grant.Allow && decision.Rule != nil:
		refuse(w, "A rule of Halter's forbids "+host.String(), decision.Reason+", which --allow-host does not override")
	case decision.Action != grant.Allow:
		refuse(w, "Halter needs --allow-host "+host.String(), decision.Reason)
	case req.Method == http.MethodConnect:
		r.tunnel(w, req)
	default:
		transport := r.transport()
		transport.DisableCompression = true
		forward := httputil.ReverseProxy{
			Rewrite:      func(pr *httputil.ProxyRequest) { pr.Out.URL.RawQuery = pr.In.URL.RawQuery },
			Transport:    transport,
			ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { unreachable(w, err) },
			ErrorLog:     silent(),
		}
		forward.ServeHTTP(w, req)
	}
}

// refuse puts the summary in the status line too, which is all that most
// clients show of a failed CONNECT.
func refuse(w http.ResponseWriter, summary, reason string) {
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	body := summary + ": " + reason + "\n"
	fmt.Fprintf(client, "HTTP/1.1 403 %s\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s", summary, len(body), body)
	// Closing with an upload unread would reset the connection and lose the answer.
	closeWrite(client)
	_ = client.SetReadDeadline(time.Now().Add(time.Second))
	_, _ = io.Copy(io.Discard, client)
}

func unreachable(w http.ResponseWriter, err error) {
	if private, ok := errors.AsType[*privateAddressError](err); ok {
		refuse(w, "Halter needs --allow-host "+private.address.String(), "a grant must name a private address literally")
		return
	}
	http.Error(w, "Halter's proxy: "+err.Error(), http.StatusBadGateway)
}

func (r route) tunnel(w http.ResponseWriter, req *http.Request) {
	upstream, err := r.dial(req.Context())
	if err != nil {
		unreachable(w, err)
		return
	}
	defer upstream.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	defer context.AfterFunc(req.Context(), func() { client.Close(); upstream.Close() })()
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	fmt.Fprint(client, "HTTP/1.1 200 Connection established\r\n\r\n")
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		_, _ = upstream.Write(early) // a failure shows in the copy
		relay(upstream, client)
	}()
	relay(client, upstream)
	<-sent
}

// relay passes on the end of one direction and leaves the other open, unless it broke.
func relay(to, from net.Conn) {
	if _, err := io.Copy(to, from); err != nil {
		to.Close()
	}
	closeWrite(to)
}

func closeWrite(conn net.Conn) {
	if half, ok := conn.(interface{ CloseWrite() error }); !ok || half.CloseWrite() != nil {
		conn.Close()
	}
}
