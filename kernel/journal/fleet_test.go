package journal

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal/pgtest"
)

func newFleet(t *testing.T) *fixture {
	if postgres == nil {
		t.Skip("only for PostgreSQL")
	}
	return newFixture(t)
}

// peer opens the same journal as another process would. On PostgreSQL that is another machine's.
func (f *fixture) peer() *fixture {
	peer := &fixture{t: f.t, dir: f.dir, url: f.url}
	if f.url != "" {
		peer.dir = f.t.TempDir()
	}
	var err error
	peer.Store, err = openEither(peer.dir, peer.url)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { require.NoError(f.t, peer.Close()) })
	return peer
}

func gated(kind event.GateKind, until time.Time) event.Event {
	return event.Event{Gated: &event.Gate{ID: event.NewID(), Kind: kind, Until: until}}
}

func TestOfProcessesThatRaceExactlyOneWins(t *testing.T) {
	f := newFixture(t)
	peers := []*fixture{f, f.peer(), f.peer(), f.peer()}
	race := func(what string, try func(i int, s *Store) bool) {
		var wins atomic.Int64
		var racing sync.WaitGroup
		for i, peer := range peers {
			racing.Go(func() {
				if try(i, peer.Store) {
					wins.Add(1)
				}
			})
		}
		racing.Wait()
		assert.EqualValues(t, 1, wins.Load(), what)
	}
	for round := range 10 {
		a, name := admission(), event.NewID()
		race("a thread", func(_ int, s *Store) bool { _, err := s.Admit(a); return err == nil })
		runs, err := f.Thread(a.Spec.Thread)
		require.NoError(t, err)
		race("a lease", func(_ int, s *Store) bool {
			_, err := s.Claim(runs[0].ID, "racer", time.Hour, nobodyIsDead)
			return err == nil
		})
		race("a grant", func(_ int, s *Store) bool { granted, _ := s.UseGrant(name, 1); return granted })

		leases := []*Lease{f.claimed(), f.claimed(), f.claimed(), f.claimed()}
		race("a cap", func(i int, s *Store) bool {
			exceeded, err := s.Charge(leases[i], event.NewID(), []contracts.Cap{{Counter: name, Amount: 1, Limit: 1, Window: time.Hour}})
			return exceeded == nil && err == nil
		})
		race("the day's last token", func(i int, s *Store) bool {
			var hold event.Amount
			err := s.HoldDaily(leases[i], func(_, held event.Amount) event.Amount {
				hold.Tokens = round + 1 - held.Tokens
				return hold
			})
			return hold.Tokens == 1 && err == nil
		})
		race("a message or the seal", func(i int, s *Store) bool {
			sealed := false
			if i == 0 {
				sealed, _ = s.Seal(leases[0], 0)
			}
			return sealed || i == 1 && s.AddInput(leases[0].Run, "Wait.") == nil
		})
		race("a decision about a loop", func(_ int, s *Store) bool {
			return s.DecideLoop(func(log [][]byte) (*LoopDecision, error) {
				if len(log) > round {
					return nil, ErrConflict
				}
				return &LoopDecision{Loop: "one", Body: []byte("{}")}, nil
			}) == nil
		})

		gate := gated(event.ApprovalGate, time.Time{})
		f.recorded(gate)
		race("a gate", func(i int, s *Store) bool {
			if i > 1 {
				return false
			}
			_, err := s.Answer(gate.Gated.ID, []Answer{Approved, Denied}[i], "")
			return err == nil
		})
	}
}

func TestALeaseThatIsNotNamedIsNotRenewed(t *testing.T) {
	f := newFixture(t)
	kept := f.claimed().Run
	f.claimed()
	held, err := f.Renew("first", time.Hour, []contracts.RunID{kept})
	require.NoError(t, err)
	assert.Equal(t, []contracts.RunID{kept}, held)
}

func TestAnyBytesMayBeSentOrLookedUp(t *testing.T) {
	f := newFixture(t)
	const odd = "a\x00b\xff\\x41"
	for _, words := range []string{odd, ""} {
		gate := gated(event.ApprovalGate, time.Time{})
		lease := f.recorded(gate)
		_, err := f.Answer(gate.Gated.ID, Denied, words)
		require.NoError(t, err)
		denied, err := f.Gate(gate.Gated.ID)
		require.NoError(t, err)
		assert.Equal(t, words, denied.Note)

		require.NoError(t, f.AddInput(lease.Run, words+"."))
		inputs, err := f.Inputs(f.threadOf(lease), 0)
		require.NoError(t, err)
		assert.Equal(t, words+".", inputs[0].Text)
	}
	_, err := f.Run(odd)
	assert.ErrorIs(t, err, ErrNotFound)
	assert.NoError(t, f.deleteThread(odd))
}

