package agentloop

import (
	"fmt"
	"slices"

	"github.com/halter-run/halter/contracts"
)

// state is all that a run remembers from one turn to the next. It holds
// counters, refs and fingerprints, and never content.
type state struct {
	turns        int // turns played, with or without a reply
	route        int // 0 for the run's model, n for its nth fallback
	compactAfter int // the first turn at which compaction may be tried unforced
	overflows    int // since the last reply
	malformed    int // since the last reply
	unusable     int // empty or truncated replies in a row
	rejections   int // since the last tool call or input
	warnings     int // that the turns are running out

	rejection contracts.Ref           // the evidence of the last rejected claim
	recent    []contracts.Fingerprint // of the latest turns' calls and results, oldest first
}

// counters lists the counters in the order in which a checkpoint holds them.
func (s *state) counters() []*int {
	return []*int{
		&s.turns, &s.route, &s.compactAfter, &s.overflows,
		&s.malformed, &s.unusable, &s.rejections, &s.warnings,
	}
}

func (s *state) checkpoint() contracts.Checkpoint {
	saved := contracts.Checkpoint{Refs: []contracts.Ref{s.rejection}, Fingerprints: slices.Clone(s.recent)}
	for _, counter := range s.counters() {
		saved.Counters = append(saved.Counters, *counter)
	}
	return saved
}

func (s *state) restore(saved contracts.Checkpoint) error {
	counters := s.counters()
	negative := slices.ContainsFunc(saved.Counters, func(n int) bool { return n < 0 })
	if len(saved.Counters) != len(counters) || len(saved.Refs) != 1 || negative {
		return contracts.Failf(contracts.JournalDamaged, "the run's checkpoint does not fit its loop; start a new run in its thread")
	}
	for i, counter := range counters {
		*counter = saved.Counters[i]
	}
	s.rejection, s.recent = saved.Refs[0], slices.Clone(saved.Fingerprints)
	return nil
}

// stateLayout names each field of the state, a counter with its place in a checkpoint.
func stateLayout() string {
	var s state
	for i, counter := range s.counters() {
		*counter = i
	}
	return fmt.Sprintf("%+v", s)
}
