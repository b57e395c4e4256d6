package journal

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/dispatch"
)

// beginAlone is PostgreSQL's BEGIN IMMEDIATE: one process writes at a time, so
// each rule is as safe as on SQLite. The timeout takes the turn away from a
// process that freezes in it. Every commit is synced, since the database can
// crash while the process that was told "committed" lives on.
const beginAlone = `BEGIN ISOLATION LEVEL READ COMMITTED;
	SET LOCAL idle_in_transaction_session_timeout = '1500ms'; SET LOCAL synchronous_commit = on;
	SELECT pg_advisory_xact_lock(%d)`

// postgresCommitter commits each batch exactly once, however often its connection is lost.
type postgresCommitter struct {
	db       *sql.DB
	dialect  *dialect
	outage   *outage
	sender   *dispatch.Sender
	machine  string
	courtesy atomic.Int64 // a time.Duration
	id       string
	batches  int64

	conn *sql.Conn // nil until it is needed, and after it is lost
	tx   *statements
	open pgx.Tx
}

func (c *postgresCommitter) commit(batch []*write) error {
	c.batches++
	return c.outage.ride(func() error {
		err := c.attempt(batch)
		if err != nil {
			c.disconnect()
		}
		return err
	})
}

func (c *postgresCommitter) attempt(batch []*write) error {
	ctx := context.Background()
	for {
		if err := c.begin(ctx); err != nil {
			return err
		}
		// Any earlier attempt has ended, since this one has the lock. Its receipt says how.
		fresh, err := c.tx.change(`INSERT INTO receipts VALUES ($1, $2, now())
			ON CONFLICT (writer) DO UPDATE SET batch = $2, at = now() WHERE receipts.batch < $2`, c.id, c.batches)
		if err != nil {
			return err
		}
		if !fresh {
			return c.open.Rollback(ctx)
		}
		failed := applyAll(c.tx, batch)
		if failed == nil {
			return c.open.Commit(ctx)
		}
		if err := c.open.Rollback(ctx); err != nil {
			failed.err = nil // the fault was the connection's
			return errors.Join(err, driver.ErrBadConn)
		}
	}
}

func (c *postgresCommitter) begin(ctx context.Context) (err error) {
	if c.conn == nil {
		if c.conn, err = c.db.Conn(ctx); err != nil {
			return err
		}
		c.tx = &statements{dialect: c.dialect, prepare: c.conn.PrepareContext, send: c.send}
	}
	// River needs pgx's own transaction. Only one goroutine commits at a time.
	return c.conn.Raw(func(conn any) (err error) {
		c.open, err = conn.(*stdlib.Conn).Conn().BeginTx(ctx, pgx.TxOptions{BeginQuery: fmt.Sprintf(beginAlone, writerLock)})
		return err
	})
}

// send dispatches a run. One that is queued has no lease, and lease_until says how long it is left to this process.
func (c *postgresCommitter) send(run contracts.RunID, machine string, at time.Time) error {
	if at.IsZero() {
		var courtesy time.Duration
		if machine == "" || machine == c.machine {
			courtesy = time.Duration(c.courtesy.Load())
		}
		if err := c.tx.exec(`UPDATE runs SET lease_until = `+c.dialect.clock+` + $2 WHERE id = $1`, run, courtesy.Milliseconds()); err != nil {
			return err
		}
		if courtesy > 0 {
			return nil // it is about to be claimed, and a scan finds it if it is not
		}
	}
	return c.sender.Send(c.open, run, machine, at)
}

// disconnect keeps a connection that may be in a transaction from going back to the pool.
func (c *postgresCommitter) disconnect() {
	if c.conn != nil {
		_ = c.conn.Raw(func(any) error { return driver.ErrBadConn })
		c.conn = nil
	}
}

func (c *postgresCommitter) close() error {
	if c.conn != nil {
		// A receipt that stays behind is only litter, which the next process to close clears in time.
		_ = c.tx.exec(`DELETE FROM receipts WHERE writer = $1 OR at < now() - interval '30 days'`, c.id)
	}
	c.disconnect()
	return nil
}
