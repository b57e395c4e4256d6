package agentloop

import "github.com/halter-run/halter/contracts"

// BudgetStrategy decides how a run meets the end of its turns. The kernel
// enforces the limit whatever the strategy does.
type BudgetStrategy interface {
	review(*state, contracts.RunInfo, contracts.Context) ruling
}

// WarnWithTurnsLeft tells the model to finish, once, when so few turns are left,
// and fails the run when none is. A run that has had fewer than three turns is
// not warned: its limit was meant to be tight.
func WarnWithTurnsLeft(turns int) BudgetStrategy {
	return warnWithTurnsLeft{turns: turns, afterTurns: 3}
}

type warnWithTurnsLeft struct{ turns, afterTurns int }

func (w warnWithTurnsLeft) review(s *state, info contracts.RunInfo, room contracts.Context) ruling {
	if room.TurnsLeft <= 0 {
		return giveUp(contracts.MaxTurns, "the run reached its limit of model calls (%d); raise --max-turns to allow more", info.MaxTurns)
	}
	if room.TurnsLeft <= w.turns && s.turns >= w.afterTurns && s.warnings == 0 {
		s.warnings++
		return tell(contracts.NoticeLastTurn, "")
	}
	return ruling{}
}
