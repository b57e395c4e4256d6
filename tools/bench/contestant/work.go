package contestant

import (
	"fmt"
	"strings"
	"sync/atomic"
)

// What every contestant is told.
const (
	Task            = "Fetch the records, one at a time."
	Answer          = "Done."
	Model           = "bench"
	ToolName        = "record"
	ToolDescription = "Fetch a record by its number."
)

// Marker starts each record, before its number. Its first byte is rare, so a scan for it is quick.
const Marker = "~record "

const recordSize = 1024

var filler = strings.Repeat("Each line of a record is plain text, of 64 bytes with its break\n", recordSize/64)

// Record returns the 1 KB that the nth tool call of a run yields.
func Record(n int) string {
	head := fmt.Sprintf("%s%d\n", Marker, n)
	return head + filler[len(head):]
}

// Arguments are those of the tool.
type Arguments struct {
	Number int `json:"number"`
}

var toolCalls atomic.Int64

// Tool is the body of every contestant's tool. It counts its calls.
func Tool(in Arguments) string {
	toolCalls.Add(1)
	return Record(in.Number)
}
