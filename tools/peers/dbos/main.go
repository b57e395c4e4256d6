// Command dbos is the benchmark's contestant on DBOS Transact and SQLite: the
// bare loop as a workflow, with each model call and each tool call a step.
package main

import (
	"context"
	"database/sql"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite"

	"github.com/halter-run/halter/tools/bench/contestant"
)

func main() { contestant.Main(open) }

func open(setup contestant.Setup) (contestant.Agent, error) {
	config := dbos.Config{
		AppName: "bench",
		Logger:  slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	var err error
	if file := filepath.Join(setup.Dir, "dbos.db"); !setup.Synced {
		config.DatabaseURL = "sqlite:" + file
	} else if config.SQLiteSystemDB, err = openSynced(file); err != nil {
		return nil, err
	}
	ctx, err := dbos.NewContext(context.Background(), config)
	if err != nil {
		return nil, err
	}
	dbos.RegisterWorkflow(ctx, workflow)
	return func(context.Context) (string, error) {
		handle, err := dbos.RunWorkflow(ctx, workflow, setup.URL)
		if err != nil {
			return "", err
		}
		return handle.GetResult()
	}, dbos.Launch(ctx)
}

// openSynced is DBOS's own pool in all but the syncing. A pragma in DatabaseURL
// would not do: DBOS sets its first connection back to NORMAL.
func openSynced(file string) (*sql.DB, error) {
	db, err := sql.Open("sqlite", file+"?_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=foreign_keys(ON)"+
		"&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(8)
	db.SetMaxIdleConns(4)
	return db, nil
}

func workflow(ctx dbos.Context, url string) (string, error) {
	return contestant.BareLoop(url, func(call func(context.Context) (contestant.Message, error)) (contestant.Message, error) {
		return dbos.RunAsStep(ctx, call)
	})
}
