package journal

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// patience is how long work waits for a database that has gone away.
const patience = 30 * time.Second

// outage lets a process's reads and writes wait out a restart of PostgreSQL together.
type outage struct {
	since atomic.Pointer[time.Time]
}

// ride repeats try for as long as the database is out of reach, or until patience ends. A nil outage tries once.
func (o *outage) ride(try func() error) error {
	if o == nil {
		return try()
	}
	for began := time.Now(); ; {
		err := try()
		if !unreachable(err) {
			o.since.Store(nil)
			return err
		}
		o.since.CompareAndSwap(nil, new(time.Now()))
		if since := o.since.Load(); time.Since(began) > patience || since != nil && time.Since(*since) > patience {
			return fmt.Errorf("PostgreSQL has been out of reach for over %v: %w", patience, err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func unreachable(err error) bool {
	if err == nil {
		return false
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// A broken connection, a server on its way down or up, too many clients, or a turn to write that was taken away.
		code := refusal.Code
		return strings.HasPrefix(code, "08") || strings.HasPrefix(code, "57P") || code == "53300" || code == "25P03"
	}
	_, network := errors.AsType[net.Error](err)
	return network || pgconn.SafeToRetry(err) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}
