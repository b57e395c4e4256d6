package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/tools/bench/contestant"
)

func script(turns int) Script {
	return Script{Runs: 1, Last: turns, Turns: turns, Tool: contestant.ToolName,
		Arguments: func(n int) string { return fmt.Sprintf(`{"number":%d}`, n) }}
}

// request returns a request of Chat Completions that holds these records.
func request(records ...int) string {
	body := `{"stream":true,"tools":[{}],"messages":[{"role":"user","content":"` + contestant.Task + `"}`
	for _, n := range records {
		text, _ := json.Marshal(contestant.Record(n))
		body += fmt.Sprintf(`,{"role":"assistant","tool_calls":[{"id":"call_%d"}]},{"role":"tool","tool_call_id":"call_%[1]d","content":%s}`, n, text)
	}
	return body + "]}"
}

func start(t testing.TB) *Server {
	s := Start()
	t.Cleanup(s.Close)
	return s
}

func TestTheBareLoopDoesAllTheWork(t *testing.T) {
	s, strict := start(t), script(12)
	strict.Strict = true
	require.NoError(t, s.Play(strict, func() error {
		answer, err := contestant.BareLoop(s.URL, func(call func(context.Context) (contestant.Message, error)) (contestant.Message, error) {
			return call(t.Context())
		})
		assert.Equal(t, contestant.Answer, answer)
		return err
	}))
}

func TestLessWorkOrMoreIsRefused(t *testing.T) {
	whole := request(1, 2, 3)
	strict := func(s *Script) { s.Strict = true }
	for name, c := range map[string]struct {
		ending []string // what follows three good requests
		change func(*Script)
		want   string
	}{
		"all of it":           {ending: []string{whole}, change: strict},
		"a summary, allowed":  {ending: []string{request(3)}, change: func(s *Script) { s.Compacts = true }},
		"a call short":        {want: "0 requests ended with record 3, not 1"},
		"a run short":         {ending: []string{whole}, change: func(s *Script) { s.Runs = 2 }, want: "1 requests ended with record 0, not 2"},
		"a call twice":        {ending: []string{whole, whole}, want: "one request too many"},
		"a call past the end": {ending: []string{whole, request(1, 2, 3, 4)}, want: "one request too many"},
		"a late start":        {ending: []string{request(2, 3)}, want: "starts at record 2"},
		"a gap":               {ending: []string{request(1, 3)}, want: "record 3 follows record 1"},
		"a cut record":        {[]string{strings.Replace(whole, "plain text", "", 1)}, strict, "record 1 is not whole"},
		"no tools":            {[]string{strings.Replace(whole, "[{}]", "[]", 1)}, strict, "the tools or the task are missing"},
		"a lost call":         {[]string{strings.Replace(whole, `{"id":"call_2"}`, "", 1)}, strict, "2 calls and 3 results"},
		"another's result":    {[]string{strings.Replace(whole, "call_2", "call_9", 1)}, strict, "stands where"},
	} {
		t.Run(name, func(t *testing.T) {
			s, script := start(t), script(3)
			if c.change != nil {
				c.change(&script)
			}
			err := s.Play(script, func() error {
				for _, body := range slices.Concat([]string{request(), request(1), request(1, 2)}, c.ending) {
					s.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/v1/chat/completions", strings.NewReader(body)))
				}
				return nil
			})
			if c.want == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.want)
			}
		})
	}
}

// BenchmarkAnswer times what the provider adds to a request, beyond net/http.
func BenchmarkAnswer(b *testing.B) {
	for _, size := range []int{0, 20, 200} {
		b.Run(fmt.Sprint(size, " records"), func(b *testing.B) {
			records := make([]int, size)
			for i := range records {
				records[i] = i + 1
			}
			s, body := start(b), []byte(request(records...))
			s.script, s.asked = script(size+1), map[int]int{}
			r := httptest.NewRequest(http.MethodPost, "/v1/chat/completions", nil)
			for b.Loop() {
				clear(s.asked)
				r.Body = io.NopCloser(bytes.NewReader(body))
				s.ServeHTTP(httptest.NewRecorder(), r)
			}
			require.NoError(b, s.fault)
		})
	}
}
