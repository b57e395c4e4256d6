package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

var (
	errInterrupted = errors.New("interrupted")
	errTerminated  = errors.New("terminated")
)

// catchSignals returns a context that ends when the user asks the process to stop.
// Call it before starting a run. A second Ctrl-C exits at once.
func catchSignals() context.Context {
	// Unlike an ignored signal, a caught one is not inherited by the programs that a run starts.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	caught := make(chan os.Signal, 2)
	signal.Notify(caught, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(caught, syscall.SIGHUP)
	}
	ctx, stop := context.WithCancelCause(context.Background())
	go func() {
		// One key press can arrive twice: from the terminal, and from a wrapper that passes it on.
		const echo = 200 * time.Millisecond
		var first time.Time
		for s := range caught {
			switch {
			case s != os.Interrupt:
				stop(errTerminated)
			case first.IsZero():
				first = time.Now()
				stop(errInterrupted)
			case time.Since(first) > echo:
				os.Exit(int(exitCancelled))
			}
		}
	}()
	return ctx
}
