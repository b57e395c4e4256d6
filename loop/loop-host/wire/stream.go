package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tmaxmax/go-sse"
)

// The most that is read of one event, and of one reply.
const (
	MaxEvent = 32 << 20
	maxReply = 256 << 20
)

// Read feeds the body of a successful response to a decoder, until the reply is
// done or the body ends. It returns nil only if the reply's content is whole.
// Servers mislabel their bodies, so the first byte tells events from plain JSON.
func Read(body io.Reader, decoder Decoder) error {
	limited := &io.LimitedReader{R: body, N: maxReply}
	err := read(bufio.NewReaderSize(limited, 16), decoder)
	_, isFault := errors.AsType[*Fault](err)
	switch {
	case limited.N == 0 || errors.Is(err, bufio.ErrTooLong):
		return &Fault{Cause: Refused, Message: fmt.Sprintf(
			"the reply is larger than Halter reads (%d MiB an event, %d MiB in all)", MaxEvent>>20, maxReply>>20)}
	case isFault:
		return err
	case decoder.Progress() != Streaming:
		return nil // only usage can have been lost
	case err == nil || errors.Is(err, io.EOF):
		return errors.New("the stream ended before the reply did")
	}
	return err
}

func read(body *bufio.Reader, decoder Decoder) error {
	first, err := body.ReadByte()
	for err == nil && (first <= ' ' || first >= 0x80) { // white space, or a byte order mark
		first, err = body.ReadByte()
	}
	if err != nil {
		return err
	}
	_ = body.UnreadByte()
	if strings.ContainsRune(":deir", rune(first)) { // a comment, or data, event, id or retry
		return readEvents(body, decoder)
	}
	document, err := io.ReadAll(body)
	switch {
	case err != nil:
		return err
	case first != '{':
		return NotAReply(document)
	}
	return decoder.Whole(document)
}

func readEvents(body io.Reader, decoder Decoder) error {
	// The blank line delivers a last event that the server left open.
	body = io.MultiReader(body, strings.NewReader("\n\n"))
	for event, err := range sse.Read(body, &sse.ReadConfig{MaxEventSize: MaxEvent}) {
		if err != nil {
			return err
		}
		data := bytes.TrimSpace([]byte(event.Data))
		if len(data) == 0 || event.Type == "ping" {
			continue
		}
		if event.Type == "error" {
			return StreamFault(data)
		}
		if err := decoder.Event(data); err != nil || decoder.Progress() == Done {
			return err
		}
	}
	return nil
}

// Decode reads a reply's JSON. A field of an unexpected type counts as missing.
func Decode[T any](data []byte) (value T, err error) {
	err = json.Unmarshal(data, &value)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); err == nil || ok && mismatch.Field != "" {
		return value, nil
	}
	return value, fmt.Errorf("the reply is damaged: %w", err)
}

// NotAReply is the error of a decoder for a document that holds no reply.
func NotAReply(document []byte) error {
	fault := StreamFault(document)
	if fault.Cause == Transient && describe(document).Codes == "" {
		fault.Cause, fault.Message = NotFound, "this came instead of a reply: "+fault.Message
	}
	return fault
}
