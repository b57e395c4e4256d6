package gateway_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/gateway"
	"github.com/halter-run/halter/loop/loop-host/wire"
)

func TestAssemblesCallsFromFragments(t *testing.T) {
	two := []contracts.Block{call("a", "read", `{"n":1}`), call("b", "read", `{"n":2}`)}
	for name, c := range map[string]struct {
		fragments []string
		want      []contracts.Block
	}{
		"interleaved by index": {[]string{
			`"index":0,"id":"a","function":{"name":"read","arguments":"{\"n\""}`,
			`"index":1,"id":"b","function":{"name":"read","arguments":"{\"n\""}`,
			`"index":0,"function":{"arguments":":1}"}`, `"index":1,"function":{"arguments":":2}"}`,
		}, two},
		"no index": {[]string{
			`"id":"a","function":{"name":"read","arguments":"{\"n\":1}"}`,
			`"id":"b","function":{"name":"read","arguments":"{\"n\""}`, `"function":{"arguments":":2}"}`,
		}, two},
		"every index is zero": {[]string{
			`"index":0,"id":"a","function":{"name":"read","arguments":"{\"n\":1}"}`,
			`"index":0,"id":"b","function":{"name":"read","arguments":"{\"n\""}`, `"index":0,"function":{"arguments":":2}"}`,
		}, two},
		"the name is late, null and repeated": {[]string{
			`"index":0,"id":"a","function":{"name":null,"arguments":"{\"n\":"}`,
			`"index":0,"function":{"name":"read","arguments":"{"}`,
			`"index":0,"id":"a","function":{"name":"read","arguments":"}}"}`, `"index":0,"function":{"name":"read","arguments":""}`,
		}, []contracts.Block{call("a", "read", `{"n":{}}`)}},
		"each fragment has a new id": {[]string{
			`"index":0,"id":"a","function":{"name":"read","arguments":"{\"n\""}`, `"index":0,"id":"x","function":{"arguments":":1}"}`,
		}, two[:1]},
		"arguments are an object": {[]string{`"id":"a","function":{"name":"read","arguments":{"n":1}}`}, two[:1]},
		"arguments are empty, null or absent": {[]string{
			`"id":"a","function":{"name":"now","arguments":""}`, `"id":"b","function":{"name":"now","arguments":null}`,
			`"id":"c","function":{"name":"now"}`, `"index":3`,
		}, []contracts.Block{call("a", "now", "{}"), call("b", "now", "{}"), call("c", "now", "{}")}},
	} {
		t.Run(name, func(t *testing.T) {
			var data []string
			for _, s := range c.fragments {
				data = append(data, fragment(s))
			}
			f := start(t, "chat/m", events(append(data, finish("stop"), done)...), ok)
			assert.Equal(t, c.want, f.turn().Calls())

			f.reply()
			quoted, _ := json.Marshal(c.want[0].Text)
			assert.Equal(t, string(quoted), f.sent("messages", 1, "tool_calls", 0, "function", "arguments"))
		})
	}
}

func TestMintsAnIDForEachCallWithoutOne(t *testing.T) {
	bare := fragment(`"id":"","function":{"name":"read","arguments":"{}"}`)
	f := start(t, "chat/m", events(bare, bare, done), ok)
	calls := f.turn().Calls()
	require.Len(t, calls, 2)
	assert.NotEqual(t, calls[0].CallID, calls[1].CallID)
	f.reply()
	for i, c := range calls {
		assert.Regexp(t, `^[A-Z0-9]{9}$`, c.CallID)
		assert.Equal(t, `"`+c.CallID+`"`, f.sent("messages", 1, "tool_calls", i, "id"))
		assert.Equal(t, `"`+c.CallID+`"`, f.sent("messages", 2+i, "tool_call_id"))
	}
}

func TestAnIDReusedInEveryTurnGoesBackUnchanged(t *testing.T) {
	f := start(t, "chat/m", events(fragment(`"index":0,"id":"shell:0","function":{"name":"shell"}`), done))
	for range 3 {
		f.turn()
	}
	assert.Equal(t, 4, strings.Count(f.sent("messages"), `"shell:0"`))
}

