package scale

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
)

// BenchmarkManyRuns is of a journal of 100,000 runs, a tenth of which wait for an approval.
func BenchmarkManyRuns(b *testing.B) {
	onEachDatabase(b, func(b *testing.B, h home) {
		total := scaled(b, 100_000)
		h.Configure("[[grants]]\naction = \"ask\"\ntool = \"write_file\"\n")
		var done, parked halter.Run
		write := fields{"tool": "write_file", "arguments": fields{"path": "a", "content": "a"}}
		h.Run("run", "--json", "--model", h.script(b, "writes", write), "Write.").Decode(&parked)
		h.Run("run", "--json", "--model", h.script(b, "answers"), "Answer.").Exited(0).Decode(&done)
		h.multiply(b, parked, total/10-1)
		h.multiply(b, done, total-total/10-1)

		h.command(b, "list-20", done.ID, "list", "--limit", "20")
		h.command(b, "list-all", parked.ID, "list")
		h.command(b, "list-all-json", parked.ID, "list", "--json")
		h.command(b, "show", "Done.", "show", done.ID)
		h.route(b, "GET-runs", done.ID, "GET /v1/runs")
		h.route(b, "GET-gates", parked.ID, "GET /v1/gates")
		h.command(b, "run", "Done.", "run", "--model", done.Model, "Answer.")
		h.command(b, "prune-none", "deleted 0 runs", "prune")
		h.command(b, "prune-all", "deleted ", "prune", "--older-than", "0s")
		h.command(b, "list-after-prune", parked.ID, "list")
	})
}

// multiply copies a run's rows, which is far quicker than running it again. The copies
// can be listed and pruned, but not read: a hash chain fits only its own run's id.
func (h home) multiply(b *testing.B, run halter.Run, copies int) {
	db, err := sql.Open(h.driver, h.source)
	require.NoError(b, err)
	defer db.Close()
	columns := func(table string) []string {
		rows, err := db.Query(`SELECT * FROM ` + table + ` LIMIT 0`)
		require.NoError(b, err)
		defer rows.Close()
		names, err := rows.Columns()
		require.NoError(b, err)
		require.NoError(b, rows.Err())
		return slices.DeleteFunc(names, func(name string) bool { return name == "number" })
	}
	insert := func(table, from string, changed map[string]string) {
		names := columns(table)
		values := make([]string, len(names))
		for i, name := range names {
			if values[i] = changed[name]; values[i] == "" {
				values[i] = "t." + name
			}
		}
		_, err := db.Exec(fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) INSERT INTO %s (%s) SELECT %s FROM %[2]s t, %[5]s`,
			copies, table, strings.Join(names, ", "), strings.Join(values, ", "), from), run.ID)
		require.NoError(b, err)
	}
	insert("runs", `n WHERE t.id = $1`, map[string]string{"id": "t.id || i", "root": "t.id || i", "lineage": "t.id || i || '/'", "thread": "t.thread || i"})
	insert("gates", `n WHERE t.run = $1`, map[string]string{"id": "t.id || i", "run": "t.run || i", "root": "t.run || i"})
	for _, table := range []string{"records", "content_uses"} {
		insert(table, `runs c WHERE t.run = (SELECT number FROM runs WHERE id = $1) AND c.id LIKE $1 || '_%'`, map[string]string{"run": "c.number"})
	}
	if h.driver == "pgx" { // as its autovacuum would have, over the time that so many runs take
		_, err = db.Exec(`ANALYZE`)
		require.NoError(b, err)
	}
}
