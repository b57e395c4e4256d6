package turnrunner

import (
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/turn"
)

// stepGrace is how long a stopped run waits for a tool that ignores its context.
const stepGrace = 30 * time.Second

// settling stands for the loop while the host closes the calls that an older loop left open.
const settling event.Digest = "settling"

func digest(driver contracts.Driver) event.Digest { return event.DigestOf([]byte(driver.Describe())) }

// begin readies the run for its loop. One that is not the loop that the journal
// knows starts afresh, which it can do only on a transcript with no open calls.
func begin(run *turn.Run, driver contracts.Driver, host contracts.Host) error {
	loop := digest(driver)
	if open := run.OpenCalls(); loop != run.Loop() && len(open) > 0 {
		run.Begin(settling)
		var batch contracts.Batch
		for _, call := range open {
			batch.Calls = append(batch.Calls, call.Ref)
		}
		if _, err := host.Invoke(batch); err != nil {
			return err
		}
	}
	run.Begin(loop)
	return nil
}

// play drives a loop, and claims a completion that it returns without having
// claimed it. That is then the loop's only attempt.
func play(driver contracts.Driver, host contracts.Host, accepted func() bool) contracts.Exit {
	exit := driver.Drive(host)
	for exit.Kind == contracts.ExitCompleted && !accepted() {
		verdict, err := host.ClaimExit(exit)
		switch {
		case err != nil:
		case verdict.Rejection == nil:
			return exit
		case verdict.Rejection.Kind == contracts.InputPending:
			// A message that came too late joins the thread, and does not cost the run its work.
			_, err = host.DrainInput()
		default:
			return contracts.Exit{Kind: contracts.ExitFailed, Failure: verdict.Rejection, Result: exit.Result}
		}
		if err != nil {
			return contracts.ExitFor(err)
		}
	}
	return exit
}

// contain gives a loop a goroutine of its own, so that one that panics or never
// returns costs only its run. When the kernel has stopped the run, the exit is
// empty: the kernel knows why.
func contain(run *turn.Run, loop func() contracts.Exit) contracts.Exit {
	exits := make(chan contracts.Exit, 1)
	go func() {
		exit := contracts.ExitFor(contracts.Failf(contracts.LoopError, "the loop stopped without an exit"))
		defer func() {
			if cause := recover(); cause != nil {
				exit = contracts.ExitFor(contracts.Failf(contracts.LoopError, "the loop panicked: %v", cause))
			}
			exits <- exit
		}()
		exit = loop()
	}()
	var exit contracts.Exit
	select {
	case exit = <-exits:
	case <-run.Context().Done():
	}

	// No work may go on after the run is said to have stopped.
	idle := make(chan struct{})
	go func() {
		run.AwaitStep()
		close(idle)
	}()
	select {
	case <-idle:
	case <-time.After(stepGrace):
	}
	return exit
}
