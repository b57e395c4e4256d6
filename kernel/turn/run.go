package turn

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/feed"
	"github.com/halter-run/halter/kernel/journal"
)

// Run is a claimed run, from Open to Finish or Abandon. It is the handle that
// loop-host's ports work on, and a loop never sees it.
type Run struct {
	ID contracts.RunID

	kernel *Kernel
	tree   *Tree
	parent *Run
	screen contracts.Screen
	fence  func(source, text string) string
	lease  *journal.Lease
	log    *journal.Log
	board  *feed.Board

	// The cause of ctx is the run's signal, the failure that halted it, or the fault that suspended it.
	ctx       context.Context
	interrupt context.CancelCauseFunc
	stopClock func() bool

	stepping sync.Mutex // held throughout a step
	drained  bool       // since the last model call of any kind
	preamble *Preamble  // of the latest prompt, if it has been read or built

	redacted atomic.Bool // since the last event

	mu sync.Mutex
	state
	source string // of the steps to come
	closed bool

	watcher func(*event.Event)
}

// Open rebuilds a run from the journal. A child needs its open parent, and a
// ctx that ends when the parent's does.
func (k *Kernel) Open(ctx context.Context, lease *journal.Lease, parent *Run) (*Run, error) {
	r := &Run{ID: lease.Run, kernel: k, parent: parent, lease: lease, log: k.store.Log(lease), stopClock: func() bool { return false }}
	var err error
	if r.state, err = k.load(r.ID); err != nil {
		if damage, ok := errors.AsType[*journal.DamagedError](err); ok {
			return nil, errors.Join(err, k.store.MarkDamaged(lease, damage))
		}
		return nil, err
	}
	if parent != nil {
		r.tree = parent.tree
	} else if r.tree, err = k.plant(r); err != nil {
		return nil, err
	}
	r.board = k.Feed.Board(r.ID)
	r.ctx, r.interrupt = context.WithCancelCause(ctx)

	if timeout := r.limits.Timeout; timeout > 0 && parent == nil {
		r.stopClock = time.AfterFunc(timeout-r.elapsed, func() {
			_ = r.Halt(contracts.Failf(contracts.Timeout, "the run used its %v: raise --timeout to give it longer", timeout))
		}).Stop
	}
	r.record(event.Event{Driven: &event.Driven{Loop: r.loop}})
	r.settleLost()
	if r.loop == "" && r.ownsStage() {
		r.noteIdleGlobs()
	}
	return r, nil
}

// Loop returns the digest of the loop whose steps the journal holds, or "" if none has begun.
func (r *Run) Loop() event.Digest { return r.loop }

// Begin says which loop is about to drive the run. One that differs from the
// last starts afresh on the transcript, keeping what was spent and the gates.
func (r *Run) Begin(loop event.Digest) {
	if loop != r.loop {
		r.record(event.Event{Driven: &event.Driven{Loop: loop}})
	}
}

// Watch shows watcher each event that is recorded from now on, under the run's lock. It must be called before the run is driven.
func (r *Run) Watch(watcher func(*event.Event)) { r.watcher = watcher }

// AwaitStep returns when no step is under way.
func (r *Run) AwaitStep() {
	r.stepping.Lock()
	defer r.stepping.Unlock()
}

// Context ends when the run is told to stop.
func (r *Run) Context() context.Context { return r.ctx }

// Tree returns what the run shares with its relatives.
func (r *Run) Tree() *Tree { return r.tree }

// Signal returns what every step now returns, or "" while the run may go on.
func (r *Run) Signal() contracts.Signal {
	cause := context.Cause(r.ctx)
	if cause == nil {
		return ""
	}
	if signal, ok := errors.AsType[contracts.Signal](cause); ok {
		return signal
	}
	if _, ok := errors.AsType[*contracts.Failure](cause); ok {
		return contracts.Halted
	}
	return contracts.Suspended
}

// Halt fails the run, unless it has been stopped already, and returns its signal.
func (r *Run) Halt(failure *contracts.Failure) error { return r.stop(failure) }

// Park stops the run to wait at the gates that it or its children have opened.
func (r *Run) Park() error { return r.stop(contracts.Parked) }

// ParkAt opens a gate for more budget or for a time, and parks the run.
func (r *Run) ParkAt(gate event.Gate) error {
	gate.ID, gate.Reason = event.NewID(), r.Clean(gate.Reason)
	r.record(event.Event{Gated: &gate})
	return r.Park()
}

// suspendFor stops the run for a fault of this machine, which the model could do nothing about. It can be resumed.
func (r *Run) suspendFor(fault error) { r.interrupt(fault) }

func (r *Run) stop(cause error) error {
	r.interrupt(cause)
	return r.Signal()
}

// record appends an event and folds it into the state, as loading it would.
// Work that outlives Finish records nothing.
func (r *Run) record(e event.Event) (seq int) {
	if e.Message != nil {
		e.Message, e.Redacted = cleanMessage(r.tree.redactor, e.Message)
	}
	e.Redacted = r.redacted.Swap(false) || e.Redacted
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return 0
	}
	e.Seq, e.At = r.log.Append(e), time.Now()
	r.fold(&e)
	if r.watcher != nil {
		r.watcher(&e)
	}
	return e.Seq
}

// persist waits for a commit or a sync. If that fails the run is suspended: it
// must do nothing that it cannot record.
func (r *Run) persist(commit func() error) error {
	if err := commit(); err != nil {
		return r.stop(err)
	}
	if signal := r.Signal(); signal != "" {
		return signal
	}
	return nil
}

// Show posts something for whoever is following the run.
func (r *Run) Show(kind feed.LiveKind, text string) {
	r.mu.Lock()
	after := r.seq
	r.mu.Unlock()
	r.board.Post(feed.Live{Kind: kind, Text: r.Clean(text), After: after})
}
