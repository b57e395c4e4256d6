package agentloop

import "github.com/halter-run/halter/contracts"

// StopStrategy decides when a run that could go on is getting nowhere.
type StopStrategy interface {
	worked(*state, []contracts.Call, []contracts.Outcome) ruling
	rejected(*state, *contracts.Failure) ruling
}

// StopWhenStuck watches for a cycle of up to four turns that makes the same calls
// and gets the same results. It warns in the cycle's round warnRound and stops in
// round stopRound. Polling whose output changes is no cycle. It also stops when
// maxRejections claims are rejected with no tool call between them.
func StopWhenStuck(warnRound, stopRound, maxRejections int) StopStrategy {
	return stopWhenStuck{warnRound: warnRound, stopRound: stopRound, longestCycle: 4, maxRejections: maxRejections}
}

type stopWhenStuck struct{ warnRound, stopRound, longestCycle, maxRejections int }

func (w stopWhenStuck) worked(s *state, calls []contracts.Call, outcomes []contracts.Outcome) ruling {
	s.rejections = 0
	s.recent = append(s.recent, turnFingerprint(calls, outcomes))
	if len(s.recent) > w.longestCycle*w.stopRound {
		s.recent = s.recent[1:]
	}
	var r ruling
	for cycle := 1; cycle <= w.longestCycle; cycle++ {
		switch turns := turnsInCycle(s.recent, cycle); {
		case turns >= cycle*w.stopRound:
			return giveUp(contracts.NoProgress, "the model repeated the same tool calls with the same results for %d turns; reword the task or try another model", turns)
		case turns == cycle*w.warnRound:
			r = tell(contracts.NoticeRepeating, "")
		}
	}
	return r
}

func (w stopWhenStuck) rejected(s *state, rejection *contracts.Failure) ruling {
	if rejection.Kind == contracts.InputPending {
		return ruling{} // no fault of the model's, and the next turn drains it
	}
	s.rejection = rejection.Evidence
	if s.rejections++; s.rejections >= w.maxRejections {
		return ruling{failure: rejection}
	}
	return tell(contracts.NoticeUnfinished, rejection.Evidence)
}

// turnsInCycle returns the length of the longest tail of recent that has the given period.
func turnsInCycle(recent []contracts.Fingerprint, period int) int {
	start := max(len(recent)-period, 0)
	for start > 0 && recent[start-1] == recent[start-1+period] {
		start--
	}
	return len(recent) - start
}

// turnFingerprint folds a turn's calls and results, in order, into one value.
func turnFingerprint(calls []contracts.Call, outcomes []contracts.Outcome) contracts.Fingerprint {
	const prime = 1099511628211 // FNV's
	var sum contracts.Fingerprint
	for _, call := range calls {
		sum = sum*prime + call.Fingerprint
	}
	for _, outcome := range outcomes {
		sum = sum*prime + outcome.Fingerprint
	}
	return sum
}
