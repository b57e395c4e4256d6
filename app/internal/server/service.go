package server

import (
	"context"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Health is the answer to a probe.
type Health struct {
	Status string `json:"status" enum:"ok"`
}

// About describes the server.
type About struct {
	Version string   `json:"version"`
	Roots   []string `json:"roots"`
	Model   string   `json:"model,omitempty" doc:"The model that the user's configuration names, if any"`
}

func (s *Server) serviceRoutes() {
	health := s.operation("get-health", "GET "+healthPath, "Say whether the server takes runs")
	health.Security = []map[string][]string{{}}
	handle(s, health, func(context.Context, *struct{}) (Health, error) {
		if s.draining.Load() {
			return Health{}, errDraining()
		}
		return Health{"ok"}, nil
	})

	handle(s, s.operation("get-server", "GET /v1/server", "Describe the server"), func(context.Context, *struct{}) (About, error) {
		_, options, err := s.config.Load("")
		return About{s.config.Version, s.roots.dirs, options.Model}, err
	})

	exporter := promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{})
	handleWhole(s, s.operation("get-metrics", "GET /metrics", "Get metrics in Prometheus's text format"), func(context.Context, *struct{}) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(c huma.Context) {
			r, w := humago.Unwrap(c)
			exporter.ServeHTTP(w, r)
		}}, nil
	})
}
