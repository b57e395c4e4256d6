package apitest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/contracts"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

func TestARunWhoseWorkspaceIsGoneCanBeCancelledAndDeleted(t *testing.T) {
	w := newWorld(t, fake.ByTurn(writing("a.txt", "private"), calls("refund a")))
	dir := t.TempDir()
	run := w.parks(in(halter.Workspace{Dir: dir}))
	require.NoError(t, os.RemoveAll(dir))

	w.is(halter.Cancelled, w.must(w.Cancel(w.ctx, run.ID)))
	require.NoError(t, w.DeleteThread(run.Thread))
	assert.Empty(t, w.filesHolding("private"))
}

func TestAFileThatTheUserChangedMeanwhileIsAConflict(t *testing.T) {
	w := newWorld(t, fake.ByTurn(writing("a.txt", "the agent's"), calls("refund a"), done))
	dir := folder(t, map[string]string{"a.txt": "old"})
	run := w.parks(in(halter.Workspace{Dir: dir}))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "a.txt"), []byte("the user's"), 0o644))

	w.failed(contracts.ApplyConflict, w.approve(run))
	_, err := w.Apply(run.ID)
	assert.ErrorIs(t, err, halter.ErrConflict)
	content, err := os.ReadFile(filepath.Join(dir, "a.txt"))
	require.NoError(t, err)
	assert.Equal(t, "the user's", string(content))
}

func TestInstructionsThatAreTooLongDoNotLeaveARunQueued(t *testing.T) {
	w := newWorld(t, always(done))
	request := in(halter.Workspace{Dir: folder(t, map[string]string{"AGENTS.md": strings.Repeat("x", 2<<20)})})
	request.Task = "Go."
	run, err := w.Run(w.ctx, request)
	assert.Contains(t, fmt.Sprint(err, run.Error), "AGENTS.md is over the limit")

	runs, err := w.List(halter.ListOptions{})
	require.NoError(t, err)
	assert.False(t, slices.ContainsFunc(runs, func(run halter.Run) bool { return !run.Status.Final() }))
}

func TestAValueIsRedactedWhenAToolsResultEscapesIt(t *testing.T) {
	const password = `correct"horse<&>battery\staple`
	type login struct{ Password string }
	w := newWorld(t, fake.ByTurn(fake.Calling("login", `{}`), done), func(o *halter.Options) {
		o.Tools = []halter.Tool{halter.NewTool("login", "", func(context.Context, halter.Call, struct{}) (login, error) { return login{password}, nil })}
	})
	require.NoError(t, w.SetSecret(halter.Secret{Name: "PASSWORD", Value: password, Hosts: []string{"example.com"}}))
	run := w.completes(halter.Request{})
	assert.Equal(t, []string{"completed"}, w.outcomes(run))
	w.assertUnseen("battery", w.history(run))
}

func TestAnIdempotencyKeyIsNotReusedForAnotherPicture(t *testing.T) {
	w := newWorld(t, always(done))
	start := func(picture string) error {
		_, err := w.Start(halter.Request{Task: "Read it.", IdempotencyKey: "one", Attachments: []halter.Attachment{{Data: []byte("GIF89a" + picture)}}})
		return err
	}
	require.NoError(t, start("a receipt"))
	assert.ErrorIs(t, start("another receipt"), halter.ErrConflict)
}

func TestARepeatedStartLeavesAWaitingRunAsItIs(t *testing.T) {
	w := newWorld(t, always(retryAfter("3600")))
	request := halter.Request{IdempotencyKey: "one"}
	first := w.parks(request)
	assert.Equal(t, first, w.run(request))
	assert.Len(t, w.model.Requests(), 1)
}

func TestRestartsInTheMiddleOfWorkNeverRepeatAnEffect(t *testing.T) {
	work := func(who string) (replies []fake.Reply) {
		for i := range 4 {
			replies = append(replies, calls(fmt.Sprint("look ", who, i), fmt.Sprint("pay ", who, i), fmt.Sprint("refund ", who, i)))
		}
		return append(replies, done)
	}
	for stride := 1; stride <= 4; stride++ {
		w := newWorld(t, byTask(map[string][]fake.Reply{"Do the task.": append([]fake.Reply{spawning("a", "b")}, work("root")...), "a": work("a"), "b": work("b")}))
		run, cursor := w.start(halter.Request{Tools: everyTool}), 0
		for !run.Status.Final() {
			require.NoError(t, w.ctx.Err())
			seen := 0
			for e, err := range w.Events(w.ctx, run.ID, cursor) {
				require.NoError(t, err)
				if cursor = e.Cursor; len(e.Calls) > 0 || e.Kind == halter.EventCallEnded {
					seen++
				}
				if seen == stride {
					break
				}
			}
			w.restart()
			run = w.must(w.Get(run.ID))
			for _, gate := range run.Gates {
				w.must(w.Approve(gate.ID))
			}
			require.NoError(t, w.Resume(run.ID, halter.Limits{}))
		}

		w.is(halter.Completed, run)
		effects := slices.DeleteFunc(w.ran(), func(call string) bool { return strings.HasPrefix(call, "look") })
		slices.Sort(effects)
		assert.Equal(t, effects, slices.Compact(slices.Clone(effects)))
		unknown := 0
		for _, member := range append(w.children(run), run) {
			unknown += strings.Count(strings.Join(w.outcomes(member), " "), "unknown")
		}
		assert.GreaterOrEqual(t, len(effects)+unknown, 24, "a call that did not run is reported as unknown")
	}
}
