package replaytest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

// tracedWorld also returns a function that takes the spans so far, each as "PARENT > NAME ERROR".
func tracedWorld(t *testing.T, reply replier) (*world, func() []string) {
	recorder := tracetest.NewSpanRecorder()
	w := newWorld(t, reply, smallWindow, func(o *halter.Options) {
		o.TracerProvider = sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))
	})
	return w, func() (lines []string) {
		defer recorder.Reset()
		spans, names := recorder.Ended(), map[string]string{}
		require.Len(t, recorder.Started(), len(spans))
		for _, span := range spans {
			names[span.SpanContext().SpanID().String()] = span.Name()
		}
		for _, span := range spans {
			lines = append(lines, fmt.Sprintf("%s > %s %s", names[span.Parent().SpanID().String()], span.Name(), span.Status().Description))
		}
		return lines
	}
}

func TestSpansNestAndAreNotMadeTwice(t *testing.T) {
	w, spans := tracedWorld(t, delegating("refund"))
	run := w.run(halter.Waiting, withSubagents)
	assert.Equal(t, []string{
		"invoke_agent default > chat main ",
		"invoke_agent subagent > chat main ",
		"execute_tool spawn > invoke_agent subagent ",
		"invoke_agent default > execute_tool spawn ",
		" > invoke_agent default ",
	}, spans())

	w.agrees(w.reaches(halter.Completed)(w.Deny(run.Gates[0].ID, "No.")))
	assert.Equal(t, []string{
		"invoke_agent subagent > execute_tool refund capability-denied",
		"invoke_agent subagent > chat main ",
		"execute_tool spawn > invoke_agent subagent ",
		"invoke_agent default > execute_tool spawn ",
		"invoke_agent default > chat main ",
		" > invoke_agent default ",
	}, spans())
}

func TestAFailedModelCallIsAnErrorAndASummaryIsNot(t *testing.T) {
	w, spans := tracedWorld(t, fake.ByTurn(fake.Error(http.StatusUnauthorized, "invalid_api_key", "No.")))
	w.run(halter.Failed, halter.Request{})
	assert.Equal(t, []string{"invoke_agent default > chat main provider_rejected", " > invoke_agent default provider_rejected"}, spans())

	w, spans = tracedWorld(t, paying(12, 2000))
	run := w.run(halter.Completed, halter.Request{})
	require.NotZero(t, count(w.agrees(run), "compaction"))
	all := spans()
	assert.Len(t, all, run.Usage.ModelCalls+run.Usage.ToolCalls+1)
	for _, span := range all {
		assert.Regexp(t, " $", span)
	}
}

func TestTheCommandSendsSpansWithoutText(t *testing.T) {
	bodies := make(chan []byte, 16)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/v1/traces application/x-protobuf a b", r.URL.Path+" "+r.Header.Get("Content-Type")+" "+r.Header.Get("X-Team"))
		body, _ := io.ReadAll(r.Body)
		bodies <- body
	}))
	defer collector.Close()
	u, _ := user(t, func(r *fake.Request) fake.Reply {
		reply := writing(r)
		reply.Usage = fake.Usage{Input: 100, Cached: 40, Output: 7}
		return reply
	})
	u.Env = append(u.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL, "OTEL_EXPORTER_OTLP_HEADERS=x-team=a%20b", "OTEL_SERVICE_NAME=books")
	started(u)

	var sent []byte // joined messages decode as one
	for len(bodies) > 0 {
		sent = append(sent, <-bodies...)
	}
	for _, private := range []string{task, "Done.", "a.txt", "sk-planted", u.Workspace} {
		assert.NotContains(t, string(sent), private)
	}
	var data tracepb.TracesData
	require.NoError(t, proto.Unmarshal(sent, &data))
	tokens := map[string]int64{}
	for _, resource := range data.ResourceSpans {
		assert.Contains(t, resource.Resource.String(), "books")
		for _, span := range resource.ScopeSpans[0].Spans {
			tokens[span.Name] += 0
			for _, a := range span.Attributes {
				if a.Key == "gen_ai.usage.input_tokens" {
					tokens[span.Name] += a.Value.GetIntValue()
				}
			}
		}
	}
	assert.Equal(t, map[string]int64{"invoke_agent default": 200, "chat main": 200, "execute_tool write_file": 0}, tokens)

	u.Env = append(u.Env, "OTEL_SDK_DISABLED=true")
	started(u)
	assert.Empty(t, bodies)
}

func TestACollectorInTroubleCostsOnlyAWarning(t *testing.T) {
	for warning, handler := range map[string]http.HandlerFunc{
		"did not answer within 1s": func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		},
		"answered 404": http.NotFound,
		"EOF":          func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		collector := httptest.NewServer(handler)
		u, _ := user(t, fake.ByTurn(done))
		u.Env = append(u.Env, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT="+collector.URL)
		result := u.Run("run", task).Exited(0)
		assert.Equal(t, "Done.\n", result.Stdout)
		assert.Regexp(t, "tracing: .*"+warning, result.Stderr)
		collector.Close()
	}
}
