package agentloop

import "github.com/halter-run/halter/contracts"

// ruling is a strategy's decision: end the run, tell the model something, or,
// when it is zero, carry on.
type ruling struct {
	failure *contracts.Failure
	notice  contracts.Notice
}

func tell(kind contracts.NoticeKind, evidence contracts.Ref) ruling {
	return ruling{notice: contracts.Notice{Kind: kind, Evidence: evidence}}
}

func giveUp(kind contracts.FailureKind, format string, args ...any) ruling {
	return ruling{failure: contracts.Failf(kind, format, args...)}
}
