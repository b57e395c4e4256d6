package scale

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/tools/servetest"
)

// reader returns a model that reads 1 KB in each turn but its last, and whose conversation is never summarized.
func (h home) reader(b *testing.B, turns int) string {
	calls := make([]fields, turns-1)
	for i := range calls {
		name := fmt.Sprint("file", i%100) // so that the run is not stopped for repeating itself
		if i < 100 {
			h.Write(name, fmt.Sprintf("%01023d\n", i))
		}
		calls[i] = fields{"tool": "read_file", "arguments": fields{"path": name}}
	}
	model := h.script(b, "reads", calls...)
	h.Configure(fmt.Sprintf("[models.%q]\ncontext_window = 1_000_000_000\n", model))
	return model
}

// BenchmarkLongRun is of one run of 10,000 turns.
func BenchmarkLongRun(b *testing.B) {
	onEachDatabase(b, func(b *testing.B, h home) {
		turns := scaled(b, 10_000)
		h.command(b, "run", "Done.", "run", "--model", h.reader(b, turns), "--max-turns", fmt.Sprint(turns), "Read.")
		var runs []halter.Run
		h.Run("list", "--json").Exited(0).Decode(&runs)
		require.NotEmpty(b, runs, "the other benchmarks need the one named run")
		run := runs[0]

		h.command(b, "show", "Done.", "show", run.ID)
		h.command(b, "why", "allowed", "why", run.ID)
		h.command(b, "export", "Done.", "export", run.ID)
		h.command(b, "replay", `"difference":null`, "replay", "--json", run.ID)
		const stepsPerTurn = 5
		h.command(b, "fork", "Done.", "fork", run.ID, "--at", fmt.Sprint(stepsPerTurn*(turns-1)))
		h.route(b, "GET-history", "Looking.", "GET /v1/runs/"+run.ID+"/history")
		h.route(b, "GET-events", "Done.", "GET /v1/runs/"+run.ID+"/events")
		h.route(b, "GET-steps", `"difference":null`, "GET /v1/runs/"+run.ID+"/steps?limit=100")
		h.route(b, "GET-messages", "Looking.", "GET /v1/threads/"+run.Thread+"/messages?limit=100")
	})
}

// BenchmarkRunsAtOnce is of a server with 100 runs of 20 turns.
func BenchmarkRunsAtOnce(b *testing.B) {
	const runs, turns = 100, 20
	onEachDatabase(b, func(b *testing.B, h home) {
		request := jsonLine(b, fields{"task": "Read.", "model": h.reader(b, turns)})
		for range b.N {
			h.serving(b, func(server *servetest.Server) {
				var clients sync.WaitGroup
				for range runs {
					clients.Go(func() {
						assert.Equal(b, turns, servetest.Decode[halter.Run](server.Do("POST /v1/runs?wait=2m", request)).Usage.ModelCalls)
					})
				}
				clients.Wait()
			}, "--concurrency", fmt.Sprint(runs))
		}
		b.ReportMetric(float64(b.N*runs*turns)/b.Elapsed().Seconds(), "turns/s")
	})
}
