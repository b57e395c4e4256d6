package turn

import (
	"slices"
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

// TaskRef names the run's task.
func (r *Run) TaskRef() contracts.Ref { return r.taskRef }

// lookup returns the event that ref names, or nil if it names none of this run's.
func (r *Run) lookup(ref contracts.Ref) (*event.Event, error) {
	space, number, _ := strings.Cut(string(ref), ".")
	seq, _ := strconv.Atoi(number)
	if seq < 1 || number != strconv.Itoa(seq) {
		return nil, nil
	}
	r.mu.Lock()
	owners := append([]ancestor{{r.ID, r.Spec.RefSpace, r.seq}}, r.ancestors...)
	recent := r.recent[seq%len(r.recent)]
	r.mu.Unlock()
	i := slices.IndexFunc(owners, func(a ancestor) bool { return a.space == space && seq <= a.seq })
	switch {
	case i < 0:
		return nil, nil
	case i == 0 && recent.Seq == seq:
		return recent, nil
	}
	if err := r.flush(); err != nil {
		return nil, err
	}
	for e, err := range r.kernel.store.Events(owners[i].run, seq-1) {
		if err != nil {
			return nil, r.stop(err)
		}
		return &e, nil
	}
	return nil, nil
}

// flush makes all that the run has recorded readable from the store.
func (r *Run) flush() error {
	if r.lease == nil {
		return nil
	}
	return r.persist(r.log.Commit)
}

func (r *Run) wholeText(digest event.Digest) (string, error) {
	if err := r.flush(); err != nil {
		return "", err
	}
	text, err := r.kernel.store.Content(r.ID, digest)
	if err != nil {
		return "", r.stop(err)
	}
	return string(text), nil
}

func (r *Run) forged(ref contracts.Ref, wanted string) error {
	return r.Halt(contracts.Failf(contracts.ForgedEvidence, "the loop gave the ref %.60q, which is not %s of this run", ref, wanted))
}

// Text returns the text, uncut, of the message or failure that ref names.
func (r *Run) Text(ref contracts.Ref) (string, error) {
	switch e, err := r.lookup(ref); {
	case err != nil:
		return "", err
	case e == nil:
	case e.CallEnded != nil && e.CallEnded.Whole != "":
		return r.wholeText(e.CallEnded.Whole)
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
