package agentloop

import "github.com/halter-run/halter/contracts"

// CompactionStrategy decides when to shorten what the model sees, and how far.
type CompactionStrategy interface {
	// due says whether to compact now, and how many tokens to keep verbatim.
	due(*state, contracts.Context) (keep int, due bool)
	// settle takes the room after an attempt, and the attempt's failure if it had
	// one. It returns an error if the model cannot be asked in this turn.
	settle(s *state, room contracts.Context, failure error) error
}

// CompactAt compacts when the prompt fills fullPercent of the window, keeping
// keepPercent of it. Each overflow in a row forces a compaction that keeps half
// as much. An attempt that did not help is not made again for eight turns.
func CompactAt(fullPercent, keepPercent int) CompactionStrategy {
	return compactAt{fullPercent: fullPercent, keepPercent: keepPercent, pauseTurns: 8}
}

type compactAt struct{ fullPercent, keepPercent, pauseTurns int }

func (c compactAt) due(s *state, room contracts.Context) (int, bool) {
	if s.overflows > 0 {
		// The window is unknown or wrong, but this prompt is known to be too long.
		tooLong := room.Used
		if room.Window > 0 {
			tooLong = min(tooLong, room.Window)
		}
		return (tooLong * c.keepPercent / 100) >> s.overflows, room.TurnsLeft > 0
	}
	// The last model call is better spent on an answer than on a summary.
	return room.Window * c.keepPercent / 100, c.full(room) && s.turns >= s.compactAfter && room.TurnsLeft > 1
}

func (c compactAt) settle(s *state, room contracts.Context, failure error) error {
	if failure != nil || c.full(room) {
		s.compactAfter = s.turns + c.pauseTurns
	}
	if failure != nil && s.overflows > 0 {
		return contracts.Failf(contracts.ContextOverflow, "compaction failed: %v", failure)
	}
	return nil
}

func (c compactAt) full(room contracts.Context) bool {
	return room.Window > 0 && room.Used*100 >= room.Window*c.fullPercent
}
