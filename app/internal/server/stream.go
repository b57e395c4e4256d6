package server

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"sync"
	"time"

	halter "github.com/halter-run/halter/app"
)

const (
	// flushDelay gathers a burst of events into one write.
	flushDelay = 2 * time.Millisecond
	// keepAlive is the longest silence, so that proxies keep the stream and a lost client is noticed.
	keepAlive = 15 * time.Second
	// slowestReader is how long a client may leave an event unread. It can then reconnect.
	slowestReader = time.Minute
)

// stream writes server-sent events. It reads the journal at its client's pace,
// so nothing piles up for a slow one and no run waits for it.
type stream struct {
	mu      sync.Mutex
	w       http.ResponseWriter
	control *http.ResponseController
	timer   *time.Timer
	// unsent means that events wait for the timer.
	unsent, closed bool
}

func openStream(w http.ResponseWriter) *stream {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	s := &stream{w: w, control: http.NewResponseController(w), unsent: true}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer = time.AfterFunc(flushDelay, s.flush)
	return s
}

func (s *stream) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.timer.Stop()
}

// flush can ignore errors, since a failed write ends the request's context.
func (s *stream) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	_ = s.control.SetWriteDeadline(time.Now().Add(slowestReader))
	if !s.unsent {
		_, _ = io.WriteString(s.w, ":\n\n")
	}
	_ = s.control.Flush()
	s.unsent = false
	s.timer.Reset(keepAlive)
}

func (s *stream) send(ctx context.Context, events iter.Seq2[halter.Event, error], cursor int) {
	reconnected := cursor > 0
	for e, err := range events {
		if err != nil {
			if ctx.Err() == nil {
				_ = s.write("event: failure\n", problemOf(err)) // the stream ends either way
			}
			return
		}
		// The reply under way is sent from its start, so what the client has of it is void.
		if reconnected && e.Kind == halter.EventText && s.event(halter.Event{Cursor: e.Cursor, Kind: halter.EventRetraction}) != nil {
			return
		}
		reconnected = reconnected && e.Kind == halter.EventNote
		if s.event(e) != nil {
			return
		}
	}
}

// event gives only a recorded event an id, since no other can be resumed from.
func (s *stream) event(e halter.Event) error {
	if e.At.IsZero() {
		return s.write(fmt.Sprintf("event: %s\n", e.Kind), e)
	}
	return s.write(fmt.Sprintf("id: %d\nevent: %s\n", e.Cursor, e.Kind), e)
}

func (s *stream) write(fields string, data any) error {
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.unsent {
		s.unsent = true
		s.timer.Reset(flushDelay)
	}
	_ = s.control.SetWriteDeadline(time.Now().Add(slowestReader)) // the write reports a dead connection
	_, err = fmt.Fprintf(s.w, "%sdata: %s\n\n", fields, encoded)
	return err
}
