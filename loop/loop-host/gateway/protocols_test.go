package gateway_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/gateway"
	"github.com/halter-run/halter/loop/loop-host/wire"
)

var image = contracts.Block{Kind: contracts.BlockImage, MediaType: "image/png", Text: "AAAA"}

func TestAnUntidyTranscriptIsSentInEachAPIsForm(t *testing.T) {
	thought := contracts.Block{Kind: contracts.BlockThinking, Text: "private", Opaque: []byte(`{"anthropic":{"signature":"s"}}`)}
	picture, broken := result("a:0", "a chart"), result("b:0", " ")
	picture.Blocks, broken.Failed = append(picture.Blocks, image), true
	transcript := []*contracts.Message{
		user("one"), user(""), user("two"),
		assistant("elsewhere/m", thought, call("a:0", "see", "{}"), call("b:0", "run", `{"cut`), call("c:0", "lost", "{}")),
		broken, user("steer"), picture, result("orphan", "stray"),
	}
	for api, want := range map[string]string{
		"chat": `[{"role":"user","content":"one\n\ntwo"},
			{"role":"assistant","content":null,"tool_calls":[
				{"id":"A","type":"function","function":{"name":"see","arguments":"{}"}},
				{"id":"B","type":"function","function":{"name":"run","arguments":"{\"invalid_json\":\"{\\\"cut\"}"}},
				{"id":"C","type":"function","function":{"name":"lost","arguments":"{}"}}]},
			{"role":"tool","tool_call_id":"A","content":"a chart"},
			{"role":"tool","tool_call_id":"B","content":"(no output)"},
			{"role":"tool","tool_call_id":"C","content":"(no result was recorded for this call)"},
			{"role":"user","content":[{"type":"text","text":"From call A:"},{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}},
				{"type":"text","text":"steer"},{"type":"text","text":"stray"}]}]`,
		"responses": `[{"role":"user","content":[{"type":"input_text","text":"one"},{"type":"input_text","text":"two"}]},
			{"type":"function_call","call_id":"A","name":"see","arguments":"{}"},
			{"type":"function_call","call_id":"B","name":"run","arguments":"{\"invalid_json\":\"{\\\"cut\"}"},
			{"type":"function_call","call_id":"C","name":"lost","arguments":"{}"},
			{"type":"function_call_output","call_id":"A","output":[{"type":"input_text","text":"a chart"},{"type":"input_image","image_url":"data:image/png;base64,AAAA"}]},
			{"type":"function_call_output","call_id":"B","output":"(no output)"},
			{"type":"function_call_output","call_id":"C","output":"(no result was recorded for this call)"},
			{"role":"user","content":[{"type":"input_text","text":"steer"},{"type":"input_text","text":"stray"}]}]`,
		"anthropic": `[{"role":"user","content":[{"type":"text","text":"one"},{"type":"text","text":"two"}]},
			{"role":"assistant","content":[{"type":"tool_use","id":"A","name":"see","input":{}},
				{"type":"tool_use","id":"B","name":"run","input":{"invalid_json":"{\"cut"}},{"type":"tool_use","id":"C","name":"lost","input":{}}]},
			{"role":"user","content":[
				{"type":"tool_result","tool_use_id":"A","content":[{"type":"text","text":"a chart"},
					{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AAAA"}}]},
				{"type":"tool_result","tool_use_id":"B","content":"(no output)","is_error":true},
				{"type":"tool_result","tool_use_id":"C","content":"(no result was recorded for this call)","is_error":true},
				{"type":"text","text":"steer"},{"type":"text","text":"stray"}]}]`,
	} {
		t.Run(api, func(t *testing.T) {
			f := start(t, api+"/m", ok)
			f.request.Messages = transcript
			f.reply()
			sent := f.sent("messages") + f.sent("input")
			for _, label := range []string{"A", "B", "C"} {
				sent = strings.ReplaceAll(sent, regexp.MustCompile(`\b[0-9a-f]{9}\b`).FindString(sent), label)
			}
			assert.JSONEq(t, want, sent)
		})
	}
}

func TestToolNamesAreRespelledAndRestored(t *testing.T) {
	for _, name := range []string{"files.read", strings.Repeat("long", 20), "größe"} {
		respelled := wire.ToolName(name)
		f := start(t, "chat/m", events(fragment(`"id":"a","function":{"name":"`+respelled+`"}`), done))
		f.request.Tools = []contracts.ToolSpec{{Name: name}}
		assert.Equal(t, name, f.turn().Calls()[0].Tool)
		f.reply()
		assert.Regexp(t, `^[a-zA-Z0-9_-]{1,64}$`, respelled)
		assert.Equal(t, `"`+respelled+`"`, f.sent("tools", 0, "function", "name"))
		assert.Equal(t, `"`+respelled+`"`, f.sent("messages", 1, "tool_calls", 0, "function", "name"))
	}
	assert.NotEqual(t, wire.ToolName("a.b"), wire.ToolName("a/b"))
}

