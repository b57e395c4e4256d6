package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/tools/halterbin"
)

func TestCancellingStopsTheModelCallAndTheProcesses(t *testing.T) {
	ways := map[string]func(*world, *halterbin.Process) halterbin.Result{
		"Ctrl-C": func(_ *world, p *halterbin.Process) halterbin.Result { return p.Signal(os.Interrupt) },
		"from another process": func(w *world, p *halterbin.Process) halterbin.Result {
			assert.Equal(w, halter.Cancelled, w.halter(0, "cancel", w.latest().ID).Status)
			assert.Zero(w, w.survivors(), "when the cancellation is acknowledged")
			return p.Wait()
		},
	}
	for name, cancel := range ways {
		t.Run(name+" in a model call", func(t *testing.T) {
			w := newWorld(t)
			w.stallingOnce(1, shell(w.stragglers()+"; touch new"))
			process := w.Start("run", "--json", "work")
			stalled := w.request(2)
			run := runIn(cancel(w, process).Exited(cancelled))
			await(w, stalled.Done)
			assert.Zero(t, w.survivors())
			assert.Equal(t, []string{"new"}, paths(run))
			assert.Empty(t, w.Shell("ls -A"))
		})
		t.Run(name+" in a command", func(t *testing.T) {
			w := newWorld(t)
			b := w.newBell()
			w.script(together(shell(w.stragglers()+"; "+b.hold("first")+"; sleep 300"), shell(b.ring("second"))))
			process := w.Start("run", "--thread", "t", "--allow-host", b.address, "work")
			await(w, b.rung)
			cancel(w, process).Exited(cancelled)
			assert.Zero(t, w.survivors())

			w.halter(completed, "run", "--thread", "t", "the provider refuses calls without results")
			assert.Equal(t, []string{"first"}, b.heard())
		})
	}
}

func TestSteeringFromAnotherProcessLandsBeforeTheNextModelCall(t *testing.T) {
	w := newWorld(t)
	b := w.newBell()
	w.script(shell(b.hold("busy")))
	process := w.Start("run", "--allow-host", b.address, "work")
	release := await(w, b.rung)
	w.halter(0, "steer", w.latest().ID, "use tabs")
	release()
	process.Wait().Exited(completed)
	assert.Equal(t, "use tabs", w.request(2).Last().Text)
}

func TestSteeringSurvivesAKill(t *testing.T) {
	w := newWorld(t)
	w.stallingOnce(0)
	process := w.Start("run", "work")
	w.request(1)
	id := w.latest().ID
	w.halter(0, "steer", id, "use tabs")
	process.Kill()
	w.halter(completed, "resume", id)
	assert.Equal(t, 1, strings.Count(string(w.request(2).Body), "use tabs"))
}

func TestTheTimeLimitEndsACommandAndKeepsItsWorkStaged(t *testing.T) {
	w := newWorld(t)
	w.script(shell(w.stragglers() + "; touch new; sleep 300"))
	assert.Contains(t, w.halter(failed, "run", "--timeout", "1s", "work").Error.Message, "1s")
	assert.Zero(t, w.survivors())
	assert.Empty(t, w.Shell("ls -A"))
}

func TestCancellingStopsSubagents(t *testing.T) {
	w := newWorld(t)
	b := w.newBell()
	w.model(func(r *request) reply {
		switch r.Messages[1].Text {
		case "lead":
			return together(call("spawn", "task", "think"), call("spawn", "task", "work"))
		case "think":
			return reply{Hold: make(chan struct{})}
		}
		return shell(w.stragglers() + "; " + b.hold("working") + "; sleep 300")
	})
	process := w.Start("run", "--allow-host", b.address, "lead")
	await(w, b.rung)
	w.request(3)
	w.halter(0, "cancel", w.latest().ID)
	assert.Zero(t, w.survivors())
	for _, r := range w.provider.Requests() {
		await(w, r.Done)
	}
	process.Wait().Exited(cancelled)
}
