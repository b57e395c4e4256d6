package provider

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/halter-run/halter/tools/bench/contestant"
)

// history is what a decoded request says of a run so far.
type history struct {
	tools   int
	calls   []string // their ids
	results []result
}

type result struct{ callID, text string }

// verify demands the task, a tool on offer, and each call with the whole of its record.
func (a api) verify(request []byte, first, last int) error {
	h, err := a.decode(request)
	if err != nil {
		return err
	}
	if h.tools == 0 || !strings.Contains(string(request), contestant.Task) {
		return errors.New("the tools or the task are missing")
	}
	if want := last - first + 1; len(h.calls) != want || len(h.results) != want {
		return fmt.Errorf("%d records come with %d calls and %d results; the request's end: %s", want, len(h.calls), len(h.results), tail(request))
	}
	for i, result := range h.results {
		if result.callID != h.calls[i] {
			return fmt.Errorf("the result of %q stands where that of %q should", result.callID, h.calls[i])
		}
		// A tool may frame a record, or number its lines.
		rest := result.text
		for line := range strings.Lines(contestant.Record(first + i)) {
			var found bool
			if _, rest, found = strings.Cut(rest, strings.TrimSuffix(line, "\n")); !found {
				return fmt.Errorf("record %d is not whole: %q", first+i, result.text)
			}
		}
	}
	return nil
}

func decodeChat(request []byte) (history, error) {
	var sent struct {
		Tools    []json.RawMessage
		Messages []contestant.Message
	}
	err := json.Unmarshal(request, &sent)
	h := history{tools: len(sent.Tools)}
	for _, message := range sent.Messages {
		for _, call := range message.Calls {
			h.calls = append(h.calls, call.ID)
		}
		if message.Role == "tool" {
			h.results = append(h.results, result{message.CallID, message.Content})
		}
	}
	return h, err
}

func decodeResponses(request []byte) (history, error) {
	var sent struct {
		Tools []json.RawMessage
		Input []struct {
			Type   string
			CallID string `json:"call_id"`
			Output string
		}
	}
	err := json.Unmarshal(request, &sent)
	h := history{tools: len(sent.Tools)}
	for _, item := range sent.Input {
		switch item.Type {
		case "function_call":
			h.calls = append(h.calls, item.CallID)
		case "function_call_output":
			h.results = append(h.results, result{item.CallID, item.Output})
		}
	}
	return h, err
}
