// Command dbos is the benchmark's contestant on DBOS Transact and SQLite: the
// bare loop as a workflow, with each model call and each tool call a step.
package main

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite"

	"github.com/halter-run/halter/tools/bench/contestant"
)

func main() { contestant.Main(open) }

func open(setup contestant.Setup) (contestant.Agent, error) {
	database := "sqlite:" + filepath.Join(setup.Dir, "dbos.db")
	if setup.Synced {
		database += "?_pragma=synchronous(FULL)"
	}
	ctx, err := dbos.NewContext(context.Background(), dbos.Config{
		AppName:     "bench",
		DatabaseURL: database,
		Logger:      slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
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

func workflow(ctx dbos.Context, url string) (string, error) {
	return contestant.BareLoop(url, func(call func(context.Context) (contestant.Message, error)) (contestant.Message, error) {
		return dbos.RunAsStep(ctx, call)
	})
}