func TestSchemasAreLoosenedOnlyWhereTheyMustBe(t *testing.T) {
	const plain = `{"type":"object","properties":{"z":{},"a":{}}}`
	for schema, want := range map[string]string{
		plain:  plain,
		`{}`:   `{"properties":{},"type":"object"}`,
		`true`: `{"properties":{},"type":"object"}`,
		`{"anyOf":[{"properties":{"k":{"const":1},"a":{}},"required":["a"]},{"properties":{"k":{"const":2},"a":{}}}]}`: `{"properties":{"a":{},"k":{"anyOf":[{"const":1},{"const":2}]}},"type":"object"}`,
	} {
		f := start(t, "chat/m", ok)
		f.request.Tools = []contracts.ToolSpec{{Name: "t", Schema: []byte(schema)}}
		f.reply()
		assert.Equal(t, want, f.sent("tools", 0, "function", "parameters"))
		assert.Equal(t, schema, string(f.request.Tools[0].Schema), "the original stays for validation")
	}
}

func TestResponsesSendsEncryptedReasoningBack(t *testing.T) {
	const (
		reasoning = `{"id":"rs_1","type":"reasoning","summary":[{"type":"summary_text","text":"plan"}],"encrypted_content":"sealed"}`
		comment   = `{"type":"message","phase":"commentary","content":[{"type":"output_text","text":"Looking."}]}`
		lookup    = `{"type":"function_call","call_id":"c1","name":"now","arguments":"{}"}`
		whole     = `{"output":[` + reasoning + `,` + comment + `,` + lookup + `,` + reasoning + `],
			"usage":{"input_tokens":20,"output_tokens":5,"input_tokens_details":{"cached_tokens":8}}}`
	)
	for name, answer := range map[string]http.HandlerFunc{
		"streamed": events(`{"type":"response.output_item.done","output_index":0,"item":`+reasoning+`}`,
			`{"type":"response.output_text.delta","output_index":1,"delta":"Looking."}`,
			`{"type":"response.completed","response":`+strings.ReplaceAll(whole, "\n", "")+`}`),
		"plain JSON": respond(200, whole),
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, "responses/m", answer)
			f.request.System, f.request.Effort, f.request.MaxOutput = "Be brief.", "low", 100
			f.request.Tools = []contracts.ToolSpec{{Name: "now", Description: "The time."}}
			f.turn()
			assert.Equal(t, "Looking.", f.shown)
			assert.Equal(t, contracts.Tokens{Input: 20, CacheRead: 8, Output: 5}, f.reply().Tokens)
			assert.JSONEq(t, `{"model":"m","stream":true,"store":false,"include":["reasoning.encrypted_content"],
				"instructions":"Be brief.","reasoning":{"effort":"low"},"max_output_tokens":100,
				"tools":[{"type":"function","name":"now","description":"The time.","parameters":{"type":"object","properties":{}},"strict":false}],
				"input":[{"role":"user","content":[{"type":"input_text","text":"hi"}]},`+reasoning+`,
				{"role":"assistant","content":"Looking.","phase":"commentary"},`+lookup+`,
				{"type":"function_call_output","call_id":"c1","output":"result 1"}]}`, f.sent())
		})
	}
}

func TestResponsesItemsWithoutIndexesEachCountOnce(t *testing.T) {
	item := func(id string) string { return `{"type":"function_call","call_id":"` + id + `","name":"now"}` }
	itemDone := func(id string) string { return `{"type":"response.output_item.done","item":` + item(id) + `}` }
	f := start(t, "responses/m", events(itemDone("a"), itemDone("b"), itemDone("b"),
		`{"type":"response.completed","response":{"output":[`+item("a")+`,`+item("b")+`]}}`))
	assert.Equal(t, []contracts.Block{call("a", "now", "{}"), call("b", "now", "{}")}, f.reply().Message.Blocks)
}

