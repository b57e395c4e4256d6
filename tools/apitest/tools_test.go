package apitest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

func TestNoBuiltInToolIsGrantedUnlessAskedFor(t *testing.T) {
	w := newWorld(t, fake.ByTurn(fake.Calling("shell", `{"command":"true"}`), spawning("child"), done))
	run := w.completes(halter.Request{Workspace: &halter.Workspace{Dir: t.TempDir()}})
	assert.Equal(t, []string{"look", "put", "pay", "refund"}, toolNames(w.request(1)))
	assert.Equal(t, []string{"refused", "refused"}, w.outcomes(run))

	w.completes(halter.Request{Tools: []string{}})
	assert.Empty(t, w.lastRequest().Tools)
}

func TestReadsOverlapAndMutationsKeepTheirOrder(t *testing.T) {
	order := []string{"look send", "look receive", "pay 1", "put 2", "pay 3", "look send", "look receive"}
	w := newWorld(t, fake.ByTurn(calls(order...), done))
	meeting := make(chan bool)
	w.behave = func(ctx context.Context, u use) (string, error) {
		if u.Tool == "look" {
			select { // only another call that is under way can take the other side
			case meeting <- true:
			case <-meeting:
			case <-ctx.Done():
			}
		}
		return u.Tool + " " + u.What, nil
	}
	run := w.completes(halter.Request{})

	assert.Equal(t, order[2:5], w.ran()[2:5])
	assert.Equal(t, order, said(w.lastRequest(), "tool"))
	var shape strings.Builder
	for _, e := range w.history(run, halter.EventCallStarted, halter.EventCallEnded) {
		shape.WriteString(map[halter.EventKind]string{halter.EventCallStarted: "(", halter.EventCallEnded: ")"}[e.Kind])
	}
	assert.Equal(t, "(())()()()(())", shape.String())
}

func TestALongResultIsCutAndCanBePagedThrough(t *testing.T) {
	var whole strings.Builder
	for line := range 10_000 {
		fmt.Fprintf(&whole, "línea %d\n", line)
	}
	cut := regexp.MustCompile(`\n\[\.\.\. .* ref "(\w+)" and offset (\d+) \.\.\.\]\n`)
	more := regexp.MustCompile(`\n\[\.\.\. \d+ more bytes, from offset (\d+) \.\.\.\]$`)
	w := newWorld(t, func(r *fake.Request) fake.Reply {
		if r.Turn == 0 {
			return calls("look long")
		}
		first := cut.FindStringSubmatch(said(r, "tool")[0])
		offset := first[2]
		if next := more.FindStringSubmatch(r.Last().Text); next != nil {
			offset = next[1]
		} else if r.Turn > 1 {
			return done
		}
		return fake.Calling("read_result", fmt.Sprintf(`{"ref":%q,"offset":%s}`, first[1], offset))
	})
	w.behave = func(context.Context, use) (string, error) { return whole.String(), nil }
	w.completes(halter.Request{})

	assert.Contains(t, toolNames(w.request(2)), "read_result")
	results := said(w.lastRequest(), "tool")
	assert.True(t, strings.HasSuffix(results[0], "línea 9999\n"))
	read := cut.Split(results[0], 2)[0]
	for _, page := range results[1:] {
		read += more.ReplaceAllString(page, "")
	}
	assert.Equal(t, whole.String(), read)
}

func TestEachPromptBeginsWithTheLastOneByteForByte(t *testing.T) {
	w := newWorld(t, fake.ByTurn(calls("look <a&b>"), calls("look \u2028é"), calls("refund c"), done, done))
	w.behave = func(_ context.Context, u use) (string, error) { return u.What + "\xff\x00", nil }
	request := halter.Request{Thread: "one", Tools: everyTool, Workspace: &halter.Workspace{Dir: folder(t, map[string]string{"AGENTS.md": "Be kind."})}}
	run := w.parks(request)
	w.restart()
	w.approve(run)
	w.restart()
	w.completes(request)

	var last struct{ Messages, Tools json.RawMessage }
	for i, r := range w.model.Requests() {
		var next struct{ Messages, Tools json.RawMessage }
		require.NoError(t, json.Unmarshal(r.Body, &next))
		if i > 0 {
			assert.Equal(t, string(last.Tools), string(next.Tools))
			assert.True(t, bytes.HasPrefix(next.Messages, bytes.TrimSuffix(last.Messages, []byte("]"))), "request %d", i+1)
		}
		last = next
	}
}

func manyTools(o *halter.Options) {
	type arguments struct {
		Account string `json:"account" jsonschema:"the account to work on"`
	}
	o.Tools = nil
	for i := range 500 {
		name, description := fmt.Sprint("report_", i), fmt.Sprint("Prepare report number ", i, " for an account.")
		if i == 321 {
			description = "Look the weather up."
		}
		o.Tools = append(o.Tools, halter.NewTool(name, description, func(context.Context, halter.Call, arguments) (string, error) { return name, nil }))
	}
}

func TestManyToolsAreSearchedDescribedAndThenCalled(t *testing.T) {
	w := newWorld(t, fake.ByTurn(
		fake.Calling("search_tools", `{"query":"weather"}`), fake.Calling("describe_tool", `{"name":"report_321"}`),
		fake.Calling("report_321", `{"account":"a"}`), done,
	), manyTools)
	w.completes(halter.Request{})

	assert.Equal(t, []string{"search_tools", "describe_tool"}, toolNames(w.request(1)))
	assert.Equal(t, "report_321: Look the weather up.\n", w.request(2).Last().Text)
	assert.Contains(t, w.request(3).Last().Text, "the account to work on")
	assert.Contains(t, toolNames(w.request(3)), "report_321")
	assert.Equal(t, "report_321", w.request(4).Last().Text)

	w.restart(func(o *halter.Options) { o.ShowAllTools = true })
	w.completes(halter.Request{})
	assert.Len(t, w.request(5).Tools, 500)
	assert.Less(t, len(w.request(1).Body), len(w.request(5).Body)/10)
	t.Logf("the first request has %d bytes, and %d with all tools shown", len(w.request(1).Body), len(w.request(5).Body))
}

func TestSearchFindsOnlyToolsThatTheRunMayUse(t *testing.T) {
	w := newWorld(t, fake.ByTurn(fake.Calling("search_tools", `{"query":"weather"}`), fake.Calling("report_321", `{"account":"a"}`), done), manyTools)
	run := w.completes(halter.Request{Tools: []string{"report_1*"}})
	assert.NotContains(t, w.request(2).Last().Text, "report_321")
	assert.Equal(t, []string{"completed", "refused"}, w.outcomes(run))
}

func TestAToolCannotTakeANameThatIsInUse(t *testing.T) {
	for _, name := range []string{"", "shell", "pay", "p*"} {
		options := baseOptions(t.TempDir(), "", nil)
		options.Tools = slices.Insert(options.Tools, 0, halter.NewTool(name, "", func(context.Context, halter.Call, struct{}) (int, error) { return 0, nil }))
		_, err := halter.Open(options)
		assert.ErrorIs(t, err, halter.ErrInvalid, name)
	}
}
