package zio

import (
	"encoding/json"
	"errors"
	"strings"
)

// The statuses that RunFramed gives.
const (
	StatusCompleted = "completed"
	StatusFailed    = "failed"
)

// Frame is the whole outcome of a program. Go computes Status, so nothing that
// the program prints or returns can set it.
type Frame struct {
	Status          string          `json:"status"`
	Result          json.RawMessage `json:"result"`
	Output          string          `json:"output"`
	OutputTruncated bool            `json:"output-truncated"`
	Error           string          `json:"error"`
	Steps           int64           `json:"steps"`
}

// Line returns the frame as one line of JSON, with its newline.
func (f Frame) Line() string { return encodeLine(f) }

// RunFramed runs a program in a new interpreter, and captures what it prints in
// place of config.Output. The result is the value of the last form or, if entry
// is not empty, of then calling that function with no arguments. It may be as
// long as the output limit.
func RunFramed(config Config, source Source, entry string) Frame {
	var output strings.Builder
	config.Output = func(text string) { output.WriteString(text) }
	in := New(config)
	result, err := in.runToJSON(source, entry)
	frame := Frame{Status: StatusCompleted, Result: result, Output: output.String(), Steps: in.FuelUsed()}
	if err != nil {
		failure, ok := errors.AsType[*Error](err)
		frame.Status, frame.Error = StatusFailed, clip(err.Error(), in.config.Limits.Output+64<<10)
		frame.OutputTruncated = ok && failure.Kind == KindOutput
	}
	return frame
}

func (in *Interp) runToJSON(source Source, entry string) (json.RawMessage, error) {
	v, err := in.Eval(source)
	if err == nil && entry != "" {
		v, err = in.Call(entry)
	}
	if err != nil {
		return nil, err
	}
	result, err := in.ToJSON(v)
	if len(result) > in.config.Limits.Output {
		return nil, errors.New("the result is longer than the output limit; end the program with a smaller value")
	}
	return result, err
}
