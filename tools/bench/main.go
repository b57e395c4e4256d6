// Command bench runs Halter beside its peers on equal work, and prints medians
// and ratios. `make bench` builds the contestants and runs it; docs/performance.md
// has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/halter-run/halter/tools/bench/provider"
)

// arena is what all races share.
type arena struct {
	provider *provider.Server
	programs string // the folder of the built contestants
	halter   string
	codex    string // the folder that npm installed Codex in
	scratch  string
	profiles string
	rounds   int
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run() error {
	var a arena
	caseNames, contestantNames := names()
	wantedCases, wantedContestants := caseNames, contestantNames
	flag.Func("cases", "run only these of "+strings.Join(caseNames, ","), choose(&wantedCases))
	flag.Func("contestants", "run only these of "+strings.Join(contestantNames, ","), choose(&wantedContestants))
	flag.IntVar(&a.rounds, "rounds", 0, "timed rounds of each case (default: the case's own number)")
	flag.StringVar(&a.profiles, "cpuprofile", "", "a `folder` for CPU profiles of Halter's Go API, one a process")
	flag.StringVar(&a.programs, "programs", "bin/bench", "the `folder` of the built contestants")
	flag.StringVar(&a.halter, "halter", "bin/halter", "the halter `command`")
	flag.StringVar(&a.codex, "codex", "bin/codex-*", "the `folder` that npm installed Codex in")
	dir := flag.String("dir", "/var/tmp", "a `folder` on a disk, for the journals; Codex refuses /tmp")
	flag.Parse()
	if flag.NArg() > 0 || a.rounds < 0 {
		return errors.New("it takes only flags, and no negative -rounds; see -help")
	}

	if err := a.prepare(*dir); err != nil {
		return err
	}
	defer os.RemoveAll(a.scratch)
	a.provider = provider.Start()
	defer a.provider.Close()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	fmt.Printf("%s, %s/%s, %d cores, load %s\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), load())
	all := results{}
	for _, c := range cases {
		c.entrants = slices.DeleteFunc(slices.Clone(c.entrants), func(e entrant) bool { return !slices.Contains(wantedContestants, e.name) })
		if !slices.Contains(wantedCases, c.name) || len(c.entrants) == 0 {
			continue
		}
		scores, err := a.race(ctx, c)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		all[c.name] = scores
		printCase(os.Stdout, c, scores)
	}
	if len(all) == 0 {
		return errors.New("none of those contestants enters those cases")
	}
	printTargets(os.Stdout, all)
	return nil
}

// prepare makes the folders, and the paths absolute, since contestants start elsewhere.
func (a *arena) prepare(dir string) (err error) {
	if a.profiles != "" {
		if err := os.MkdirAll(a.profiles, 0o755); err != nil {
			return err
		}
	}
	for _, path := range []*string{&a.programs, &a.halter, &a.codex, &a.profiles, &dir} {
		if *path != "" {
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	const tmpfs = 0x01021994
	var volume syscall.Statfs_t
	if syscall.Statfs(dir, &volume) == nil && volume.Type == tmpfs {
		return fmt.Errorf("%s is in memory, where a sync is free; name a folder on a disk with -dir", dir)
	}
	a.scratch, err = os.MkdirTemp(dir, "halter-bench-")
	return err
}

func names() (ofCases, ofContestants []string) {
	seen := map[string]bool{}
	for _, c := range cases {
		ofCases = append(ofCases, c.name)
		for _, e := range c.entrants {
			seen[e.name] = true
		}
	}
	return ofCases, slices.Sorted(maps.Keys(seen))
}

// choose returns a flag's parser, which narrows a list of names.
func choose(list *[]string) func(string) error {
	known := *list
	return func(value string) error {
		*list = strings.Split(value, ",")
		for _, name := range *list {
			if !slices.Contains(known, name) {
				return fmt.Errorf("%q is not one of %s", name, strings.Join(known, ","))
			}
		}
		return nil
	}
}

func load() string {
	text, err := os.ReadFile("/proc/loadavg")
	if err != nil {
		return "unknown"
	}
	lastMinute, _, _ := strings.Cut(string(text), " ")
	return lastMinute
}
