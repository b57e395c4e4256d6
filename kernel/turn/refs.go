package turn

import (
	"strconv"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

// A ref is SPACE.SEQ, naming one of the run's events, or SPACE.SEQ.ORDINAL, naming a call in it.

func (s *state) ref(seq int) contracts.Ref {
	return contracts.Ref(s.Spec.RefSpace + "." + strconv.Itoa(seq))
}

func (s *state) callRef(seq, ordinal int) contracts.Ref {
	return CallRef(s.Spec.RefSpace, seq, ordinal)
}

// CallRef names one of the calls that an event opened.
func CallRef(space string, seq, ordinal int) contracts.Ref {
	return contracts.Ref(space + "." + strconv.Itoa(seq) + "." + strconv.Itoa(ordinal))
}

// taskSeq is the event after the admission.
const taskSeq = 2

// TaskRef names the run's task.
func (r *Run) TaskRef() contracts.Ref { return r.ref(taskSeq) }

// lookup returns the event that ref names, or nil if it names none of this run's.
func (r *Run) lookup(ref contracts.Ref) (*event.Event, error) {
	_, number, _ := strings.Cut(string(ref), ".")
	seq, _ := strconv.Atoi(number)
	r.mu.Lock()
	known := seq >= 1 && seq <= r.seq && ref == r.ref(seq)
	recent := r.recent[max(seq, 0)%len(r.recent)]
	r.mu.Unlock()
	if !known {
		return nil, nil
	}
	if recent.Seq == seq {
		return recent, nil
	}
	if err := r.persist(r.log.Commit); err != nil {
		return nil, err
	}
	for e, err := range r.kernel.store.Events(r.ID, seq-1) {
		if err != nil {
			return nil, r.stop(err)
		}
		if e.Seq == seq {
			return &e, nil
		}
	}
	return nil, nil
}

func (r *Run) forged(ref contracts.Ref, wanted string) error {
	return r.Halt(contracts.Failf(contracts.ForgedEvidence, "the loop gave the ref %.60q, which is not %s of this run", ref, wanted))
}

// Text returns the text of the message or failure that ref names.
func (r *Run) Text(ref contracts.Ref) (string, error) {
	switch e, err := r.lookup(ref); {
	case err != nil:
		return "", err
	case e == nil:
	case e.Message != nil:
		return e.Message.Text(), nil
	case e.Step != nil && e.Step.Failure != nil:
		return e.Step.Failure.Message, nil
	case e.Judged != nil && e.Judged.Rejection != nil:
		return e.Judged.Rejection.Message, nil
	}
	return "", r.forged(ref, "a message or a failure")
}

func newRefSpace() string { return event.NewID()[:8] }
