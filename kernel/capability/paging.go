package capability

import (
	"context"
	"fmt"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/tool"
	"github.com/halter-run/halter/kernel/turn"
)

// ReadResultName is the name of the tool that pages through a result that was cut.
const ReadResultName = "read_result"

const refLength = 16

func cutMarker(whole event.Digest, offset, bytes int) string {
	return fmt.Sprintf("\n[... %d bytes cut. To read them, call %s with ref %q and offset %d ...]\n", bytes, ReadResultName, whole[:refLength], offset)
}

type readResult struct {
	Ref    string `json:"ref" jsonschema:"the ref in the marker"`
	Offset int    `json:"offset,omitempty" jsonschema:"the byte to start at"`
}

// ReadResult returns the tool that pages through the cut results of a run's thread.
func ReadResult(run *turn.Run) tool.Tool {
	return tool.Typed(ReadResultName, "Read on in a tool result that was cut.", tool.ReadOnly,
		func(_ context.Context, _ tool.Call, in readResult) (tool.Result, error) {
			text, found, err := run.Whole(in.Ref)
			if err != nil {
				return tool.Result{}, err
			}
			if !found || len(in.Ref) != refLength {
				return tool.Result{}, contracts.Failf(contracts.InvalidCall, "no result has the ref %.40q", in.Ref)
			}
			if in.Offset < 0 || in.Offset >= len(text) {
				return tool.Result{}, contracts.Failf(contracts.InvalidCall, "the offset must be from 0 to %d", len(text)-1)
			}
			start, end := tool.RuneStart(text, in.Offset), tool.RuneStart(text, min(in.Offset+tool.PageSize-256, len(text)))
			page := text[start:end]
			if end < len(text) {
				page += fmt.Sprintf("\n[... %d more bytes, from offset %d ...]", len(text)-end, end)
			}
			return tool.Result{Text: page}, nil
		})
}
