package server

import (
	"cmp"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	halter "github.com/halter-run/halter/app"
)

type metrics struct {
	registry *prometheus.Registry

	requests, drives, calls, tokens *prometheus.CounterVec
	latency                         *prometheus.HistogramVec
	failures, cost                  prometheus.Counter
	streams                         prometheus.Gauge
}

func newMetrics(load func() (active, queued int)) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "halter_runs_active", Help: "Runs that this server is driving."}, func() float64 {
		active, _ := load()
		return float64(active)
	})
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "halter_runs_queued", Help: "Runs that wait for room in this server."}, func() float64 {
		_, queued := load()
		return float64(queued)
	})
	return &metrics{
		registry: registry,
		requests: counters("halter_http_requests_total", "Requests answered.", "route", "status"),
		latency:  add.NewHistogramVec(prometheus.HistogramOpts{Name: "halter_http_request_seconds", Help: "Time to answer, waits and streams included."}, []string{"route"}),
		streams:  add.NewGauge(prometheus.GaugeOpts{Name: "halter_event_streams", Help: "Open event streams."}),
		drives:   counters("halter_drives_total", "Times that this server let go of a run, by the status that it was left in.", "status"),
		failures: counters("halter_drive_failures_total", "Times that a run could not be driven.").WithLabelValues(),
		calls:    counters("halter_calls_total", "Model and tool calls of the runs that this server drove to their end.", "kind"),
		tokens:   counters("halter_tokens_total", "Tokens of the runs that this server drove to their end.", "kind"),
		cost:     counters("halter_cost_usd_total", "Known cost of the runs that this server drove to their end.").WithLabelValues(),
	}
}

func (m *metrics) count(u halter.Usage) {
	m.calls.WithLabelValues("model").Add(float64(u.ModelCalls))
	m.calls.WithLabelValues("tool").Add(float64(u.ToolCalls))
	m.tokens.WithLabelValues("input").Add(float64(u.InputTokens))
	m.tokens.WithLabelValues("output").Add(float64(u.OutputTokens))
	if u.CostUSD != nil {
		m.cost.Add(*u.CostUSD)
	}
}

// observe counts and logs requests. It logs a route's pattern and a run's or a
// gate's id, and never an address or a header, either of which may hold the token.
func (s *Server) observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began, response := time.Now(), &statusWriter{ResponseWriter: w, status: http.StatusOK}
		next.ServeHTTP(response, r)
		route, took := cmp.Or(r.Pattern, "none"), time.Since(began)
		s.metrics.requests.WithLabelValues(route, strconv.Itoa(response.status)).Inc()
		s.metrics.latency.WithLabelValues(route).Observe(took.Seconds())

		level, id := slog.LevelInfo, ""
		if response.status < http.StatusBadRequest {
			if id = r.PathValue("id"); r.Method == http.MethodGet {
				level = slog.LevelDebug
			}
		}
		s.log.Log(r.Context(), level, "request", "route", route, "id", id, "status", response.status, "ms", took.Milliseconds(), "client", r.RemoteAddr)
	})
}

type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap lets an http.ResponseController flush and set deadlines.
func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
