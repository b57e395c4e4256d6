// Package contestant is the side of the benchmark that runs in a contestant's
// process: the work, and the exchange of one JSON line a job with the harness.
package contestant

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"runtime/pprof"
	"sync"
	"syscall"
	"time"
)

// Setup is the first line that a contestant reads.
type Setup struct {
	URL      string // the provider's base address
	Dir      string // for its state
	Turns    int    // tool calls in a run
	Mutating bool   // the tool is declared to change things

	Synced bool // DBOS syncs its commits

	Window int  // Halter compacts to fit so many tokens
	Die    bool // Halter is killed in its last tool call
	Resume bool // Halter finishes the run that it finds in Dir
}

// Job asks for so many runs at once.
type Job struct {
	Runs int
	// Profile, if set, is a file for a CPU profile of this job and all later ones.
	Profile string
}

// Outcome is what a job took.
type Outcome struct {
	Wall, CPU time.Duration
	ToolCalls int
}

// Agent makes one run, and returns its answer. It is called concurrently.
type Agent func(context.Context) (string, error)

// Main opens an agent and serves jobs until its input ends.
func Main(open func(Setup) (Agent, error)) {
	log.SetFlags(0)
	if err := serve(open); err != nil {
		log.Fatal(err)
	}
}

func serve(open func(Setup) (Agent, error)) error {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	var setup Setup
	if err := in.Decode(&setup); err != nil {
		return err
	}
	agent, err := open(setup)
	if err != nil {
		return err
	}
	defer pprof.StopCPUProfile()
	for {
		var job Job
		if err := in.Decode(&job); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		outcome, err := job.do(agent)
		if err != nil {
			return err
		}
		if err := out.Encode(outcome); err != nil {
			return err
		}
	}
}

func (job Job) do(agent Agent) (Outcome, error) {
	if job.Profile != "" {
		file, err := os.Create(job.Profile)
		if err != nil {
			return Outcome{}, err
		}
		if err := pprof.StartCPUProfile(file); err != nil {
			return Outcome{}, err
		}
	}
	failures := make([]error, job.Runs)
	var runs sync.WaitGroup
	cpu, start := CPUTime(), time.Now()
	for i := range job.Runs {
		runs.Go(func() {
			answer, err := agent(context.Background())
			if err == nil && answer != Answer {
				err = fmt.Errorf("a run answered %q, not %q", answer, Answer)
			}
			failures[i] = err
		})
	}
	runs.Wait()
	return Outcome{time.Since(start), CPUTime() - cpu, int(toolCalls.Swap(0))}, errors.Join(failures...)
}

// CPUTime returns what this process has used so far.
func CPUTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		log.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
