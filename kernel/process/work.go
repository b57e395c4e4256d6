package process

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

// Drive claims a root and drives it until it ends or parks, which it reports as
// contracts.Parked. The end of ctx, or of the supervisor, suspends it.
func (s *Supervisor) Drive(ctx context.Context, id contracts.RunID) error {
	driving, suspend := context.WithCancelCause(s.ctx)
	defer suspend(contracts.Suspended)
	defer context.AfterFunc(ctx, func() { suspend(contracts.Suspended) })()
	return s.Hold(driving, id, s.executeUnfinished)
}

// Worker drives the roots that need it, a bounded number at a time and in the
// order in which it learns of them. It learns from Offer, Receive and Scan.
type Worker struct {
	supervisor *Supervisor
	limit      int
	drive      func(context.Context, journal.Run) error

	ctx     context.Context
	suspend context.CancelFunc
	drives  sync.WaitGroup

	receiving     context.Context
	stopReceiving context.CancelFunc

	mu       sync.Mutex
	jobs     map[contracts.RunID]*job
	line     []*job
	active   int
	draining bool
}

// job is what a worker remembers of a run that needs driving.
type job struct {
	id contracts.RunID
	// taken means that it is in the line or being driven.
	taken bool
	// again means that it was offered after its drive began.
	again bool
	// due means that it waits for a time that has come.
	due bool
	// A scan leaves it alone until notBefore. pause is how long that was after its last failure.
	notBefore time.Time
	pause     time.Duration
	// finished is closed when it is no longer taken.
	finished chan struct{}
}

// The pause before a run that could not be driven is tried again doubles between these.
const (
	firstPause   = 2 * time.Second
	longestPause = time.Minute
)

// NewWorker returns a worker that hands each run to drive, which returns as Drive does.
func (s *Supervisor) NewWorker(limit int, drive func(context.Context, journal.Run) error) *Worker {
	w := &Worker{supervisor: s, limit: limit, drive: drive, jobs: map[contracts.RunID]*job{}}
	w.ctx, w.suspend = context.WithCancel(s.ctx)
	w.receiving, w.stopReceiving = context.WithCancel(w.ctx)
	return w
}

// Offer puts a root in the line at once. If it needs no driving when its turn comes, nothing happens.
func (w *Worker) Offer(id contracts.RunID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.jobs[id] == nil {
		w.jobs[id] = &job{id: id}
	}
	w.jobs[id].again = true
	w.take(w.jobs[id])
}

// Load returns how many runs are being driven, and how many stand in line.
func (w *Worker) Load() (active, inLine int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.active, len(w.line)
}

// Drain starts no more runs, and returns when those under way have ended or
// parked. When ctx ends it suspends them, which leaves them queued.
func (w *Worker) Drain(ctx context.Context) {
	w.mu.Lock()
	w.draining = true
	w.mu.Unlock()
	w.stopReceiving()
	defer w.suspend()
	defer context.AfterFunc(ctx, w.suspend)()
	w.drives.Wait()
}

// take and dispatch need w.mu.
func (w *Worker) take(j *job) {
	if !j.taken {
		j.taken, j.finished, w.line = true, make(chan struct{}), append(w.line, j)
		w.dispatch()
	}
}

func (w *Worker) dispatch() {
	for len(w.line) > 0 && w.active < w.limit && !w.draining {
		j, due := w.line[0], w.line[0].due
		j.again, j.due = false, false
		w.line = w.line[1:]
		w.active++
		w.drives.Go(func() { w.finish(j, w.work(j.id, due)) })
	}
}

func (w *Worker) work(id contracts.RunID, due bool) error {
	for {
		run, err := w.supervisor.store.Run(id)
		if err != nil || w.supervisor.store.CheckHere(run) != nil || !w.supervisor.undriven(run) && (!due || run.Status != event.Waiting) {
			return err
		}
		// A gate may be answered while its run parks, which leaves the run queued.
		if err = w.drive(w.ctx, run); !errors.Is(err, contracts.Parked) {
			return err
		}
		due = false
	}
}

func (s *Supervisor) undriven(run journal.Run) bool {
	return run.Parent == "" && s.store.CheckHere(run) == nil && (run.Status == event.Queued || s.Abandoned(run))
}

func (w *Worker) finish(j *job, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.active--
	j.taken = false
	close(j.finished)
	switch {
	case j.again:
		w.take(j)
	case err == nil, errors.Is(err, journal.ErrHeld), errors.Is(err, journal.ErrNotFound):
		delete(w.jobs, j.id)
	default:
		j.pause = min(max(2*j.pause, firstPause), longestPause)
		j.notBefore = time.Now().Add(j.pause)
	}
	w.dispatch()
}
