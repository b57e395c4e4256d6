package server

import (
	"context"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	halter "github.com/halter-run/halter/app"
)

func (s *Server) eventRoutes() {
	follow := s.operation("follow-run", "GET /v1/runs/{id}/events", "Follow a run's events until it ends or waits")
	follow.Responses = map[string]*huma.Response{"200": {
		Description: "Server-sent events, each named by its kind. A recorded event's id is its cursor.",
		Content: map[string]*huma.MediaType{"text/event-stream": {
			Schema: s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[halter.Event](), true, ""),
		}},
	}}
	handleWhole(s, follow, s.follow)
	handle(s, s.operation("get-history", "GET /v1/runs/{id}/history", "Get a page of the events that a run has recorded"), s.history)
	handle(s, s.operation("get-steps", "GET /v1/runs/{id}/steps", "Replay a run on its journal, and get a page of its steps"), s.steps)
}

// Cursor is a place in a run's events.
type Cursor struct {
	RunPath
	After int `query:"after" minimum:"0" doc:"The cursor of the last event that the client has"`
}

func (s *Server) follow(ctx context.Context, in *struct {
	Cursor
	LastEventID int `header:"Last-Event-ID" minimum:"0" doc:"The same as after; the later of the two counts"`
}) (*huma.StreamResponse, error) {
	if _, err := s.run(in.ID); err != nil {
		return nil, err
	}
	return &huma.StreamResponse{Body: func(c huma.Context) {
		s.metrics.streams.Inc()
		defer s.metrics.streams.Dec()
		_, w := humago.Unwrap(c)
		cursor := max(in.After, in.LastEventID)
		stream := openStream(w)
		defer stream.close()
		stream.send(ctx, s.rt.Events(ctx, in.ID, cursor), cursor)
	}}, nil
}

// History is a page of a run's events.
type History struct {
	Events []halter.Event `json:"events"`
	Cursor int            `json:"cursor" doc:"The after of the next page, or of the event stream"`
	More   bool           `json:"more" doc:"Whether more has been recorded already"`
}

// pageText is how much text ends a page of history early.
const pageText = 8 << 20

func (s *Server) history(_ context.Context, in *struct {
	Cursor
	Limit int `query:"limit" minimum:"1" maximum:"10000" default:"1000"`
}) (History, error) {
	page, size := History{Events: []halter.Event{}, Cursor: in.After}, 0
	if _, err := s.run(in.ID); err != nil {
		return page, err
	}
	for e, err := range s.rt.HistoryAfter(in.ID, in.After) {
		if page.More = len(page.Events) == in.Limit || size > pageText; page.More || err != nil {
			return page, err
		}
		page.Events, page.Cursor, size = append(page.Events, e), e.Cursor, size+len(e.Text)
	}
	return page, nil
}
