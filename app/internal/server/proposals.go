package server

import (
	"cmp"
	"context"

	halter "github.com/halter-run/halter/app"
)

func (s *Server) proposalRoutes() {
	handle(s, s.operation("propose", "POST /v1/loops/{id}/proposals", "Offer a loop's next version"), s.propose)
	handle(s, s.operation("get-proposal", "GET /v1/proposals/{id}", "Get a proposal, with its evaluations and its diff"), s.proposal)
	handle(s, s.operation("consent-to-proposal", "POST /v1/proposals/{id}/consent", "Let a proposal in the governed zone be evaluated"),
		func(_ context.Context, in *decision) (*halter.Proposal, error) {
			return s.rt.ConsentToProposal(in.ID, in.Body.by())
		})
	handle(s, s.operation("approve-proposal", "POST /v1/proposals/{id}/approve", "Make a qualified proposal the active version"), s.approveProposal)
	handle(s, s.operation("decline-proposal", "POST /v1/proposals/{id}/decline", "Turn a proposal down"),
		func(_ context.Context, in *decision) (*halter.Proposal, error) {
			return s.rt.DeclineProposal(in.ID, in.Body.by(), in.Body.reason())
		})
}

// ProposalPath names a proposal.
type ProposalPath struct {
	ID string `path:"id" doc:"A proposal's id"`
}

type decision struct {
	ProposalPath
	Body *Signature
}

// Offer describes a proposal.
type Offer struct {
	Sources map[string]string `json:"sources" doc:"The new text of modules, by file. Those left out stay as they are"`
	Signature
}

func (s *Server) propose(_ context.Context, in *struct {
	LoopPath
	Body Offer
}) (*halter.Proposal, error) {
	return s.rt.Propose(halter.Offer{Loop: in.ID, Sources: in.Body.Sources, By: in.Body.by(), Note: in.Body.Reason})
}

// Evidence is all that a person needs to decide on a proposal.
type Evidence struct {
	halter.Proposal
	Diff halter.LoopDiff `json:"diff"`
}

func (s *Server) proposal(_ context.Context, in *ProposalPath) (Evidence, error) {
	p, err := s.rt.Proposal(in.ID)
	if err != nil {
		return Evidence{}, err
	}
	diff, err := s.rt.DiffLoops(string(p.Parent), string(p.Version))
	return Evidence{*p, diff}, err
}

// Approval says what the person was shown. It fails if it would bind anything else.
type Approval struct {
	Signature
	Version     string   `json:"version,omitempty" doc:"The proposal's digest, or its start"`
	Replaces    string   `json:"replaces,omitempty" doc:"The active version's digest, or its start"`
	Evaluations []string `json:"evaluations,omitempty" doc:"The ids of its evaluations"`
}

func (s *Server) approveProposal(_ context.Context, in *struct {
	ProposalPath
	Body *Approval
}) (*halter.Proposal, error) {
	a := cmp.Or(in.Body, &Approval{})
	return s.rt.ApproveProposal(halter.LoopApproval{
		Proposal: in.ID, By: a.by(), Note: a.Reason, Version: a.Version, Replaces: a.Replaces, Evaluations: a.Evaluations,
	})
}
