package gateway_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/gateway"
)

func TestABrokenAttemptIsRetractedChargedAndRetried(t *testing.T) {
	const (
		responsesText = `{"type":"response.output_text.delta","delta":"half"}`
		anthropicText = `{"type":"content_block_delta","delta":{"text":"half"}}`
	)
	for name, c := range map[string]struct {
		api    string
		answer http.HandlerFunc
	}{
		"the stream just ends":     {"chat", events(text("half"), fragment(`"id":"a","function":{"name":"rm","arguments":"{}"}`))},
		"it ends within an event":  {"chat", respond(200, "data: "+text("half")+"\n\ndata: {\"choi")},
		"the connection breaks":    {"chat", respond(200, "data: "+text("half")+"\n\n", "Content-Length", "9999")},
		"an error in the stream":   {"chat", events(text("half"), `{"error":{"message":"upstream","code":502}}`, done)},
		"an error as the finish":   {"chat", events(text("half"), finish("network_error"), done)},
		"a response ends early":    {"responses", events(responsesText)},
		"a response fails":         {"responses", events(responsesText, `{"type":"response.failed","response":{"error":{"code":"server_error"}}}`)},
		"it fails without a cause": {"responses", events(responsesText, `{"type":"response.failed"}`)},
		"a message ends early":     {"anthropic", events(anthropicText)},
		"overloaded":               {"anthropic", events(anthropicText, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`)},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, c.api+"/m", c.answer, ok)
			response := f.reply()
			assert.Equal(t, []contracts.Block{{Kind: contracts.BlockText, Text: "ok"}}, response.Message.Blocks)
			assert.Equal(t, "ok", f.shown)
			assert.Len(t, f.retries, 1)
			assert.Equal(t, 2*start(t, c.api+"/m", ok).reply().Tokens.Input, response.Tokens.Input)
			assert.Equal(t, f.bodies[0], f.bodies[1])
		})
	}
}

func TestSilenceEndsAnAttempt(t *testing.T) {
	mute := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	for _, answer := range []http.HandlerFunc{mute, stall(events(text("half")))} {
		f := start(t, "chat/m", answer)
		f.gateway.Hurry(10 * time.Millisecond)
		failure := f.failure()
		assert.Equal(t, contracts.ProviderUnavailable, failure.Kind)
		assert.Equal(t, "chat/m: nothing came for 10ms; gave up after 6 attempts", failure.Message)
		assert.Empty(t, f.shown)
	}
}

func TestSilenceAfterAWholeReplyLosesNothing(t *testing.T) {
	f := start(t, "chat/m", stall(events(text("whole"), finish("stop"))))
	f.gateway.Hurry(200 * time.Millisecond)
	assert.Equal(t, "whole", f.reply().Message.Text())
}

func TestGivesUpWithWhatTheAttemptsConsumed(t *testing.T) {
	f := start(t, "chat/m", events(`{"usage":{"prompt_tokens":10,"completion_tokens":1}}`))
	failure := f.failure()
	assert.Equal(t, contracts.ProviderUnavailable, failure.Kind)
	assert.Equal(t, contracts.Tokens{Input: 60, Output: 6}, failure.Tokens)
	assert.Len(t, f.retries, 5)
}

func TestWaitsAsLongAsTheProviderAsks(t *testing.T) {
	perMinute := `[{"error":{"message":"You exceeded your current quota","status":"RESOURCE_EXHAUSTED"}}]`
	f := start(t, "chat/m", respond(429, perMinute, "Retry-After", "0.002"), respond(503, "", "Retry-After", "9", "Retry-After-Ms", "3"), ok)
	f.reply()
	assert.Equal(t, []time.Duration{2 * time.Millisecond, 3 * time.Millisecond}, f.retries)
}

func TestALongWaitIsLeftToTheCaller(t *testing.T) {
	for _, header := range []string{"3600", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		f := start(t, "chat/m", respond(429, `{"error":"slow down"}`, "Retry-After", header))
		failure := f.failure()
		assert.Equal(t, contracts.ProviderUnavailable, failure.Kind)
		assert.InDelta(t, time.Hour, failure.RetryAfter, float64(time.Minute))
		assert.Equal(t, 1, f.count())
	}
}

func TestCancellingInterruptsAStreamOrAWait(t *testing.T) {
	for _, answer := range []http.HandlerFunc{stall(events(text("half"))), respond(429, "", "Retry-After", "50")} {
		f, cause := start(t, "chat/m", answer), errors.New("stop")
		ctx, cancel := context.WithCancelCause(t.Context())
		_, err := f.conversation.Send(ctx, f.request, gateway.Listener{
			Text:     func(string) { cancel(cause) },
			Retrying: func(string, time.Duration) { cancel(cause) },
		})
		cancel(nil)
		assert.Equal(t, cause, err)
		assert.Equal(t, 1, f.count())
	}
}

func TestRecognisesOverflowAndLearnsTheWindow(t *testing.T) {
	refusal := func(message string) http.HandlerFunc { return respond(400, `{"error":{"message":"`+message+`"}}`) }
	for _, c := range []struct {
		window int
		answer http.HandlerFunc
	}{
		{8192, refusal("This model's maximum context length is 8192 tokens. However, you requested 9000 tokens.")},
		{200000, refusal("prompt is too long: 210000 tokens > 200000 maximum")},
		{200000, refusal("input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000")},
		{32768, refusal("Prompt contains 40000 tokens, too large for model with 32768 maximum context length")},
		{1048576, refusal("The input token count (2000000) exceeds the maximum number of tokens allowed (1048576).")},
		{131072, refusal("This model's maximum prompt length is 131,072 but the request contains 140,000 tokens.")},
		{4096, respond(500, `{"error":{"message":"the request exceeds the available context size","n_ctx":4096}}`)},
		{16000, respond(400, `{"error":{"message":"Provider returned error","metadata":{"raw":"maximum context length is 16000"}}}`)},
		{0, respond(413, "<h1>Too large</h1>")},
		{0, events(`{"error":{"code":"context_length_exceeded"}}`)},
		{0, events(text("half"), finish("model_context_window_exceeded"), done)},
	} {
		f := start(t, "chat/m", c.answer)
		failure := f.failure()
		assert.Equal(t, contracts.ContextOverflow, failure.Kind, failure.Message)
		assert.Empty(t, f.shown)
		limits, err := f.route.Limits(t.Context())
		require.NoError(t, err)
		assert.Equal(t, c.window, limits.Window, failure.Message)
	}
}

func TestAMalformedCallIsTheModelsToCorrect(t *testing.T) {
	const body = `{"error":{"message":"Failed to call a function.","code":"tool_use_failed","failed_generation":"<function=ls"}}`
	for _, answer := range []http.HandlerFunc{respond(400, body), events(body)} {
		failure := start(t, "chat/m", answer).failure()
		assert.Equal(t, contracts.MalformedCall, failure.Kind)
		assert.Contains(t, failure.Message, "<function=ls")
	}
}

func TestARejectionStopsAtOnceWithTheProvidersReason(t *testing.T) {
	for want, answer := range map[string]http.HandlerFunc{
		`refused \(HTTP 400: one\)`:                     respond(400, `{"error":{"message":"one"}}`),
		`refused \(HTTP 400: two\)`:                     respond(400, `{"error":"two"}`),
		`refused \(HTTP 400: three\)`:                   respond(400, `[{"error":{"message":"three"}}]`),
		`refused \(HTTP 422: four\)`:                    respond(422, `{"message":"four"}`),
		`refused \(HTTP 400: {"error":{}}\)`:            respond(400, `{"error":{}}`),
		`refused \(HTTP 400: Bad Request\)`:             respond(400, ``),
		`refused \(HTTP 400: A & B\)`:                   respond(400, "<html><style>p{}</style>\n<p>A &amp; B</p></html>"),
		`refused \(HTTP 400: a \[2J b\)`:                respond(400, `{"error":"a\u001b[2J\nb"}`),
		`refused \(HTTP 400: x{1000}\.\.\.\)`:           respond(400, strings.Repeat("x", 1<<20)),
		`refused \(bad\)`:                               events(`{"error":{"type":"invalid_request_error","message":"bad"}}`),
		`withheld the reply`:                            events(finish("content_filter")),
		`denied \(HTTP 401: Bad key \[key\]\): check`:   respond(401, `{"error":{"message":"Bad key `+key+`"}}`),
		`quota is spent .*: add credit`:                 respond(429, `{"error":{"code":"insufficient_quota"}}`, "Retry-After", "1"),
		`quota is spent \(HTTP 400: Your credit`:        respond(400, `{"error":{"message":"Your credit balance is too low"}}`),
		`no such model .*: check the name`:              respond(404, `{"error":{"type":"not_found_error","message":"model: m"}}`),
		`no model API at http://.*404.*: check base_ur`: http.NotFound,
		`no model API .*instead of a reply: Welcome`:    respond(200, "<html>Welcome</html>"),
		`no model API .*instead of a reply: OK`:         respond(200, "OK"),
		`no model API .*instead of a reply: {"up"`:      respond(200, `{"up":true}`),
	} {
		f := start(t, "chat/m", answer)
		failure := f.failure()
		assert.Equal(t, contracts.ProviderRejected, failure.Kind, want)
		assert.Regexp(t, want, failure.Message)
		assert.Equal(t, 1, f.count(), want)
	}
}

func TestOnlyARedirectWithinTheServerIsFollowed(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the request left its server") }))
	defer other.Close()
	failure := start(t, "anthropic/m", respond(307, "", "Location", other.URL+"/v1/messages?key="+key)).failure()
	assert.Contains(t, failure.Message, "it redirects to "+other.URL+"/v1/messages)")

	f := start(t, "chat/m", respond(307, "", "Location", "/v1/chat/completions?moved"), ok)
	assert.Equal(t, "ok", f.reply().Message.Text())
}

func TestARefusedConnectionIsRetriedOnlyAfterTheServerHasAnswered(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(ok))
	g := gateway.New(gateway.Config{Getenv: env{"OPENAI_BASE_URL": server.URL + "/v1?key=" + key}.get})
	g.Hurry(time.Minute)
	route, err := g.Route("openai/m")
	require.NoError(t, err)
	f := &fixture{t: t, conversation: route.Conversation()}
	f.reply()
	server.Close()
	assert.Contains(t, f.failure().Message, "gave up after 6 attempts")

	f = &fixture{t: t, conversation: route.Conversation()}
	failure := f.failure()
	assert.Regexp(t, `^openai/m: cannot reach http://[\d.:]+/v1/chat/completions \(.*refused\): .* check OPENAI_BASE_URL$`, failure.Message)
	assert.Empty(t, f.retries)
}

func TestTLSToAPlainServerFailsAtOnce(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(ok))
	defer server.Close()
	route, err := gateway.New(gateway.Config{Getenv: env{"OPENAI_BASE_URL": strings.Replace(server.URL, "http", "https", 1)}.get}).Route("openai/m")
	require.NoError(t, err)
	f := &fixture{t: t, conversation: route.Conversation()}
	assert.Contains(t, f.failure().Message, "check OPENAI_BASE_URL")
}
