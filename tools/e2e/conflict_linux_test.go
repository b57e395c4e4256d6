package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/contracts"
)

func TestAnEditBetweenTheModelsReadAndItsWriteIsAConflict(t *testing.T) {
	read, write := call("read_file", "path", "shared"), call("write_file", "path", "shared", "content", "original\nagent\n")
	for name, interrupt := range map[string]func(w *world, edit func()) halter.Run{
		"parked": func(w *world, edit func()) halter.Run {
			w.script(together(read, call("fetch", "url", w.newSite().url)), write)
			run := w.halter(waiting, "run", "edit")
			edit()
			w.User.Run("deny", run.Gates[0].ID).Exited(0)
			return w.halter(failed, "resume", run.ID)
		},
		"dead": func(w *world, edit func()) halter.Run {
			w.stallingOnce(1, read, write)
			process := w.Start("run", "edit")
			w.request(2)
			process.Kill()
			edit()
			return w.halter(failed, "resume", w.latest().ID)
		},
		"before a failed check": func(w *world, edit func()) halter.Run {
			hold := make(chan struct{})
			w.script(read, reply{Text: "done", Hold: hold}, write)
			process := w.Start("run", "--json", "--check", "grep agent shared", "edit")
			w.request(2)
			edit()
			close(hold)
			return runIn(process.Wait().Exited(failed))
		},
		"between runs on one stage": func(w *world, edit func()) halter.Run {
			w.script(together(read, shell("touch other")), done, write)
			w.halter(failed, "run", "--thread", "t", "--check", "grep agent shared", "--max-turns", "2", "edit")
			edit()
			return w.halter(failed, "run", "--thread", "t", "go on")
		},
	} {
		t.Run(name, func(t *testing.T) {
			inEveryJail(t, func(w *world) {
				w.Write("shared", "original\n")
				run := interrupt(w, func() { w.Write("shared", "original\nuser\n") })
				require.Equal(w, contracts.ApplyConflict, run.Error.Kind, run.Error.Message)
				assert.Equal(w, "original\nuser\n", w.Read("shared"))

				patch := w.Write("../patch", w.User.Run("diff", run.ID).Exited(0).Stdout)
				w.Shell("git apply --include=shared " + patch)
				assert.True(w, w.halter(0, "apply", run.ID).Applied)
				assert.Equal(w, "original\nagent\n", w.Read("shared"))
			})
		})
	}
}
