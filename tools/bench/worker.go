package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/halter-run/halter/tools/bench/contestant"
	"github.com/halter-run/halter/tools/bench/provider"
)

const halterProgram = "embedded"

// worker is a library's contestant: a process that lasts for a case and times its own jobs.
type worker struct {
	lane
	script  provider.Script
	process *exec.Cmd
	in      io.WriteCloser
	out     *json.Decoder
	profile string // to ask for with the first timed job
}

func inWorker(program string, setup contestant.Setup) func(context.Context, lane) (player, error) {
	return func(ctx context.Context, l lane) (player, error) { return startWorker(ctx, l, program, setup) }
}

func startWorker(ctx context.Context, l lane, program string, setup contestant.Setup) (*worker, error) {
	w := &worker{lane: l, process: exec.CommandContext(ctx, filepath.Join(l.programs, program))}
	w.script = l.script(contestant.ToolName, `{"number":%d}`)
	if program == halterProgram && l.profiles != "" {
		w.profile = filepath.Join(l.profiles, filepath.Base(l.dir)+".prof")
	}
	// No setting, key or proxy of the user's reaches a contestant.
	w.process.Env, w.process.Stderr = []string{}, os.Stderr
	in, errIn := w.process.StdinPipe()
	out, errOut := w.process.StdoutPipe()
	if err := errors.Join(errIn, errOut, w.process.Start()); err != nil {
		return nil, err
	}
	w.in, w.out = in, json.NewDecoder(out)
	setup.URL, setup.Dir, setup.Turns, setup.Mutating, setup.Window = l.provider.URL, l.dir, l.turns, l.mutating, l.window
	return w, json.NewEncoder(in).Encode(setup)
}

// script sets the work, with a tool whose arguments are a format for the record's number.
func (w work) script(tool, arguments string) provider.Script {
	return provider.Script{
		Runs: w.runs, Last: w.turns, Turns: w.turns, Compacts: w.window > 0,
		Tool: tool, Arguments: func(record int) string { return fmt.Sprintf(arguments, record) },
	}
}

func (w *worker) play(_ context.Context, strict bool) (sample, error) {
	job, script := contestant.Job{Runs: w.runs}, w.script
	if script.Strict = strict; !strict {
		job.Profile, w.profile = w.profile, ""
	}
	var outcome contestant.Outcome
	err := w.provider.Play(script, func() error {
		if err := errors.Join(json.NewEncoder(w.in).Encode(job), w.out.Decode(&outcome)); err != nil {
			return fmt.Errorf("its process ended: %w", err)
		}
		return nil
	})
	// Each request but a run's very first follows one call of the tool.
	want := script.Runs * (script.Last - max(script.First, 1) + 1)
	if err == nil && outcome.ToolCalls != want {
		err = fmt.Errorf("its tool was called %d times, not %d", outcome.ToolCalls, want)
	}
	return sample{outcome.Wall, outcome.CPU, want}, err
}

func (w *worker) close() error { return errors.Join(w.in.Close(), w.process.Wait()) }
