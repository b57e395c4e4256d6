package e2e

import (
	_ "embed"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

//go:embed testdata/mcp_server.py
var mcpServer string

// serveMCP configures the server "test", whose process has the world's marker.
func (w *world) serveMCP(sandboxed bool) {
	python, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
	if err != nil {
		w.Skip("python3: ", err)
	}
	w.Write("server.py", mcpServer)
	w.Configure(fmt.Sprintf("[mcp.test]\ncommand = [%q, 'server.py', %q]\nsandbox = %v\n", python, w.marker(), sandboxed))
}

func inAndOutOfTheJail(t *testing.T, test func(w *world, sandboxed bool)) {
	for _, sandboxed := range []bool{false, true} {
		t.Run(fmt.Sprint("sandbox=", sandboxed), func(t *testing.T) {
			w := newWorld(t)
			w.serveMCP(sandboxed)
			test(w, sandboxed)
		})
	}
}

func TestAnMCPToolAsksAndOnlyASandboxedOneWorksOnTheStage(t *testing.T) {
	inAndOutOfTheJail(t, func(w *world, sandboxed bool) {
		w.Write("../planted", "")
		w.script(call("test__home"), call("test__write"))
		run := w.halter(waiting, "run", "--review", "--allow-tool", "test__home", "write")
		assert.Zero(w, w.survivors())
		w.halter(0, "approve", run.Gates[0].ID)
		run = w.halter(completed, "resume", run.ID)

		assert.Equal(w, !sandboxed, strings.Contains(w.results()[0], "planted"))
		if sandboxed {
			assert.Equal(w, "server.py\n", w.Shell("ls -A"))
			w.halter(0, "apply", run.ID)
		}
		assert.Equal(w, "by the server\n", w.Read("written"))
		assert.Zero(w, w.survivors())
	})
}

func TestAnMCPServerThatDiesFailsOneCallAndStartsAgain(t *testing.T) {
	inAndOutOfTheJail(t, func(w *world, _ bool) {
		w.script(call("test__die"), call("test__write"), done, call("test__write"))
		w.halter(completed, "run", "--allow-tool", "test__*", "--check", "test $(wc -l <written) = 2", "go")
		results := w.results()
		assert.Contains(w, results[0], "the server's last words")
		assert.Equal(w, []string{"wrote", "wrote"}, results[1:], "also after a check, which ends the jail")
	})
}

func TestAnMCPServerEndsWithAKilledHalter(t *testing.T) {
	inAndOutOfTheJail(t, func(w *world, _ bool) {
		w.stallingOnce(1, call("test__write"))
		process := w.Start("run", "--allow-tool", "test__*", "go")
		w.request(2)
		require.Equal(w, 1, w.survivors())
		process.Kill()
		w.halter(completed, "resume", w.latest().ID)
		assert.Equal(w, "by the server\n", w.Read("written"))
		assert.Zero(w, w.survivors())
	})
}

func TestAnMCPServerAloneGetsItsSecret(t *testing.T) {
	inAndOutOfTheJail(t, func(w *world, _ bool) {
		w.setSecret("--server", "test")
		w.script(call("test__environment"), shell("cat /proc/*/environ 2>/dev/null | tr '\\0' '\\n' | cut -d= -f1 | sort -u"))
		w.halter(completed, "run", "--allow-tool", "test__*", "go")
		results := w.results()
		assert.Contains(w, results[0], `"TOKEN"`)
		assert.NotContains(w, results[0], "OPENAI_API_KEY")
		assert.Contains(w, results[1], "PATH")
		assert.NotContains(w, results[1], "TOKEN")
		w.neverShown(token)
	})
}
