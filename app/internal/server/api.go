package server

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	halter "github.com/halter-run/halter/app"
)

func apiConfig(version string) huma.Config {
	c := huma.DefaultConfig("Halter", version)
	c.Info.Description = "Start, follow and control runs of AI agents."
	// Huma's page of documentation loads scripts from elsewhere, and its hooks add a $schema to every object.
	c.DocsPath, c.SchemasPath, c.CreateHooks = "", "", nil
	// A body is JSON even under the label that curl -d gives it.
	c.Formats = map[string]huma.Format{"application/x-www-form-urlencoded": huma.DefaultJSONFormat}
	maps.Copy(c.Formats, huma.DefaultFormats)
	c.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	c.RejectUnknownQueryParameters = true
	c.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	c.Security = []map[string][]string{{"token": {}}}
	return c
}

// schemaName tells the gates and terms of loop governance from those of runs.
func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.PkgPath() == reflect.TypeFor[halter.Loop]().PkgPath() && name != "Loop" {
		return "Loop" + name
	}
	return name
}

// reply is a response that is only a body.
type reply[T any] struct{ Body T }

// operation describes a route, given as "METHOD /path".
func (s *Server) operation(id, route, summary string) huma.Operation {
	method, path, _ := strings.Cut(route, " ")
	return huma.Operation{OperationID: id, Method: method, Path: path, Summary: summary, MaxBodyBytes: s.config.MaxBody, BodyReadTimeout: time.Minute}
}

// handle registers a route whose handler returns the response's body.
func handle[In, Out any](s *Server, op huma.Operation, handler func(context.Context, *In) (Out, error)) {
	handleWhole(s, op, func(ctx context.Context, in *In) (*reply[Out], error) {
		out, err := handler(ctx, in)
		return &reply[Out]{out}, err
	})
}

// handleWhole registers a route whose handler returns the whole response.
func handleWhole[In, Out any](s *Server, op huma.Operation, handler func(context.Context, *In) (*Out, error)) {
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handler(ctx, in)
		if _, described := errors.AsType[huma.StatusError](err); described || err == nil {
			return out, err
		}
		problem := problemOf(err)
		if problem.GetStatus() == http.StatusInternalServerError {
			s.log.Error("request failed", "operation", op.OperationID, "error", err.Error())
		}
		return nil, problem
	})
}

// statusGone is the usual status for a request whose client has left.
const statusGone = 499

// problemOf gives an error of the runtime its status.
func problemOf(err error) huma.StatusError {
	status := http.StatusInternalServerError
	switch {
	case errors.Is(err, halter.ErrInvalid):
		status = http.StatusBadRequest
	case errors.Is(err, halter.ErrNotFound):
		status = http.StatusNotFound
	case errors.Is(err, halter.ErrConflict):
		status = http.StatusConflict
	case errors.Is(err, halter.ErrClosed):
		return errDraining()
	case errors.Is(err, context.Canceled):
		status = statusGone
	}
	return huma.NewError(status, err.Error())
}

func errDraining() huma.StatusError {
	return huma.Error503ServiceUnavailable("the server is shutting down; its runs go on when it is back")
}

// Page is a part of a long list.
type Page struct {
	Offset int `query:"offset" minimum:"0" doc:"How many to skip"`
	Limit  int `query:"limit" minimum:"1" maximum:"10000" default:"1000"`
}

// pageOf is never nil, so that an empty page is [] in JSON.
func pageOf[T any](all []T, page Page) []T {
	rest := all[min(page.Offset, len(all)):]
	return append([]T{}, rest[:min(page.Limit, len(rest))]...)
}
