package turn

import (
	"fmt"
	"strings"

	"github.com/halter-run/halter/contracts"
)

// Evidence is what the host itself knows about a run when its loop exits.
type Evidence struct {
	// Backed is true if the exit's ref names a reply of this run, or the result of a call that completed.
	Backed       bool
	OpenCalls    int
	InputPending bool
	// SchemaMismatch says why the result does not fit the run's schema.
	SchemaMismatch string
	// HookDenial names the hook that denies the claim, and its reason.
	HookDenial string
	// Tampered lists the protected paths that have changed.
	Tampered []string
	// FailedCheck is the output of the user's check, if it ran and failed.
	FailedCheck string
}

// Judge returns what is wrong with an exit, or nil. A failure of the kind
// contracts.ForgedEvidence ends the run; after any other the loop may go on.
//
// A run that the kernel has parked or cancelled ends on the kernel's word and
// is not judged, so a loop that gets here with either exit has made it up.
func Judge(exit contracts.Exit, e Evidence) *contracts.Failure {
	forged := func(missing string) *contracts.Failure {
		return contracts.Failf(contracts.ForgedEvidence, "the loop claimed the exit %.20q, but %s", exit.Kind, missing)
	}
	switch {
	case exit.Kind == contracts.ExitFailed:
		return nil
	case exit.Kind == contracts.ExitBlocked:
		return forged("no gate is pending")
	case exit.Kind == contracts.ExitCancelled:
		return forged("nobody asked for a cancellation")
	case exit.Kind != contracts.ExitCompleted:
		return forged("there is no such exit")

	case !e.Backed:
		return forged(fmt.Sprintf("its ref %.60q names no reply or completed call of this run", exit.Evidence))
	case e.OpenCalls > 0:
		return contracts.Failf(contracts.OpenCalls, "%d tool calls have no result yet", e.OpenCalls)
	case e.InputPending:
		return contracts.Failf(contracts.InputPending, "a message from the user has not been read yet")
	case e.SchemaMismatch != "":
		return contracts.Failf(contracts.SchemaMismatch, "the result does not fit the schema: %s", e.SchemaMismatch)
	case e.HookDenial != "":
		return contracts.Failf(contracts.HookDenied, "%s", e.HookDenial)
	case len(e.Tampered) > 0:
		shown := e.Tampered[:min(len(e.Tampered), 20)]
		return contracts.Failf(contracts.ProtectedPath, "protected paths were changed, and must be put back as they were: %s", strings.Join(shown, ", "))
	case e.FailedCheck != "":
		return contracts.Failf(contracts.CheckFailed, "%s", e.FailedCheck)
	}
	return nil
}
