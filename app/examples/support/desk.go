package main

import (
	_ "embed"
	"encoding/json"
	"errors"
	"net/http"

	halter "github.com/halter-run/halter/app"
)

//go:embed instructions.md
var instructions string

// desk serves the agent over HTTP. It keeps no state of its own.
type desk struct{ *halter.Runtime }

func openDesk(options halter.Options, s shop) (desk, error) {
	options.Tools, options.Limits.MaxTurns = s.tools(), 20
	rt, err := halter.Open(options)
	if err != nil {
		return desk{}, err
	}
	if _, err := rt.Recover(); err != nil { // whatever the last process left under way
		return desk{}, errors.Join(err, rt.Close())
	}
	return desk{rt}, nil
}

func (d desk) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /customers/{customer}/messages", answering(d.message))
	mux.Handle("POST /approvals/{gate}", answering(d.approve))
	return mux
}

// message gives each customer a scope and a conversation of their own.
func (d desk) message(r *http.Request) (halter.Run, error) {
	return d.Run(r.Context(), halter.Request{
		Task:           r.FormValue("text"),
		System:         instructions,
		Scope:          r.PathValue("customer"),
		Thread:         r.PathValue("customer"),
		IdempotencyKey: r.Header.Get("Idempotency-Key"),
	})
}

func (d desk) approve(r *http.Request) (halter.Run, error) {
	run, err := d.Approve(r.PathValue("gate"))
	if err != nil {
		return run, err
	}
	return d.Wait(r.Context(), run.ID)
}

func answering(handle func(*http.Request) (halter.Run, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		run, err := handle(r)
		if err != nil {
			http.Error(w, err.Error(), statusOf(err))
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(run) // the client may have gone
	}
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, halter.ErrInvalid):
		return http.StatusBadRequest
	case errors.Is(err, halter.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, halter.ErrConflict):
		return http.StatusConflict
	}
	return http.StatusInternalServerError
}