func TestTheLongestNamesFitAnIndex(t *testing.T) {
	f, a := newFixture(t), admission()
	for CheckName("a scope", a.Spec.Scope+"x") == nil {
		a.Spec.Scope, a.Key = a.Spec.Scope+event.NewID()[:1], a.Key+event.NewID()[:1]
	}
	_, err := f.Admit(a)
	assert.NoError(t, err)
}

func TestAQueuedRunIsLeftOnlyToAProcessThatMayClaimIt(t *testing.T) {
	f := newFleet(t)
	command, err := OpenFleet(Fleet{URL: f.url, StateDir: t.TempDir(), Courtesy: time.Hour})
	require.NoError(t, err)
	defer command.Close()
	left := func(id contracts.RunID, err error) bool {
		require.NoError(t, err)
		run, err := f.Run(id)
		require.NoError(t, err)
		dispatched := f.count("river_job WHERE state = 'available' AND args->>'run' = '"+string(id)+"'") > 0
		require.Equal(t, dispatched, !run.LeaseUntil.After(time.Now()))
		return !dispatched
	}
	assert.True(t, left(command.Admit(admission())))

	a, gate := admission(), gated(event.ApprovalGate, time.Time{})
	a.Spec.Workspace = &event.Workspace{Dir: t.TempDir()}
	pinned, err := command.Admit(a)
	require.NoError(t, err)
	lease, err := f.Claim(pinned, "first", time.Hour, nobodyIsDead)
	require.NoError(t, err)
	log := f.Log(lease)
	log.Append(gate)
	require.NoError(t, errors.Join(log.Commit(), f.Release(lease)))
	_, err = command.Answer(gate.Gated.ID, Approved, "")
	assert.False(t, left(pinned, err), "its files are on another machine")

	command.EndCourtesy()
	assert.False(t, left(command.Admit(admission())))
}

// cutter relays connections to PostgreSQL. When cut is set, it ends the next one
// to commit: before the server sees the commit, or before the client sees the answer.
type cutter struct {
	cut    atomic.Bool
	before bool
}

func (c *cutter) relay(client net.Conn, address string) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(context.Background(), "tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	go c.pass(server, client, c.before, "commit\x00")
	c.pass(client, server, !c.before, "COMMIT\x00")
}

func (c *cutter) pass(to io.WriteCloser, from io.Reader, cutting bool, mark string) {
	defer to.Close()
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if err != nil || cutting && bytes.Contains(buffer[:n], []byte(mark)) && c.cut.Swap(false) {
			return
		}
		_, _ = to.Write(buffer[:n])
	}
}

func TestACommitOfUnknownOutcomeHappensOnce(t *testing.T) {
	for _, c := range []*cutter{{before: true}, {before: false}} {
		f := newFleet(t)
		address, err := url.Parse(f.url)
		require.NoError(t, err)
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		require.NoError(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		go func(server string) {
			for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
				go c.relay(client, server)
			}
		}(address.Host)
		address.Host = listener.Addr().String()
		f.url = address.String()
		relayed, run := f.peer(), f.claimed().Run

		c.cut.Store(true)
		require.NoError(t, relayed.AddInput(run, "Once."))
		assert.False(t, c.cut.Load(), "the connection was cut")
		assert.Equal(t, 1, f.count("inputs"))
	}
}

func TestWritesAndReadsWaitOutACrashOfTheDatabase(t *testing.T) {
	f := newFleet(t)
	run := f.claimed().Run
	postgres.Crash()
	results := make(chan error, 2)
	go func() { results <- f.AddInput(run, "Meanwhile.") }()
	go func() { _, err := f.Run(run); results <- err }()
	require.NoError(t, postgres.Resume())
	require.NoError(t, errors.Join(<-results, <-results))
	inputs, err := collect(f.reads, column[string], `SELECT text FROM inputs`)
	require.NoError(t, err)
	assert.Equal(t, []string{"Meanwhile."}, inputs)
}

func TestAProcessThatFreezesWhileWritingLosesItsTurn(t *testing.T) {
	f := newFleet(t)
	peer, run := f.peer(), f.claimed().Run
	frozen, thaw, result := make(chan struct{}), make(chan struct{}), make(chan error)
	freeze := sync.OnceFunc(func() { close(frozen); <-thaw })
	go func() {
		result <- f.writer.do(synced, func(tx *statements) error {
			defer freeze()
			return tx.exec(`INSERT INTO inputs (thread, text) VALUES ('other', 'Frozen.')`)
		})
	}()
	<-frozen
	require.NoError(t, peer.AddInput(run, "Not held up for ever."))
	close(thaw)
	require.NoError(t, <-result)
	assert.Equal(t, 2, f.count("inputs"))
}