func TestAnIDReusedWithinATurnIsMadeDistinct(t *testing.T) {
	f := start(t, "chat/m", events(
		fragment(`"index":0,"id":"x","function":{"name":"a"}`), fragment(`"index":1,"id":"x","function":{"name":"b"}`), done))
	f.turn()
	f.reply()
	second := f.sent("messages", 1, "tool_calls", 1, "id")
	assert.NotEqual(t, `"x"`, second)
	assert.JSONEq(t, `{"role":"tool","tool_call_id":`+second+`,"content":"result 2"}`, f.sent("messages", 3))
}

func TestCutOffArgumentsAreKeptAndGoBackAsValidJSON(t *testing.T) {
	f := start(t, "chat/m", events(fragment(`"id":"a","function":{"name":"shell","arguments":"{\"command\":\"rm -r /tm"}`), finish("tool_calls")))
	assert.Equal(t, `{"command":"rm -r /tm`, f.turn().Calls()[0].Text)
	f.reply()
	var arguments string
	require.NoError(t, json.Unmarshal([]byte(f.sent("messages", 1, "tool_calls", 0, "function", "arguments")), &arguments))
	assert.JSONEq(t, `{"invalid_json":"{\"command\":\"rm -r /tm"}`, arguments)
}

func TestACallCutOffBeforeItsArgumentsDoesNotRun(t *testing.T) {
	response := start(t, "chat/m", events(text("Now"), fragment(`"id":"a","function":{"name":"deploy"}`), finish("length"))).reply()
	assert.True(t, response.Truncated)
	assert.Empty(t, response.Message.Calls())
}

func TestAReplyWithNeitherTextNorCallsHasNoBlocks(t *testing.T) {
	f := start(t, "chat/m", events(delta(`"content":" \n","reasoning":"hm","tool_calls":[]`), finish("stop")))
	assert.Empty(t, f.reply().Message.Blocks)
	assert.Empty(t, f.shown)
	assert.Equal(t, 1, f.count())
}

