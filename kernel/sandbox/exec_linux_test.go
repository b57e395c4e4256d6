package sandbox

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
)

func TestCommandsReportTheirOutputAndStatus(t *testing.T) {
	everyTier(t, func(f *fixture) {
		box := f.open()
		assert.Empty(f, box.Tier())
		assert.Equal(f, Result{Output: "a\nb\nc\n", ExitCode: 3}, f.exec(box, "echo a; echo b >/dev/stderr; echo c; exit 3"))
		assert.Equal(f, f.Isolation, box.Tier())
		assert.Equal(f, 128+9, f.exec(box, "kill -9 $$").ExitCode)

		input := strings.Repeat("x", 200_000)
		result, err := box.Exec(f.Context(), Command{
			Argv: []string{"sh", "-c", `cat; printf %s "$0$HOME" >&2`, "\xff"}, Stdin: []byte(input), Env: []string{"HOME=mine"}, SplitStderr: true,
		})
		require.NoError(f, err)
		assert.Equal(f, Result{Output: input, Stderr: "\xffmine"}, result)
	})
}

func TestACommandThatCannotStartIsRefused(t *testing.T) {
	f := newFixture(t, None)
	box := f.open()
	for want, command := range map[string]Command{
		"no-such-program": {Argv: []string{"no-such-program"}},
		"128 KiB":         {Script: strings.Repeat("#", maxScript+1)},
		"did not start":   {Script: "echo \x00"},
	} {
		_, err := box.Exec(t.Context(), command)
		require.ErrorAs(t, err, new(*contracts.Failure))
		assert.ErrorContains(t, err, want)
	}
	f.passes(box, strings.Repeat("#", maxScript-10))
}

func TestNothingWaitsForAKeyboard(t *testing.T) {
	everyTier(t, func(f *fixture) {
		f.needs("git")
		box := f.open()
		f.fails(box, "read -r line")
		f.fails(box, "true </dev/tty")
		assert.Contains(f, f.fails(box, "git init -q && git commit --allow-empty"), "empty commit message")
		f.passes(box, "git commit -q --allow-empty -m first; git --paginate log; test ! -t 1")
	})
}

// sleeper returns a command that lingers under a name of its own, and a count of the processes by that name.
func sleeper() (command string, count func() int) {
	name := "sleeper-" + rand.Text()
	return "bash -c 'exec -a " + name + " sleep 60'", func() (count int) {
		paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, path := range paths {
			if strings.HasPrefix(readSetting(path), name) {
				count++
			}
		}
		return count
	}
}

func awaitCount(t *testing.T, count func() int, want int) {
	t.Helper()
	require.Eventually(t, func() bool { return count() == want }, 20*time.Second, time.Millisecond)
}

func TestBackgroundProcessesDelayNothingAndEndWithTheJail(t *testing.T) {
	everyTier(t, func(f *fixture) {
		box := f.open()
		sleep, count := sleeper()
		assert.Equal(f, "started\n", f.passes(box, sleep+" & (setsid "+sleep+" &); echo started | tee kept"))
		awaitCount(f.T, count, 2)
		require.NoError(f, box.Quiesce())
		assert.Zero(f, count())
		assert.Equal(f, "started\n", f.passes(box, sleep+" & cat kept"))
		require.NoError(f, box.Close())
		assert.Zero(f, count())
		_, err := box.Exec(f.Context(), Command{Script: "true"})
		assert.ErrorContains(f, err, "closed")
	})
}

func TestABackgroundProcessMayGoOnPrinting(t *testing.T) {
	f := newFixture(t, None)
	box := f.open()
	f.passes(box, "mkfifo go done; (read -r <go; seq 100000; echo $? >done) &")
	assert.Equal(t, "0\n", f.passes(box, "echo >go; cat done"))
}

func TestATimeoutReturnsThePartialOutput(t *testing.T) {
	everyTier(t, func(f *fixture) {
		f.Limits.Timeout = 500 * time.Millisecond
		sleep, count := sleeper()
		result := f.exec(f.open(), "echo so far; setsid -w "+sleep+" & timeout 60 "+sleep+"; echo too far")
		assert.Equal(f, Result{Output: "so far\n", ExitCode: 137, TimedOut: true}, result)
		awaitCount(f.T, count, 0)
	})
}

func TestCancellingKillsOnlyThatCommand(t *testing.T) {
	everyTier(t, func(f *fixture) {
		box := f.open()
		bystander, bystanders := sleeper()
		f.passes(box, bystander+" &")
		awaitCount(f.T, bystanders, 1)
		sleep, count := sleeper()
		ctx, cancel := context.WithCancel(f.Context())
		ended := make(chan error)
		go func() {
			_, err := box.Exec(ctx, Command{Script: sleep})
			ended <- err
		}()
		awaitCount(f.T, count, 1)
		cancel()
		require.ErrorIs(f, <-ended, context.Canceled)
		assert.Zero(f, count())
		assert.Equal(f, 1, bystanders())
	})
}

