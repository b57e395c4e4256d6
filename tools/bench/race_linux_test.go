package main

import (
	"bufio"
	"context"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/tools/bench/provider"
	"github.com/halter-run/halter/tools/halterbin"
)

func TestMain(m *testing.M) { halterbin.Main(m) }

func newArena(t *testing.T) *arena {
	a := &arena{provider: provider.Start(), halter: halterbin.Path(t), scratch: t.TempDir()}
	t.Cleanup(a.provider.Close)
	return a
}

func TestHalterPassesTheChecksOfItsCases(t *testing.T) {
	a := newArena(t)
	a.programs = t.TempDir()
	output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", a.programs, "./"+halterProgram).CombinedOutput()
	require.NoError(t, err, "%s", output)

	for _, c := range []benchCase{
		{name: "many", work: work{runs: 3, turns: 3, mutating: true}, entrants: []entrant{halterAPI}},
		{name: "long", work: work{runs: 1, turns: 3}, entrants: []entrant{halterAPI, halterCLI}},
		{name: "resume", work: work{runs: 1, turns: 15, window: 32_000}, entrants: []entrant{resumed}},
	} {
		c.rounds = 2
		scores, err := a.race(t.Context(), c)
		require.NoError(t, err, c.name)
		for _, e := range c.entrants {
			assert.Len(t, scores[e.name].samples, 2)
			assert.Positive(t, wallTime.median(scores[e.name]))
		}
	}
}

func TestACommandOutsideASandboxIsFoundOut(t *testing.T) {
	unjailed := entrant{"unjailed", func(ctx context.Context, l lane) (player, error) {
		p, err := enterHalterCLI(ctx, l)
		p.(*command).argv = append(p.(*command).argv, "--isolation", "none", "--allow-tool", "shell")
		return p, err
	}}
	_, err := newArena(t).race(t.Context(), benchCase{work: work{runs: 1, turns: 1, commands: true}, entrants: []entrant{unjailed}})
	assert.ErrorContains(t, err, "not sandboxed")
}

func TestMemoryCountsAGrandchildOnce(t *testing.T) {
	const held = 16 << 20
	// dd fills its buffer, and then blocks on writing it.
	process := exec.Command("sh", "-c", `sh -c 'dd if=/dev/zero bs=16M count=1; true'; true`)
	out, err := process.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	defer func() { _, _ = out.Close(), process.Wait() }()
	_, err = bufio.NewReader(out).ReadByte()
	require.NoError(t, err)

	assert.InDelta(t, 1.25*held, treeOf(process).weigh(), 0.25*held)
}
