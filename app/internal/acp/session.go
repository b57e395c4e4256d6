package acp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/contracts"
)

// session is a thread that the client has open.
type session struct {
	id    sdk.SessionId
	dir   string
	agent *agent
	// life ends with errSuspended to leave a run under way resumable, and with any other cause to cancel it.
	life context.Context
	end  context.CancelCauseFunc

	// turn is held while the rest is in use.
	turn sync.Mutex
	host Host
	// relay is that of the thread's last run, if it has one.
	relay *relay
}

var errSuspended = errors.New("the session was suspended; loading it goes on")

func (s *session) suspend() error {
	s.end(errSuspended)
	s.turn.Lock()
	defer s.turn.Unlock()
	return s.host.Close()
}

// send drops the update if the client has gone, which Serve notices.
func (s *session) send(update sdk.SessionUpdate) {
	_ = s.agent.client.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: s.id, Update: update})
}

// load reads the thread, and with replay sends all that happened in it.
func (s *session) load(replay bool) error {
	runs, err := s.host.Current().Thread(string(s.id))
	if err != nil {
		return err
	}
	if len(runs) == 0 {
		return fmt.Errorf("thread %q: %w", s.id, halter.ErrNotFound)
	}
	if last := runs[len(runs)-1]; !last.Status.Final() && last.Dir != s.dir {
		return invalidf("run %s of this thread is unfinished in another folder, %q: load it there, or cancel it", last.ID, last.Dir)
	}
	send := s.send
	if !replay {
		runs, send = runs[len(runs)-1:], func(sdk.SessionUpdate) {}
	}
	for _, run := range runs {
		s.relay = s.newRelay(run.ID)
		if err := s.relay.catchUp(send, true); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) prompt(ctx context.Context, prompt []sdk.ContentBlock) (sdk.StopReason, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(s.life, stop)()
	s.turn.Lock()
	defer s.turn.Unlock()
	if ctx.Err() != nil {
		return sdk.StopReasonCancelled, nil
	}
	request, err := s.request(prompt)
	if err == nil {
		err = s.begin(request)
	}
	if err != nil {
		return "", err
	}
	run, err := s.watch(ctx)
	for err == nil && run.Status == halter.Waiting && slices.ContainsFunc(run.Gates, isApproval) {
		if err = s.settle(ctx, run); err == nil {
			run, err = s.watch(ctx)
		}
	}
	switch {
	case errors.Is(context.Cause(s.life), errSuspended):
		return "", errSuspended
	case ctx.Err() != nil, errors.Is(err, context.Canceled):
		if run, err = s.host.Current().Cancel(context.Background(), s.relay.run); err == nil {
			err = s.relay.catchUp(s.send, false)
			s.report(run)
		}
		return sdk.StopReasonCancelled, err
	case err != nil:
		return "", err
	}
	s.report(run)
	return stopReason(run)
}

// begin starts a run. If the thread's last one waits for approval or was interrupted, that goes on
// with the message. One that is out of budget, or cannot take the attachments, gives way.
func (s *session) begin(request halter.Request) error {
	rt := s.host.Current()
	if s.relay != nil {
		last, err := rt.Get(s.relay.run)
		switch {
		case err != nil, last.Status.Final(), last.Status == halter.Running && !last.Interrupted: // Start says what is in the way
		case len(request.Attachments) == 0 && (len(last.Gates) == 0 || isApproval(last.Gates[0])):
			if err := rt.Steer(last.ID, request.Task); err != nil {
				return err
			}
			return s.resume()
		default:
			if _, err := rt.Cancel(context.Background(), last.ID); err != nil {
				return err
			}
		}
		_ = s.relay.catchUp(s.send, false) // a damaged run need not block the next
	}
	run, err := rt.Start(request)
	if err == nil {
		s.relay = s.newRelay(run.ID)
	}
	return err
}

// resume is content if another process is driving the run.
func (s *session) resume() error {
	if err := s.host.Current().Resume(s.relay.run, halter.Limits{}); !errors.Is(err, halter.ErrConflict) {
		return err
	}
	return nil
}

// watch relays events until the run ends or waits.
func (s *session) watch(ctx context.Context) (halter.Run, error) {
	rt := s.host.Current()
	following, stop := context.WithCancel(ctx)
	defer stop()
	var follower sync.WaitGroup
	follower.Go(func() {
		for e, err := range rt.Events(following, s.relay.run, s.relay.cursor) {
			if err == nil {
				s.relay.add(s.send, e, false)
			}
		}
	})
	run, err := rt.Wait(ctx, s.relay.run)
	// The follower ends by itself, unless the run was left unfinished or has gone on elsewhere.
	defer time.AfterFunc(time.Second, stop).Stop()
	follower.Wait()
	if err == nil {
		err = s.relay.catchUp(s.send, false)
	}
	return run, err
}

// report tells the person what the transcript does not: a loop's result, a wait, and changes held back.
func (s *session) report(run halter.Run) {
	say := func(format string, args ...any) {
		s.send(sdk.UpdateAgentMessageText(fmt.Sprintf("\n\n"+format, args...)))
	}
	if len(run.Result) > 0 {
		say("Result: %s", run.Result)
	}
	for _, gate := range run.Gates {
		say("Waiting: %s. Another message starts a new run in this thread.", gate.Reason)
	}
	if run.Stage == "staged" && len(run.Changes) > 0 {
		say("The changes are staged, and your files are untouched. The next message goes on with them; "+
			"or use `halter diff %s`, then `halter apply %[1]s` or `halter discard %[1]s`.", run.ID)
	}
}

func stopReason(run halter.Run) (sdk.StopReason, error) {
	switch {
	case run.Status == halter.Cancelled:
		return sdk.StopReasonCancelled, nil
	case run.Error != nil && run.Error.Kind == contracts.MaxTurns:
		return sdk.StopReasonMaxTurnRequests, nil
	case run.Error != nil:
		return "", fmt.Errorf("run %s failed (%s): %w", run.ID, run.Error.Kind, run.Error)
	case len(run.Gates) > 0 && run.Gates[0].Until.IsZero():
		return sdk.StopReasonMaxTokens, nil
	}
	return sdk.StopReasonEndTurn, nil
}
