// Command starlark times Zio beside starlark-go on the same small programs, with
// both interpreters counting steps. `make bench` runs it.
//
// It measures the process's CPU time, garbage collection included, and lets the
// two take turns, so that a busy machine slows both alike.
package main

import (
	"embed"
	"flag"
	"fmt"
	"log"
	"runtime"
	"slices"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/halter-run/halter/loop/zio"
	"github.com/halter-run/halter/tools/bench/contestant"
)

//go:embed programs
var programs embed.FS

func main() {
	rounds := flag.Int("rounds", 15, "runs of each program in each language")
	flag.Parse()
	fmt.Println("| Program | Zio | starlark-go | Zio's speed |\n|---|--:|--:|--:|")
	for _, name := range []string{"calls", "loops", "maps", "strings", "sorting"} {
		var ours, theirs []time.Duration
		for range max(*rounds, 1) {
			got, ourTime := measure(runZio, name+".zio")
			want, theirTime := measure(runStarlark, name+".star")
			if got != want {
				log.Fatalf("%s: Zio computed %s and Starlark %s", name, got, want)
			}
			ours, theirs = append(ours, ourTime), append(theirs, theirTime)
		}
		a, b := medianMillis(ours), medianMillis(theirs)
		fmt.Printf("| %s | %.1f ms | %.1f ms | %.1f× |\n", name, a, b, b/a)
	}
}

// measure runs a program from its text to its result, in a new interpreter.
func measure(run func(file, text string) (string, error), file string) (string, time.Duration) {
	text, err := programs.ReadFile("programs/" + file)
	if err != nil {
		log.Fatal(err)
	}
	runtime.GC()
	start := contestant.CPUTime()
	result, err := run(file, string(text))
	if err != nil {
		log.Fatal(err)
	}
	return result, contestant.CPUTime() - start
}

func runZio(file, text string) (string, error) {
	in := zio.New(zio.Config{})
	result, err := in.Eval(zio.Source{File: file, Text: text + "result"})
	if err != nil {
		return "", err
	}
	return in.Print(result)
}

func runStarlark(file, text string) (string, error) {
	thread := new(starlark.Thread)
	thread.SetMaxExecutionSteps(zio.DefaultFuel)
	globals, err := starlark.ExecFileOptions(&syntax.FileOptions{Recursion: true}, thread, file, text, nil)
	if err != nil {
		return "", err
	}
	return globals["result"].String(), nil
}

func medianMillis(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}