func TestAnotherProcessesChangesWakeWatchers(t *testing.T) {
	f := newFleet(t)
	peer, lease := f.peer(), f.claimed()
	committed, cancelled, released := make(chan struct{}, 1), make(chan struct{}, 1), make(chan struct{}, 1)
	defer peer.Watch(lease.Run, committed)()
	<-committed // it has begun to listen, and may have missed something before
	defer peer.Watch(Cancellations, cancelled)()
	defer peer.Watch(StatusOf(lease.Run), released)()
	log := f.Log(lease)
	log.Append(told("news"))
	require.NoError(t, errors.Join(log.Commit(), f.RequestCancel(lease.Run)))
	<-committed
	<-cancelled
	assert.Empty(t, released, "a commit is no change of status")
	require.NoError(t, f.Release(lease))
	<-released
}

func TestRunsAreDispatchedWhenAdmittedApprovedOrDue(t *testing.T) {
	f := newFleet(t)
	peer, delivered := f.peer(), make(chan contracts.RunID, 8)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	go func() {
		defer close(delivered)
		assert.NoError(t, peer.Receive(ctx, 1, func(_ context.Context, id contracts.RunID) { delivered <- id }))
	}()

	approval := gated(event.ApprovalGate, time.Time{})
	lease := f.recorded(approval)
	assert.Equal(t, lease.Run, <-delivered)
	require.NoError(t, f.Release(lease))
	assert.Equal(t, 1, f.count("river_job"), "a run that waits has no job")
	_, err := f.Answer(approval.Gated.ID, Approved, "")
	require.NoError(t, err)
	assert.Equal(t, lease.Run, <-delivered)

	f.recorded(gated(event.TimeGate, time.Now().Add(time.Hour)))
	assert.Equal(t, 1, f.count("river_job WHERE scheduled_at > now() + interval '59 minutes'"))
	stop()
	for id := range delivered {
		assert.NotEqual(t, lease.Run, id)
	}
}

func TestAStageTiesItsRunAndThreadToOneMachine(t *testing.T) {
	f := newFleet(t)
	peer, a := f.peer(), admission()
	a.Spec.Workspace = &event.Workspace{Dir: t.TempDir()}
	for range 2 {
		id, err := peer.Admit(a)
		require.NoError(t, err)
		if a.After != "" {
			_, err = peer.Claim(id, "peer", time.Hour, everybodyIsDead)
			require.ErrorContains(t, err, f.Machine())
			assert.Equal(t, 1, f.count("river_job WHERE queue = '"+f.Machine()+"'"))
		}
		lease, err := f.Claim(id, "first", time.Hour, nobodyIsDead)
		require.NoError(t, err)
		_, err = peer.Claim(id, "peer", time.Hour, everybodyIsDead)
		require.ErrorIs(t, err, ErrHeld)

		ended := &event.Ended{Status: event.Completed}
		ended.Fate = event.Staged
		log := f.Log(lease)
		log.Append(event.Event{Ended: ended})
		require.NoError(t, log.Commit())
		a.After = id
	}
	assert.ErrorContains(t, peer.deleteThread(a.Spec.Thread), f.Machine())
}

func TestAMachineWithoutTheWorkspaceCannotClaim(t *testing.T) {
	f, a := newFleet(t), admission()
	a.Spec.Workspace = &event.Workspace{Dir: t.TempDir() + "/missing"}
	id, err := f.Admit(a)
	require.NoError(t, err)
	_, err = f.Claim(id, "first", time.Hour, nobodyIsDead)
	assert.ErrorContains(t, err, "needs a machine that has its workspace")
}

func TestNoErrorShowsThePassword(t *testing.T) {
	f := newFleet(t)
	for _, url := range []string{f.url + "&connect_timeout=soon", f.url + "&dbname=missing", "postgres://a:" + pgtest.Password + "%@127.0.0.1:x/"} {
		_, err := OpenFleet(Fleet{URL: url, StateDir: f.dir})
		require.Error(t, err)
		assert.NotContains(t, err.Error(), pgtest.Password)
	}
}

func TestARunThatParksWhileItIsCancelledIsDispatchedAgain(t *testing.T) {
	f := newFleet(t)
	lease := f.recorded(gated(event.ApprovalGate, time.Time{}))
	require.NoError(t, f.peer().RequestCancel(lease.Run))
	require.NoError(t, f.Release(lease))

	status, err := f.Status(lease.Run)
	require.NoError(t, err)
	assert.Equal(t, event.Queued, status)
	assert.Equal(t, 2, f.count("river_job"), "one for its admission, and one to end it")
}

func TestAMachineNameThatCannotNameAQueueIsRefused(t *testing.T) {
	for name, usable := range map[string]bool{
		"web-1": true, "web_1": true, "Web1": false, "web.internal": false, "web--1": false, "default": false, strings.Repeat("a", 65): false,
	} {
		dir := t.TempDir()
		require.NoError(t, os.Symlink(name, dir+"/machine"))
		_, err := machineName(dir)
		assert.Equal(t, usable, err == nil, name)
	}
}
