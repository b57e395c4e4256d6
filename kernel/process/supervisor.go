// Package process decides which worker drives a run. It claims leases, keeps
// them alive, passes on cancellations and takes over from workers that died.
// What a run does is up to the Executor that is registered with it.
package process

import (
	"context"
	"sync"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

// Lease is the right to write to a run.
type Lease = journal.Lease

// Executor carries a claimed run to its end or its next pause. The cause of a
// cancelled ctx is contracts.Cancelled or contracts.Suspended. It returns
// contracts.Parked for a run that waits; any error leaves the run to be resumed.
type Executor interface {
	Execute(ctx context.Context, lease *Lease) error
}

// ErrClosed is returned once the supervisor has begun to shut down.
var ErrClosed = journal.ErrClosed

// Supervisor is one worker.
type Supervisor struct {
	store    *journal.Store
	timing   Timing
	presence *presence
	executor Executor
	// watchPoll is how often Watch looks for a change that it was not told of.
	watchPoll time.Duration

	ctx     context.Context // ends, with contracts.Suspended, when the supervisor closes
	suspend context.CancelCauseFunc
	working sync.WaitGroup
	upkeep  sync.WaitGroup
	quit    chan struct{}

	mu     sync.Mutex
	held   map[*Lease]context.CancelCauseFunc
	drives map[contracts.RunID]*drive
}

// New returns a supervisor that announces itself in dir to the other workers of this machine.
func New(store *journal.Store, dir string, timing Timing) (*Supervisor, error) {
	timing, err := timing.withDefaults()
	if err != nil {
		return nil, err
	}
	s := &Supervisor{
		store: store, timing: timing, presence: newPresence(dir, store.Machine()), quit: make(chan struct{}), watchPoll: store.PollInterval(),
		held: map[*Lease]context.CancelCauseFunc{}, drives: map[contracts.RunID]*drive{},
	}
	s.ctx, s.suspend = context.WithCancelCause(context.Background())
	s.upkeep.Go(s.heartbeat)
	s.upkeep.Go(s.watchCancellations)
	return s, nil
}

// Register sets the executor. It must be called before the first Start.
func (s *Supervisor) Register(executor Executor) { s.executor = executor }

// Close suspends the runs that this worker drives, and waits until they have let go.
func (s *Supervisor) Close() error {
	s.mu.Lock()
	s.suspend(contracts.Suspended)
	s.mu.Unlock()
	s.working.Wait()
	close(s.quit)
	s.upkeep.Wait()
	return s.presence.withdraw()
}

// Hold claims a run and calls work with its lease. It returns journal.ErrHeld
// if a live worker has it.
func (s *Supervisor) Hold(ctx context.Context, id contracts.RunID, work func(context.Context, *Lease) error) error {
	lease, err := s.claim(id)
	if err != nil {
		return err
	}
	return s.use(ctx, lease, work)
}

// claim must be followed by use, if it succeeds.
func (s *Supervisor) claim(id contracts.RunID) (lease *Lease, err error) {
	s.mu.Lock()
	if s.ctx.Err() != nil {
		s.mu.Unlock()
		return nil, ErrClosed
	}
	s.working.Add(1)
	s.mu.Unlock()

	if err = s.presence.announce(); err == nil {
		lease, err = s.store.Claim(id, s.presence.worker, s.timing.Lease, s.presence.dead)
	}
	if err != nil {
		s.working.Done()
	}
	return lease, err
}

func (s *Supervisor) use(ctx context.Context, lease *Lease, work func(context.Context, *Lease) error) error {
	defer s.working.Done()
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(contracts.Suspended)
	if lease.Cancelling && !lease.Status.Final() {
		interrupt(contracts.Cancelled)
	}
	s.mu.Lock()
	s.held[lease] = interrupt
	s.mu.Unlock()

	err := work(ctx, lease)

	s.mu.Lock()
	delete(s.held, lease)
	s.mu.Unlock()
	if released := s.store.Release(lease); err == nil {
		err = released
	}
	return err
}

// Abandoned reports whether a run is marked as running though no worker drives it.
func (s *Supervisor) Abandoned(run journal.Run) bool {
	return run.Status == event.Running && (run.LeaseUntil.Before(time.Now()) || s.presence.dead(run.Owner))
}
