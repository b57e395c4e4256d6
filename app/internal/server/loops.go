package server

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	halter "github.com/halter-run/halter/app"
)

func (s *Server) loopRoutes() {
	handle(s, s.operation("list-shipped-loops", "GET /v1/shipped-loops", "Get the sources of the Zio loops that come with Halter, by name"),
		func(context.Context, *struct{}) (map[string]*halter.Program, error) { return halter.ShippedLoops() })
	handle(s, s.operation("get-sources", "GET /v1/runs/{id}/sources", "Get the Zio sources that a run has pinned"), s.sources)
	handle(s, s.operation("list-examples", "GET /v1/examples", "List requests that need no model, since its replies are scripted"), listExamples)
}

func (s *Server) sources(_ context.Context, in *RunPath) (*halter.Program, error) {
	run, err := s.run(in.ID)
	if err != nil {
		return nil, err
	}
	terms, err := s.rt.Terms(in.ID)
	if err == nil && terms.Program == nil {
		err = huma.Error404NotFound(fmt.Sprintf("run %s has no sources: its loop, %s, is written in Go", run.ID, run.Loop))
	}
	return terms.Program, err
}

const (
	examplePrefix = "example/"
	twice21       = "twice-21"
)

//go:embed examples/twice-21.jsonl
var twice21Script []byte

//go:embed examples/examples.json
var exampleRequests []byte

// Example is a request to send as it is, or with loop_sources.
type Example struct {
	ID      string     `json:"id"`
	About   string     `json:"about"`
	Request RunRequest `json:"request"`
}

func listExamples(context.Context, *struct{}) (examples []Example, err error) {
	err = json.Unmarshal(exampleRequests, &examples)
	return examples, err
}

var writingExample sync.Mutex

// exampleModel keeps an example's script in the state folder, where any process that resumes the run finds it.
func (s *Server) exampleModel(name string) (string, error) {
	if name != twice21 {
		return "", huma.Error400BadRequest(fmt.Sprintf("model: there is no example %.40q; /v1/examples lists them", name))
	}
	path := filepath.Join(s.config.Folders.State, "example-"+name+".jsonl")
	writingExample.Lock()
	defer writingExample.Unlock()
	if kept, _ := os.ReadFile(path); bytes.Equal(kept, twice21Script) {
		return scriptPrefix + path, nil
	}
	return scriptPrefix + path, os.WriteFile(path, twice21Script, 0o600)
}
