package gateway

import "time"

// Hurry shortens the gateway's backoff, and sets how long a stream may be silent.
func (g *Gateway) Hurry(silence time.Duration) {
	g.patience.firstWait, g.patience.idle, g.patience.linger = time.Microsecond, silence, silence
}

// Endpoint returns the address that the route would call.
func (r *Route) Endpoint() string { return r.server.endpoint.String() }
