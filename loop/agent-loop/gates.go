package agentloop

// GateStrategy decides what becomes of a call that needs a person's approval.
type GateStrategy interface {
	denyAsks() bool
}

// WaitForApproval parks the run until a person decides.
func WaitForApproval() GateStrategy { return waitForApproval{} }

type waitForApproval struct{}

func (waitForApproval) denyAsks() bool { return false }

// DenyWhatWouldAsk has the call refused, and the model goes on without it.
func DenyWhatWouldAsk() GateStrategy { return denyWhatWouldAsk{} }

type denyWhatWouldAsk struct{}

func (denyWhatWouldAsk) denyAsks() bool { return true }
