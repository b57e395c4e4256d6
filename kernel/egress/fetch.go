package egress

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/grant"
	"github.com/halter-run/halter/kernel/tool"
)

const (
	fetchTimeout = time.Minute
	maxRedirects = 10
)

type fetchArguments struct {
	URL string `json:"url" jsonschema:"An http or https URL"`
}

func (a fetchArguments) parse() (*url.URL, grant.Host, error) {
	u, err := url.Parse(strings.TrimSpace(a.URL))
	if err != nil {
		return nil, grant.Host{}, err
	}
	host, err := hostOf(u)
	return u, host, err
}

// Fetch returns the tool that gets a URL. The pipeline decides the URL's own
// host before the tool runs; the tool decides redirects and addresses.
func Fetch(policy Policy) tool.Tool {
	fetch := tool.Typed("fetch", "Get a URL. A web page comes back as Markdown.", tool.Idempotent, policy.fetch)
	fetch.Asks = true
	fetch.Target = func(arguments json.RawMessage) tool.Target {
		var in fetchArguments
		if json.Unmarshal(arguments, &in) == nil {
			if _, host, err := in.parse(); err == nil {
				return tool.Target{Host: host.String()}
			}
		}
		return tool.Target{} // the call is refused when it runs
	}
	return fetch
}

func (p Policy) fetch(ctx context.Context, call tool.Call, in fetchArguments) (tool.Result, error) {
	u, host, err := in.parse()
	if err != nil {
		return tool.Result{}, contracts.Failf(contracts.InvalidCall, "%v", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, fmt.Errorf("no complete answer within %v", fetchTimeout))
	defer cancel()
	r := route{policy: p, host: host}
	r.named, _ = grant.ParseHostPattern(call.GrantedHost) // a grant without a host names none
	if call.Approved {
		r.named = host
	}
	for hop := 0; hop <= maxRedirects; hop++ {
		resp, err := r.get(ctx, u)
		if private, ok := errors.AsType[*privateAddressError](err); ok && hop == 0 {
			return tool.Result{}, contracts.Failf(contracts.CapabilityDenied, "%v", private)
		}
		if err != nil {
			return tool.Result{}, err
		}
		next, err := resp.Location()
		if resp.StatusCode/100 != 3 || err != nil {
			defer resp.Body.Close()
			return readPage(ctx, resp)
		}
		resp.Body.Close()
		if r, err = r.redirect(next); err != nil {
			text := fmt.Sprintf("%s redirects to %s, which was not fetched: %v", u.Redacted(), next.Redacted(), err)
			return tool.Result{Text: text, Failed: true}, nil
		}
		u = next
	}
	return tool.Result{}, fmt.Errorf("gave up after %d redirects, at %s", maxRedirects, u.Redacted())
}

// get builds each request afresh, so that no header of one hop reaches the next.
func (r route) get(ctx context.Context, u *url.URL) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "halter")
	for _, s := range r.policy.Secrets {
		if s.BoundTo(r.host) {
			s.Inject(req)
		}
	}
	client := http.Client{
		Transport:     r.transport(),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return client.Do(req)
}

// redirect returns the route to where a redirect points, or why there is none.
func (r route) redirect(to *url.URL) (route, error) {
	host, err := hostOf(to)
	if err != nil || host == r.host {
		return r, err
	}
	next, decision := r.policy.route(host)
	// A site that moves its own visitor to HTTPS needs no second grant, unless a rule objects.
	upgrade := host.Name == r.host.Name && r.host.Port == 80 && host.Port == 443
	switch {
	case decision.Action == grant.Allow, upgrade && decision.Action == grant.Ask && decision.Rule == nil:
		return next, nil
	case decision.Action == grant.Ask:
		return r, fmt.Errorf("%s. Fetch that URL to ask for it", decision.Reason)
	}
	return r, errors.New(decision.Reason)
}
