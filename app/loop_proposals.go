package halter

import (
	"errors"
	"maps"
	"strings"

	"github.com/halter-run/halter/kernel/governance"
	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/turn"
	turnrunner "github.com/halter-run/halter/loop/turn-runner"
)

type (
	// Proposal is a version that is offered in place of a loop's active one.
	Proposal = governance.Proposal
	// LoopApproval is a person's yes to a proposal.
	LoopApproval = governance.Approval
)

// The statuses of a proposal that is waiting for a person, or for an evaluation.
const (
	NeedsConsent    = governance.NeedsConsent
	NeedsEvaluation = governance.Untested
	Qualified       = governance.Qualified
)

// Offer describes a proposal. It has File or Sources. A module that it leaves out stays as it is.
type Offer struct {
	Loop string
	// File takes the place of the loop's entry, whatever it is called, and brings the modules beside it.
	File string
	// Sources are the new texts of modules, by file.
	Sources  map[string]string
	By, Note string
}

// Propose records a proposal. It returns ErrConflict for one that touches a protected part.
func (rt *Runtime) Propose(o Offer) (*Proposal, error) {
	loop, err := rt.Loop(o.Loop)
	if err != nil {
		return nil, err
	}
	parent, err := rt.governor().Program(loop.Active)
	if err != nil {
		return nil, err
	}
	switch {
	case (o.File == "") == (o.Sources == nil):
		return nil, turn.Invalid(errors.New("a proposal has either a file or sources"))
	case o.File != "" && !strings.HasSuffix(o.File, ".zio"):
		return nil, journal.Conflictf("refused: %s is not a .zio module, and all else is protected, such as suites, gates, grants and zones", o.File)
	case o.File != "":
		offered, err := readProgram(o.File)
		if err != nil {
			return nil, turn.Invalid(err)
		}
		modules := turnrunner.DraftOf(offered).Facts.Modules
		o.Sources = maps.Clone(offered.Sources)
		maps.DeleteFunc(o.Sources, func(file, _ string) bool { return file == offered.Entry || modules[file].Shipped })
		o.Sources[parent.Entry] = offered.Sources[offered.Entry]
	}
	next, err := turnrunner.Rewrite(parent, o.Sources)
	if err != nil {
		return nil, turn.Invalid(err)
	}
	return rt.governor().Propose(o.Loop, turnrunner.DraftOf(parent), turnrunner.DraftOf(next), o.By, o.Note)
}

// Proposal returns a proposal as it stands, with the reports of its evaluations.
func (rt *Runtime) Proposal(id string) (*Proposal, error) { return rt.governor().Proposal(id) }

// ConsentToProposal lets a proposal in the governed zone be evaluated. Like
// ApproveProposal it speaks for a person: never call it from a tool.
func (rt *Runtime) ConsentToProposal(id, by string) (*Proposal, error) {
	return rt.governor().Consent(id, by)
}

// ApproveProposal makes a proposal its loop's active version. It returns
// ErrConflict unless every gate holds against the version that is active.
func (rt *Runtime) ApproveProposal(approval LoopApproval) (*Proposal, error) {
	return rt.governor().Approve(approval)
}

// DeclineProposal closes a proposal, and keeps the reason.
func (rt *Runtime) DeclineProposal(id, by, reason string) (*Proposal, error) {
	return rt.governor().Decline(id, by, reason)
}
