package loophost

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/tool"
	"github.com/halter-run/halter/kernel/turn"
	"github.com/halter-run/halter/loop/loop-host/gateway"
)

// compact changes nothing unless it succeeds.
func (b *Base) compact(request contracts.CompactionRequest) error {
	if err := b.run.RequireSettled(); err != nil {
		return err
	}
	messages := b.run.Transcript()
	cut := cutPoint(messages, request.KeepTokens)
	if cut < 2 {
		return contracts.Failf(contracts.CompactionFailed, "there is nothing to summarize yet")
	}
	if b.run.TurnsLeft() < 2 {
		return contracts.Failf(contracts.CompactionFailed, "no turn can be spared for a summary")
	}
	model, err := b.model(request.Route)
	if err != nil {
		return err
	}
	notes, err := b.summarize(cmp.Or(b.run.Spec.Models.Compaction, model), messages[:cut])
	if err != nil {
		return err
	}
	// The task may take twice the room of the messages that are kept.
	task := b.run.Task()
	text := shorten(task.Text(), max(tool.PageSize, 2*turn.BytesPerToken*request.KeepTokens))
	summary := contracts.TextMessage(contracts.RoleUser, render("summary", struct{ Task, Notes string }{text, notes}))
	summary.Blocks = append(summary.Blocks, task.Images()...)
	if turn.SizeOf(0, summary).Most >= turn.SizeOf(0, messages[:cut]...).Most {
		return contracts.Failf(contracts.CompactionFailed, "the summary is no shorter than what it would replace")
	}
	b.run.Compact(summary, len(messages)-cut)
	return nil
}

// cutPoint returns the index of the first message to keep. It never parts a
// call from its result, and keeps what the model has not answered yet.
func cutPoint(messages []*contracts.Message, keepTokens int) int {
	cut, kept, unanswered := len(messages), 0, true
	for i, m := range slices.Backward(messages) {
		unanswered = unanswered && m.Role == contracts.RoleUser
		if kept += turn.SizeOf(0, m).Likely; kept > keepTokens && !unanswered {
			break
		}
		if m.Role != contracts.RoleTool {
			cut = i
		}
	}
	return cut
}

func (b *Base) summarize(model string, messages []*contracts.Message) (string, error) {
	c, err := b.newConversation(model)
	if err != nil {
		return "", err
	}
	limits, err := b.limits(c)
	if err != nil {
		return "", err
	}
	room := turn.SizeOf(0, messages...).Most // in bytes
	if limits.Window > 0 {
		room = min(room, limits.Window*5/2)
	}
	system := wording("summarizer")
	for attempts := 3; ; attempts, room = attempts-1, room/2 {
		record := contracts.TextMessage(contracts.RoleUser, recordOf(messages, room))
		request := gateway.Request{System: system, Messages: []*contracts.Message{record}, Ordinal: b.run.Replies()}
		call, response, err := b.send(c, turn.SizeOf(len(system), record), false, request)
		if failure, ok := errors.AsType[*gateway.Error](err); ok {
			if failure.Kind == contracts.ContextOverflow && attempts > 1 && b.run.TurnsLeft() > 1 {
				continue
			}
			return "", contracts.Failf(contracts.CompactionFailed, "the summary failed: %v", failure)
		}
		if err != nil {
			return "", err
		}
		call.End(response.Tokens, nil)
		if !turn.HasText(response.Message) {
			return "", contracts.Failf(contracts.CompactionFailed, "the summary was empty")
		}
		return response.Message.Text(), nil
	}
}

// recordOf writes messages out in about room bytes, shortening tools' traffic
// before what people and the host said.
func recordOf(messages []*contracts.Message, room int) string {
	var record strings.Builder
	for longest := room; ; longest = longest * 3 / 4 {
		record.Reset()
		for _, m := range messages {
			limit := longest
			if m.Role == contracts.RoleUser {
				limit = max(longest, room/4)
			}
			for _, block := range m.Blocks {
				switch block.Kind {
				case contracts.BlockText:
					fmt.Fprintf(&record, "[%s] %s\n", m.Role, shorten(block.Text, limit))
				case contracts.BlockCall:
					fmt.Fprintf(&record, "[call to %s] %s\n", block.Tool, shorten(block.Text, limit))
				}
			}
		}
		if record.Len() <= room || longest < 100 {
			return shorten(record.String(), room)
		}
	}
}

// shorten keeps the two ends of a text that is longer than limit bytes.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:tool.RuneStart(text, limit/2)] + " [...] " + text[tool.RuneStart(text, len(text)-limit/2):]
}