func TestAnthropicSendsThinkingBlocksBackAndAsksForCaching(t *testing.T) {
	const content = `[{"type":"thinking","thinking":"plan","signature":"sig"},{"type":"redacted_thinking","data":"sealed"},
		{"type":"text","text":"Looking."},{"type":"tool_use","id":"t1","name":"now","input":{"zone":"UTC"}}]`
	const usage = `{"input_tokens":3,"cache_read_input_tokens":10,"cache_creation_input_tokens":7,"output_tokens":`
	for name, answer := range map[string]http.HandlerFunc{
		"streamed": events(`{"type":"message_start","message":{"usage":`+usage+`1}}}`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
			`{"type":"content_block_delta","index":0,"delta":{"thinking":"plan"}}`,
			`{"type":"content_block_delta","index":0,"delta":{"signature":"sig"}}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"redacted_thinking","data":"sealed"}}`,
			`{"type":"content_block_start","index":2,"content_block":{"type":"text","text":""}}`,
			`{"type":"content_block_delta","index":2,"delta":{"text":"Looking."}}`, `{"type":"ping"}`,
			`{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"t1","name":"now","input":{}}}`,
			`{"type":"content_block_delta","index":3,"delta":{"partial_json":"{\"zone\":"}}`,
			`{"type":"content_block_delta","index":3,"delta":{"partial_json":"\"UTC\"}"}}`,
			`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":9}}`, `{"type":"message_stop"}`),
		"plain JSON": respond(200, `{"content":`+content+`,"usage":`+usage+`9}}`),
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, "anthropic/m", answer)
			f.request.System = "Be brief."
			f.turn()
			assert.Equal(t, "Looking.", f.shown)
			assert.Equal(t, contracts.Tokens{Input: 20, CacheRead: 10, CacheWrite: 7, Output: 9}, f.reply().Tokens)
			assert.JSONEq(t, `{"model":"m","stream":true,"max_tokens":8192,"cache_control":{"type":"ephemeral"},
				"system":[{"type":"text","text":"Be brief.","cache_control":{"type":"ephemeral"}}],
				"messages":[{"role":"user","content":[{"type":"text","text":"hi"}]},{"role":"assistant","content":`+content+`},
				{"role":"user","content":[{"type":"tool_result","tool_use_id":"t1","content":"result 1"}]}]}`, f.sent())
			assert.Equal(t, key, f.requests[0].Header.Get("X-Api-Key"))
			assert.Equal(t, "2023-06-01", f.requests[0].Header.Get("Anthropic-Version"))
		})
	}
}

func TestAnthropicEffortSuitsTheModel(t *testing.T) {
	for model, want := range map[string]string{
		"claude-sonnet-5":  `{"type":"adaptive"}{"effort":"high"}`,
		"claude-haiku-4-5": `{"type":"enabled","budget_tokens":16000}`,
	} {
		f := start(t, "anthropic/"+model, ok)
		f.request.Effort = "high"
		f.reply()
		assert.Equal(t, want, f.sent("thinking")+f.sent("output_config"))
		assert.Equal(t, "32000", f.sent("max_tokens"))
	}
}

func TestReportsAReplyThatRanIntoTheOutputLimit(t *testing.T) {
	for api, answer := range map[string]http.HandlerFunc{
		"chat":      events(text("so"), finish("length")),
		"responses": events(`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"}}}`),
		"anthropic": events(`{"type":"message_delta","delta":{"stop_reason":"max_tokens"}}`),
	} {
		assert.True(t, start(t, api+"/m", answer).reply().Truncated, api)
	}
}

func TestDropsAFieldOfItsOwnThatTheServerRefuses(t *testing.T) {
	for _, c := range []struct{ model, field, refusal string }{
		{"chat/m", "stream_options", `{"detail":[{"loc":["body","stream_options"],"msg":"Extra inputs are not permitted"}]}`},
		{"openrouter/anthropic/m", "cache_control", `{"error":"unknown field cache_control"}`},
		{"responses/m", "include", `{"error":{"message":"Encrypted content is not supported with this model."}}`},
		{"anthropic/m", "cache_control", `{"error":{"message":"cache_control: Extra inputs are not permitted"}}`},
		{"anthropic/m", "output_config", `{"error":{"message":"adaptive thinking is not supported on this model"}}`},
	} {
		f := start(t, c.model, respond(400, c.refusal), ok)
		f.request.Effort = "low"
		f.reply()
		assert.Contains(t, f.bodies[0], `"`+c.field+`"`)
		assert.Empty(t, f.sent(c.field))
		assert.Empty(t, f.retries)
	}
}

func TestAModelWithoutVisionIsToldOfAToolsImageButRefusesAnAttachment(t *testing.T) {
	blind := respond(404, `{"error":{"message":"No endpoints found that support image input"}}`)
	f := start(t, "chat/m", blind, ok)
	f.add(assistant("chat/m", call("a", "see", "{}")), &contracts.Message{Role: contracts.RoleTool, CallID: "a", Blocks: []contracts.Block{image}})
	f.reply()
	assert.Contains(t, f.sent("messages", 2, "content"), "cannot see")
	assert.NotContains(t, f.sent(), "image_url")

	f = start(t, "chat/m", blind)
	f.add(&contracts.Message{Role: contracts.RoleUser, Blocks: []contracts.Block{image}})
	assert.Contains(t, f.failure().Message, "takes no images")
}

func TestEachRequestExtendsTheBytesOfTheLast(t *testing.T) {
	for _, api := range apis {
		f := startWith(t, api+"/m", gateway.Model{MaxOutput: 100}, ok)
		f.request.System, f.request.Tools = "Be brief.", []contracts.ToolSpec{{Name: "a.b"}, {Name: "c"}}
		for range 4 {
			f.turn()
			f.add(user("more"))
			f.conversation = f.route.Conversation() // as after a resume
		}
		for i, body := range f.bodies[1:] {
			require.True(t, strings.HasPrefix(body, strings.TrimSuffix(f.bodies[i], "]}")), api)
		}
	}
}
