package wire_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/wire"
	"github.com/halter-run/halter/loop/loop-host/wire/anthropic"
	"github.com/halter-run/halter/loop/loop-host/wire/chat"
	"github.com/halter-run/halter/loop/loop-host/wire/responses"
)

const origin = "own/model"

// TestMain sets the seed before the flags are parsed, so -rapid.seed can give another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func oneOf[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

// anyMessage draws from few ids, so that calls and results match, clash and go missing.
func anyMessage(t *rapid.T) *contracts.Message {
	m := contracts.TextMessage(oneOf(t, "role", contracts.RoleUser, contracts.RoleAssistant, contracts.RoleTool), rapid.String().Draw(t, "text"))
	ids := []string{"", "a", "b:0"}
	switch m.Role {
	case contracts.RoleAssistant:
		m.Origin = oneOf(t, "origin", origin, "other/model")
		for range rapid.IntRange(0, 3).Draw(t, "calls") {
			m.Blocks = append(m.Blocks, contracts.Block{
				Kind: contracts.BlockCall, CallID: oneOf(t, "id", ids...),
				Tool: oneOf(t, "tool", "t", "a.b", ""), Text: oneOf(t, "arguments", "{}", `{"cut`, "[1]", ""),
			})
		}
	case contracts.RoleTool:
		m.CallID = oneOf(t, "id", ids...)
	}
	return m
}

func TestAnEncoderWithHistoryAgreesWithAFreshOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		protocol := oneOf[wire.Protocol](t, "protocol", chat.Protocol{}, responses.Protocol{}, anthropic.Protocol{})
		encoder := wire.NewEncoder(protocol, origin)
		var settings wire.Settings
		var messages []*contracts.Message
		cut := func(t *rapid.T) int { return rapid.IntRange(0, len(messages)).Draw(t, "cut") }
		t.Repeat(map[string]func(*rapid.T){
			"append": func(t *rapid.T) {
				messages = append(messages, rapid.SliceOfN(rapid.Custom(anyMessage), 1, 4).Draw(t, "new")...)
			},
			"compact": func(t *rapid.T) { messages = slices.Replace(messages, 0, cut(t), anyMessage(t)) },
			"rewind":  func(t *rapid.T) { messages = messages[:cut(t)] },
			"release": func(*rapid.T) { encoder.Release() },
			"system":  func(t *rapid.T) { settings.System = oneOf(t, "system", "", "short", "rather longer") },
			"quirks":  func(t *rapid.T) { settings.Quirks = oneOf(t, "quirks", 0, wire.ShortIDs|wire.NoUserAfterTool) },
			"tools":   func(t *rapid.T) { settings.Tools = oneOf(t, "tools", nil, []contracts.ToolSpec{{Name: "a.b"}}) },
			"": func(t *rapid.T) {
				got, err := encoder.Encode(settings, messages)
				require.NoError(t, err)
				want, err := wire.NewEncoder(protocol, origin).Encode(settings, messages)
				require.NoError(t, err)
				require.Equal(t, string(want), string(got))
				require.True(t, json.Valid(got), "%s", got)
			},
		})
	})
}

func TestEveryCallIsFollowedByExactlyItsResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		body, err := wire.NewEncoder(chat.Protocol{}, origin).Encode(wire.Settings{}, rapid.SliceOf(rapid.Custom(anyMessage)).Draw(t, "messages"))
		require.NoError(t, err)
		var request struct {
			Messages []struct {
				Role   string
				CallID string `json:"tool_call_id"`
				Calls  []struct {
					ID       string
					Function struct{ Arguments string }
				} `json:"tool_calls"`
			}
		}
		require.NoError(t, json.Unmarshal(body, &request))
		var open []string
		for _, m := range request.Messages {
			if m.Role == "tool" {
				require.NotEmpty(t, open)
				require.Equal(t, open[0], m.CallID)
				open = open[1:]
				continue
			}
			require.Empty(t, open)
			for _, call := range m.Calls {
				require.NotContains(t, append(open, ""), call.ID)
				require.NoError(t, json.Unmarshal([]byte(call.Function.Arguments), new(map[string]any)))
				open = append(open, call.ID)
			}
		}
		require.Empty(t, open)
	})
}

func TestCallsSurviveAnyFragmentationAndNoCutStreamPasses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		index := oneOf(t, "index", `"index":#,`, `"index":0,`, ``)
		repeats := rapid.Bool().Draw(t, "repeats id and name")
		var want []contracts.Block
		var stream strings.Builder
		for i := range rapid.IntRange(1, 4).Draw(t, "calls") {
			arguments, _ := json.Marshal(rapid.MapOf(rapid.String(), rapid.StringMatching(`[{}"a]*`)).Draw(t, "arguments"))
			want = append(want, contracts.Block{Kind: contracts.BlockCall, CallID: fmt.Sprint("c", i), Tool: "t", Text: string(arguments)})
			id, name := want[i].CallID, "t"
			for piece := range slices.Chunk([]rune(string(arguments)), rapid.IntRange(1, 9).Draw(t, "size")) {
				quoted, _ := json.Marshal(string(piece))
				fmt.Fprintf(&stream, `data: {"choices":[{"delta":{"tool_calls":[{%s"id":%q,"function":{"name":%q,"arguments":%s}}]}}]}`+"\n\n",
					strings.ReplaceAll(index, "#", fmt.Sprint(i)), id, name, quoted)
				if !repeats {
					id, name = "", ""
				}
			}
		}
		stream.WriteString("data: [DONE]")

		decoder := chat.Protocol{}.Decoder(nil)
		require.NoError(t, wire.Read(iotest.HalfReader(strings.NewReader(stream.String())), decoder))
		assert.Equal(t, want, decoder.Reply().Blocks)

		cut := stream.String()[:rapid.IntRange(0, stream.Len()-1).Draw(t, "cut")]
		assert.Error(t, wire.Read(strings.NewReader(cut), chat.Protocol{}.Decoder(nil)))
	})
}
