package wire

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/halter-run/halter/contracts"
)

// Turn is a reply and all that follows it up to the next one, in a form that
// every API accepts: each call has a valid id, name and arguments and exactly
// one result, and the results come before anything that the user said.
type Turn struct {
	// Reply is empty in the turn that opens a transcript.
	Reply   contracts.Message
	Results []Result
	User    []contracts.Block // text and images
}

// Result answers one call.
type Result struct {
	CallID string
	Text   string // never blank
	Images []contracts.Block
	Failed bool
}

// Blocks returns the result's text and then its images.
func (r Result) Blocks() []contracts.Block {
	return append([]contracts.Block{{Kind: contracts.BlockText, Text: r.Text}}, r.Images...)
}

// Stand-ins for what the APIs demand and a transcript may lack.
const (
	noOutput = "(no output)"
	noImages = "(the result has images, which this model cannot see)"
	noResult = "(no result was recorded for this call)"
)

// newTurn normalises messages, of which only the first may be a reply. They
// stand at position in the transcript, and go to the model named by origin.
func newTurn(messages []*contracts.Message, position int, origin string, quirks Quirks) Turn {
	var turn Turn
	var open []string // the recorded id of each call, until a result claims it
	if reply := messages[0]; reply.Role == contracts.RoleAssistant {
		messages = messages[1:]
		// A router such as OpenRouter hosts many vendors, whose signatures do not mix.
		own := reply.Origin != "" && path.Dir(reply.Origin) == path.Dir(origin)
		turn.Reply = replyFor(reply, own)
		for i := range turn.Reply.Blocks {
			call := &turn.Reply.Blocks[i]
			if call.Kind != contracts.BlockCall {
				continue
			}
			keep := own && call.CallID != "" && !slices.Contains(open, call.CallID) &&
				(!quirks.Has(ShortIDs) || isShortID(call.CallID))
			open = append(open, call.CallID)
			if !keep {
				call.CallID = digest(fmt.Sprint(position, i, call.CallID), shortIDLength)
			}
			call.Tool, call.Text = ToolName(call.Tool), objectText(call.Text)
			turn.Results = append(turn.Results, Result{CallID: call.CallID, Text: noResult, Failed: true})
		}
	}
	for _, m := range messages {
		if i := slices.Index(open, m.CallID); m.Role == contracts.RoleTool && i >= 0 {
			open[i] = "\x00answered"
			turn.Results[i] = resultOf(m, turn.Results[i].CallID, quirks)
			continue
		}
		turn.User = append(turn.User, content(m)...)
	}
	return turn
}

// replyFor copies a reply, without the data that only its author's provider may see.
func replyFor(reply *contracts.Message, own bool) contracts.Message {
	copied := contracts.Message{Role: reply.Role}
	if own {
		copied.Opaque = reply.Opaque
	}
	for _, block := range reply.Blocks {
		if !own {
			block.Opaque = nil
		}
		if own || block.Kind != contracts.BlockThinking {
			copied.Blocks = append(copied.Blocks, block)
		}
	}
	return copied
}

func resultOf(m *contracts.Message, id string, quirks Quirks) Result {
	result := Result{CallID: id, Text: m.Text(), Images: m.Images(), Failed: m.Failed}
	if Blank(result.Text) {
		result.Text = noOutput
	}
	if len(result.Images) > 0 && quirks.Has(Blind) {
		result.Text, result.Images = result.Text+"\n"+noImages, nil
	}
	return result
}

// content returns a message's images and its text that is not blank.
func content(m *contracts.Message) []contracts.Block {
	return slices.DeleteFunc(slices.Clone(m.Blocks), func(b contracts.Block) bool {
		return b.Kind != contracts.BlockImage && (b.Kind != contracts.BlockText || Blank(b.Text))
	})
}

// Blank reports whether text is only white space, which some APIs refuse.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }

// objectText returns arguments if they are a JSON object, and otherwise an
// object that quotes them, so that the model still sees its mistake.
func objectText(arguments string) string {
	if strings.HasPrefix(strings.TrimSpace(arguments), "{") && json.Valid([]byte(arguments)) {
		return arguments
	}
	quoted, _ := json.Marshal(map[string]string{"invalid_json": arguments})
	return string(quoted)
}

const shortIDLength = 9

func isShortID(id string) bool {
	return len(id) == shortIDLength && !strings.ContainsFunc(id, func(r rune) bool { return !isAlphanumeric(r) })
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func digest(text string, length int) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])[:length]
}