// playHost is a host that starts background processes and waits to be killed.
func playHost() {
	box := New(configIn(os.Args[1], Isolation(os.Args[2])))
	result, err := box.Exec(context.Background(), Command{Script: os.Args[3], Timeout: time.Minute})
	fmt.Println(result, err)
	os.Exit(1)
}

func TestNothingSurvivesAKilledHost(t *testing.T) {
	everyTier(t, func(f *fixture) {
		f.write("file", "as it was")
		const listing = "find . -printf '%p %m %s %T@\n' | sort"
		before := f.onHost(listing)
		sleep, count := sleeper()
		host := exec.Command("/proc/self/exe", f.root, string(f.Isolation), "echo staged >file; (setsid "+sleep+" &); "+sleep)
		host.Env, host.Stdout = []string{roleVariable + "=host"}, os.Stderr
		require.NoError(f, host.Start())
		awaitCount(f.T, count, 2)
		require.NoError(f, host.Process.Kill())

		assert.Equal(f, "staged\n", f.passes(f.open(), "cat file"))
		assert.Zero(f, count())
		assert.Equal(f, before, f.onHost(listing))
		require.Error(f, host.Wait())
	})
}

func TestASecondJailWaitsForTheFirst(t *testing.T) {
	f := newFixture(t, None)
	first, second := f.open(), f.open()
	f.passes(first, "true")
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	_, err := second.Exec(ctx, Command{Script: "true"})
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.NoError(t, first.Close())
	f.passes(second, "true")
}

func TestCommandsAndFileToolsRunSideBySide(t *testing.T) {
	everyTier(t, func(f *fixture) {
		box := f.open()
		var all sync.WaitGroup
		for i := range 20 {
			all.Go(func() {
				name := fmt.Sprint("file", i)
				assert.NoError(f, box.WithFiles(f.Context(), func(root *os.Root) error { return root.WriteFile(name, []byte(name), 0o600) }))
				result, err := box.Exec(f.Context(), Command{Script: "echo >>" + name + "; cat " + name})
				assert.NoError(f, err)
				assert.Equal(f, name+"\n", result.Output)
			})
		}
		all.Wait()
		assert.Empty(f, f.onHost("ls -A"))
	})
}

func TestALongLivedProcessTalksOverPipes(t *testing.T) {
	everyTier(t, func(f *fixture) {
		box := f.open()
		server, err := box.Start(f.Context(), Command{Script: `while read -r line; do echo "got $line"; done; echo bye >&2; exit 4`})
		require.NoError(f, err)
		defer server.Close()
		_, err = io.WriteString(server.Stdin, "ping\n")
		require.NoError(f, err)
		line, err := bufio.NewReader(server.Stdout).ReadString('\n')
		require.NoError(f, err)
		assert.Equal(f, "got ping\n", line)
		require.NoError(f, server.Stdin.Close())
		result, err := server.Wait()
		require.NoError(f, err)
		assert.Equal(f, Result{Stderr: "bye\n", ExitCode: 4}, result)
	})
}

func TestLongOutputKeepsBothEnds(t *testing.T) {
	f := newFixture(t, None)
	output := f.passes(f.open(), "echo first; head -c 20000000 /dev/zero; echo last")
	assert.True(t, strings.HasPrefix(output, "first\n") && strings.HasSuffix(output, "last\n"))
	assert.Less(t, len(output), 2*keptAtEachEnd+100)
	assert.True(t, strings.Contains(output, fmt.Sprintf("[%d bytes of output dropped]", 20_000_011-2*keptAtEachEnd)))
}

func TestAScratchCommandWritesOnlyItsFolder(t *testing.T) {
	confined(t, func(f *fixture) {
		self, err := os.Executable()
		require.NoError(f, err)
		result, err := RunScratch(f.Context(), f.Config, Command{Argv: []string{self}, Env: []string{roleVariable + "=greeter"}})
		require.NoError(f, err)
		assert.Equal(f, Result{Output: "hello from our own binary"}, result)

		script := fmt.Sprintf(`ls -A; for dir in . / /dev /dev/shm %q; do touch "$dir/scratch-test" && echo "$dir"; done`, f.root)
		result, err = RunScratch(f.Context(), f.Config, Command{Script: script, SplitStderr: true})
		require.NoError(f, err)
		assert.Equal(f, ".\n", result.Output)
	})
}

func BenchmarkCommand(b *testing.B) {
	for _, tier := range []Isolation{Namespaces, Landlock, None} {
		config := configIn(b.TempDir(), tier)
		require.NoError(b, os.MkdirAll(config.Workspace, 0o755))
		config.Environ = os.Environ()
		box := New(config)
		run := func(command Command) {
			_, err := box.Exec(b.Context(), command)
			require.NoError(b, err)
		}
		b.Run(string(tier)+"/cold", func(b *testing.B) {
			for b.Loop() {
				run(Command{Argv: []string{"/bin/true"}})
				require.NoError(b, box.Quiesce())
			}
		})
		for name, command := range map[string]Command{"program": {Argv: []string{"/bin/true"}}, "script": {Script: "true"}} {
			b.Run(string(tier)+"/"+name, func(b *testing.B) {
				run(command)
				for b.Loop() {
					run(command)
				}
			})
		}
		require.NoError(b, box.Close())
	}
}