func TestReadsTextHoweverItIsFramed(t *testing.T) {
	for name, answer := range map[string]http.HandlerFunc{
		"comments, CRLF and no space": respond(200, "\ufeff: wait\r\n\r\ndata:"+text("he")+"\r\n\r\nevent: ping\r\ndata: 1\r\n\r\ndata:"+text("llo")+"\r\n\r\ndata:[DONE]"),
		"plain JSON":                  respond(200, "\n \n"+`{"choices":[{"message":{"content":"hello","tool_calls":null}}]}`, "Content-Type", "text/event-stream"),
		"no [DONE]":                   events(text("hello"), finish("a_new_reason")),
		"an empty list of calls":      events(delta(`"content":"hello","tool_calls":[]`), finish("tool_calls"), done),
		"missing and null fields": events(`{"choices":[]}`, `{}`, `{"choices":[{}]}`, text("hello"), finish("stop"),
			`{"choices":[{"delta":{"content":null},"finish_reason":null}],"error":null,"usage":null}`),
		"a field of another type": events(`{"usage":[],"choices":[{"delta":{"content":"hello"}}]}`, done),
		"parts": events(delta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"he"}]`),
			text("llo"), done),
		"a refusal":           events(delta(`"refusal":"hello"`), done),
		"left open when done": stall(events(text("hello"), done)),
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, "chat/m", answer)
			message := f.reply().Message
			assert.Equal(t, "hello", message.Text())
			assert.Equal(t, "hello", f.shown)
			assert.Empty(t, message.Calls())
			assert.Equal(t, 1, f.count())
		})
	}
}

func TestReadsCallsFromPlainJSON(t *testing.T) {
	one := `{"function":{"name":"now"}}`
	f := start(t, "chat/m", respond(200, `{"choices":[{"message":{"tool_calls":[`+one+`,`+one+`]}}]}`))
	assert.Len(t, f.reply().Message.Calls(), 2)
}

func TestReadsAHugeEventUpToTheCap(t *testing.T) {
	huge := strings.Repeat("x", 5<<20)
	assert.Len(t, start(t, "chat/m", events(text(huge), done)).reply().Message.Text(), len(huge))

	failure := start(t, "chat/m", events(text(strings.Repeat("x", wire.MaxEvent)), done)).failure()
	assert.Equal(t, contracts.ProviderRejected, failure.Kind)
	assert.Contains(t, failure.Message, "32 MiB")
}

func TestCountsUsage(t *testing.T) {
	usage := func(fields string) string { return `{"usage":{` + fields + `}}` }
	for name, c := range map[string]struct {
		data []string
		want contracts.Tokens
	}{
		"the last counts": {[]string{
			usage(`"prompt_tokens":9,"completion_tokens":1`), finish("stop"),
			usage(`"prompt_tokens":9,"completion_tokens":3,"prompt_tokens_details":{"cached_tokens":4,"cache_write_tokens":2}`), usage(``),
		}, contracts.Tokens{Input: 9, CacheRead: 4, CacheWrite: 2, Output: 3}},
		"reasoning only in the total": {[]string{usage(`"prompt_tokens":9,"completion_tokens":3,"total_tokens":50`)}, contracts.Tokens{Input: 9, Output: 41}},
		"none is estimated":           {nil, contracts.Tokens{Input: 5, Output: 2}},
		"nonsense is never a refund": {[]string{usage(`"prompt_tokens":-9,"completion_tokens":-3,"total_tokens":-12,"prompt_cache_hit_tokens":99`)},
			contracts.Tokens{Input: 5, CacheRead: 5, Output: 2}},
	} {
		t.Run(name, func(t *testing.T) {
			data := append(append([]string{text("12345678")}, c.data...), done)
			assert.Equal(t, c.want, start(t, "chat/m", events(data...)).reply().Tokens)
		})
	}
}

func TestReasoningGoesBackAsItCameAndOnlyToItsVendor(t *testing.T) {
	for name, c := range map[string]struct {
		deltas []string
		want   string
	}{
		"reasoning_content": {[]string{`"reasoning_content":"th"`, `"reasoning_content":"ink","reasoning":"ink"`}, `"content":"ok","reasoning_content":"think"`},
		"even when empty":   {[]string{`"reasoning_content":""`}, `"content":"ok","reasoning_content":""`},
		"reasoning":         {[]string{`"reasoning":"think"`}, `"content":"ok","reasoning":"think"`},
		"extra_content":     {[]string{`"extra_content":{"google":{"sig":"s"}}`, `"extra_content":null`}, `"content":"ok","extra_content":{"google":{"sig":"s"}}`},
		"thinking parts": {[]string{`"content":[{"type":"thinking","thinking":[{"type":"text","text":"think"}]}]`},
			`"content":[{"type":"thinking","thinking":[{"type":"text","text":"think"}]},{"type":"text","text":"ok"}]`},
		"reasoning_details": {[]string{
			`"reasoning_details":[{"type":"reasoning.text","index":0,"text":"th","signature":""}]`,
			`"reasoning_details":[{"type":"reasoning.text","index":0,"text":"ink"},{"type":"reasoning.text","index":0,"signature":"s"}]`,
			`"reasoning_details":[{"type":"reasoning.encrypted","data":"1"},{"type":"reasoning.encrypted","data":"2"}]`,
		}, `"content":"ok","reasoning_details":[{"type":"reasoning.text","index":0,"text":"think","signature":"s"},
			{"type":"reasoning.encrypted","data":"1"},{"type":"reasoning.encrypted","data":"2"}]`},
	} {
		t.Run(name, func(t *testing.T) {
			var data []string
			for _, fields := range c.deltas {
				data = append(data, delta(fields))
			}
			f := start(t, "router/acme/large", events(append(data, text("ok"), done)...))
			assert.Equal(t, "ok", f.turn().Text())
			f.add(user("more"))

			plain := `"content":"ok"`
			for model, want := range map[string]string{"router/acme/small": c.want, "router/rival/large": plain, "other/acme/large": plain} {
				next := start(t, model, ok)
				next.request = f.request
				next.reply()
				assert.JSONEq(t, `{"role":"assistant",`+want+`}`, next.sent("messages", 1), model)
			}
		})
	}
}

func TestGeminiGetsASignatureOnEveryTurnOfCalls(t *testing.T) {
	const signature = `{"google":{"thought_signature":"s"}}`
	f := start(t, "gemini/m", events(fragment(`"id":"a","function":{"name":"now"},"extra_content":`+signature), done))
	f.turn()
	f.add(assistant("other/m", call("b", "now", "{}")), result("b", "noon"))
	f.reply()
	assert.Equal(t, signature, f.sent("messages", 1, "tool_calls", 0, "extra_content"))
	assert.Contains(t, f.sent("messages", 3, "tool_calls", 0, "extra_content"), "skip_thought_signature_validator")
}

func TestDeepSeekGetsReasoningOnAnotherModelsCalls(t *testing.T) {
	f := start(t, "deepseek/m", ok)
	f.add(assistant("other/m", call("b", "now", "{}")), result("b", "noon"))
	f.reply()
	assert.Equal(t, `""`, f.sent("messages", 1, "reasoning_content"))
}

func TestMistralGetsShortIDsAndNoUserAfterATool(t *testing.T) {
	f := start(t, "mistral/m", ok)
	f.add(assistant("mistral/m", call("abcDEF123", "now", "{}"), call("call_2", "now", "{}")),
		result("abcDEF123", "noon"), result("call_2", "noon"), user("stop"))
	f.reply()
	assert.Equal(t, `"abcDEF123"`, f.sent("messages", 2, "tool_call_id"))
	assert.Regexp(t, `^"[a-zA-Z0-9]{9}"$`, f.sent("messages", 3, "tool_call_id"))
	assert.Equal(t, f.sent("messages", 1, "tool_calls", 1, "id"), f.sent("messages", 3, "tool_call_id"))
	assert.Equal(t, `"assistant"`, f.sent("messages", 4, "role"))
	assert.Equal(t, `"user"`, f.sent("messages", 5, "role"))
}

func TestSendsNoOptionThatWasNotSet(t *testing.T) {
	f := start(t, "chat/m", ok)
	f.reply()
	assert.JSONEq(t, `{"model":"m","stream":true,"stream_options":{"include_usage":true},"messages":[{"role":"user","content":"hi"}]}`, f.sent())
	assert.Equal(t, "Bearer "+key, f.requests[0].Header.Get("Authorization"))
}

func TestOptionsOverrideAndRemoveFields(t *testing.T) {
	f := startWith(t, "chat/m", gateway.Model{MaxOutput: 50, Options: map[string]json.RawMessage{
		"temperature": []byte("0.5"), "stream_options": []byte("null"), "max_completion_tokens": []byte("7"),
	}}, ok)
	f.request.Effort = "high"
	f.reply()
	assert.JSONEq(t, `{"model":"m","stream":true,"temperature":0.5,"max_completion_tokens":7,"reasoning_effort":"high",
		"messages":[{"role":"user","content":"hi"}]}`, f.sent())
}

func TestSwitchesTheNameOfTheOutputLimitOnce(t *testing.T) {
	refusal := respond(400, `{"error":{"message":"Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."}}`)
	f := startWith(t, "chat/m", gateway.Model{MaxOutput: 50}, refusal, ok)
	f.reply()
	f.conversation = f.route.Conversation()
	f.reply()
	assert.Equal(t, 3, f.count(), "the route remembers")
	assert.Equal(t, "50", f.sent("max_completion_tokens"))
	assert.Empty(t, f.sent("max_tokens"))

	f = startWith(t, "chat/m", gateway.Model{MaxOutput: 50}, refusal)
	assert.Equal(t, contracts.ProviderRejected, f.failure().Kind)
	assert.Equal(t, 2, f.count())
}
