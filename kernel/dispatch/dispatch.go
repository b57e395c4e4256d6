// Package dispatch carries word of runs to a fleet's workers, through River.
//
// A job only says that a run may need driving. The run's lease decides who
// drives it, so a job that is late, repeated or lost does no harm.
package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/halter-run/halter/contracts"
)

type drive struct {
	Run contracts.RunID `json:"run"`
}

func (drive) Kind() string { return "drive" }

func config() *river.Config {
	return &river.Config{
		FetchCooldown:               river.FetchCooldownMin, // the default would delay every job that follows another closely
		FetchPollInterval:           500 * time.Millisecond,
		MaxAttempts:                 1,
		JobTimeout:                  time.Hour, // frees the job, not the run
		CompletedJobRetentionPeriod: time.Hour,
		Logger:                      slog.New(slog.DiscardHandler), // the journal reports a database that is down
	}
}

// Migrate brings River's tables up to date. Two processes must not call it at once.
func Migrate(ctx context.Context, database *pgxpool.Config) error {
	pool, err := pgxpool.NewWithConfig(ctx, database.Copy())
	if err != nil {
		return err
	}
	defer pool.Close()
	migrator, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: config().Logger})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}

// CheckMachineName says why a machine of this name could not have a queue of its own.
func CheckMachineName(name string) error {
	const longest = 64
	if len(name) > longest || name == river.QueueDefault || !regexp.MustCompile(`^[a-z0-9]+([_-][a-z0-9]+)*$`).MatchString(name) {
		return fmt.Errorf("a machine's name is at most %d lower-case letters and digits, with single - or _ between them, and not %q: %q will not do",
			longest, river.QueueDefault, name)
	}
	return nil
}

// Sender adds jobs in its callers' transactions.
type Sender struct{ client *river.Client[pgx.Tx] }

// NewSender returns a sender, which has no connection of its own.
func NewSender() (*Sender, error) {
	client, err := river.NewClient(riverpgxv5.New(nil), config())
	return &Sender{client}, err
}

// Send adds a job for a machine's workers, or for any if machine is empty. A zero time means now.
func (s *Sender) Send(tx pgx.Tx, run contracts.RunID, machine string, at time.Time) error {
	_, err := s.client.InsertTx(context.Background(), tx, drive{run}, &river.InsertOpts{Queue: cmp.Or(machine, river.QueueDefault), ScheduledAt: at})
	return err
}

// Receive passes on the jobs of a machine's queue and of the common one, at
// most limit of each at a time, until ctx ends.
func Receive(ctx context.Context, database *pgxpool.Config, machine string, limit int, deliver func(context.Context, contracts.RunID)) error {
	pool, err := pgxpool.NewWithConfig(ctx, database.Copy())
	if err != nil {
		return err
	}
	defer pool.Close()
	settings, queue := config(), river.QueueConfig{MaxWorkers: min(limit, river.QueueNumWorkersMax)}
	settings.Queues = map[string]river.QueueConfig{river.QueueDefault: queue, machine: queue}
	settings.Workers = river.NewWorkers()
	river.AddWorker(settings.Workers, river.WorkFunc(func(ctx context.Context, job *river.Job[drive]) error {
		deliver(ctx, job.Args.Run)
		return nil
	}))
	client, err := river.NewClient(riverpgxv5.New(pool), settings)
	if err != nil {
		return err
	}
	if err := client.Start(ctx); err != nil {
		return err
	}
	<-client.Stopped()
	return nil
}
