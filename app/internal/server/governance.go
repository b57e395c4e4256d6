package server

import (
	"cmp"
	"context"

	halter "github.com/halter-run/halter/app"
)

func (s *Server) governanceRoutes() {
	handle(s, s.operation("list-loops", "GET /v1/loops", "List the loops that a request can name"), s.listLoops)
	handle(s, s.operation("register-loop", "POST /v1/loops", "Register a loop that can learn"), s.registerLoop)
	handle(s, s.operation("get-loop", "GET /v1/loops/{id}", "Get a registered loop, with its proposals and history"),
		func(_ context.Context, in *LoopPath) (*halter.Loop, error) { return s.rt.Loop(in.ID) })
	handle(s, s.operation("roll-back-loop", "POST /v1/loops/{id}/rollback", "Go back to the version before the latest approval"), s.rollBack)
	handle(s, s.operation("get-version", "GET /v1/versions/{id}", "Get a program by its loop's name, a proposal's id or the start of its digest"), s.version)
	handle(s, s.operation("diff-versions", "GET /v1/versions/{id}/diff", "Compare a program with an older one, form by form"), s.diffVersions)
}

// LoopPath names a loop.
type LoopPath struct {
	ID string `path:"id" doc:"A registered loop's name"`
}

// Signature says who decides, and why.
type Signature struct {
	By     string `json:"by,omitempty" maxLength:"128" doc:"A name for the history, taken on trust"`
	Reason string `json:"reason,omitempty" maxLength:"10000"`
}

// by marks the name, since the token proves only that its holder sent it.
func (s *Signature) by() string {
	return cmp.Or(cmp.Or(s, &Signature{}).By, "a token holder") + " (HTTP)"
}

func (s *Signature) reason() string { return cmp.Or(s, &Signature{}).Reason }

// Loops are all that a request can name.
type Loops struct {
	Registered []*halter.Loop `json:"registered"`
	BuiltIn    []string       `json:"built_in"`
}

func (s *Server) listLoops(context.Context, *struct{}) (Loops, error) {
	loops, err := s.rt.Loops()
	return Loops{append([]*halter.Loop{}, loops...), s.rt.BuiltInLoops()}, err
}

// Registration describes a new loop.
type Registration struct {
	From      string                 `json:"from" minLength:"1" doc:"Its first version: FILE.zio under the roots, or a loop's name"`
	Name      string                 `json:"name,omitempty" doc:"That of its entry file by default"`
	Zones     map[string]halter.Zone `json:"zones,omitempty" doc:"learnable, governed or protected, by module"`
	CostBound float64                `json:"cost_bound,omitempty"`
	By        string                 `json:"by,omitempty" maxLength:"128"`
}

func (s *Server) registerLoop(_ context.Context, in *struct{ Body Registration }) (*halter.Loop, error) {
	r := in.Body
	from, err := s.loop("", r.From)
	if err != nil {
		return nil, err
	}
	return s.rt.InitLoop(halter.Registration{From: from, Name: r.Name, By: (&Signature{By: r.By}).by(), Zones: r.Zones, CostBound: r.CostBound})
}

func (s *Server) rollBack(_ context.Context, in *struct {
	LoopPath
	Body *Signature
}) (*halter.Loop, error) {
	return s.rt.RollbackLoop(in.ID, in.Body.by(), in.Body.reason())
}

// VersionPath names a program.
type VersionPath struct {
	ID string `path:"id" doc:"A loop's name, a proposal's id, the start of a digest, or FILE.zio under the roots"`
}

func (s *Server) version(_ context.Context, in *VersionPath) (halter.LoopVersion, error) {
	name, err := s.loop("", in.ID)
	if err != nil {
		return halter.LoopVersion{}, err
	}
	return s.rt.LoopVersion(name)
}

func (s *Server) diffVersions(_ context.Context, in *struct {
	VersionPath
	From string `query:"from" required:"true" doc:"The older program, named in the same way"`
}) (halter.LoopDiff, error) {
	from, fromErr := s.loop("", in.From)
	to, toErr := s.loop("", in.ID)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return halter.LoopDiff{}, err
	}
	return s.rt.DiffLoops(from, to)
}
