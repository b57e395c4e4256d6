package halter_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	halter "github.com/halter-run/halter/app"
)

// open returns a runtime in a temporary home, whose model gives these replies.
// For a real one, set Model to PROVIDER/NAME and Environ to os.Environ().
func open(options halter.Options, replies ...string) (rt *halter.Runtime, cleanUp func()) {
	options.Home = must(os.MkdirTemp("", "halter"))
	script := filepath.Join(options.Home, "replies.jsonl")
	if err := os.WriteFile(script, []byte(strings.Join(replies, "\n")), 0o600); err != nil {
		log.Fatal(err)
	}
	options.Model = "script/" + script
	rt = must(halter.Open(options))
	return rt, func() { _, _ = rt.Close(), os.RemoveAll(options.Home) }
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func Example() {
	rt, cleanUp := open(halter.Options{}, `{"text": "Canberra."}`)
	defer cleanUp()

	run := must(rt.Run(context.Background(), halter.Request{Task: "What is the capital of Australia?"}))
	fmt.Println(run.Status, run.Answer)
	// Output: completed Canberra.
}

// A typed Go function becomes a tool. Its arguments are checked against their schema before it is called.
func ExampleNewTool() {
	type query struct {
		SKU string `json:"sku" jsonschema:"the article's number"`
	}
	type stock struct {
		Units int `json:"units"`
	}
	inStock := halter.NewTool("in_stock", "Count the units of an article.",
		func(_ context.Context, call halter.Call, q query) (stock, error) {
			fmt.Println("counting", q.SKU, "for", call.Scope)
			return stock{Units: 12}, nil
		}, halter.ReadOnly)

	rt, cleanUp := open(halter.Options{Tools: []halter.Tool{inStock}},
		`{"calls": [{"tool": "in_stock", "arguments": {"sku": "A-7"}}]}`,
		`{"text": "There are 12."}`)
	defer cleanUp()

	run := must(rt.Run(context.Background(), halter.Request{Task: "How many A-7 are left?", Scope: "acme"}))
	for _, message := range must(rt.Messages(run.Thread))[2:] {
		fmt.Printf("%s: %s\n", message.Role, message.Text())
	}
	// Output:
	// counting A-7 for acme
	// tool: {"units":12}
	// assistant: There are 12.
}

// A call that needs approval parks its run, which holds no process until someone answers.
func ExampleRuntime_Approve() {
	type release struct {
		Version string `json:"version"`
	}
	deploy := halter.NewTool("deploy", "Put a version into production.",
		func(_ context.Context, _ halter.Call, r release) (string, error) {
			fmt.Println("deploying", r.Version)
			return "deployed", nil
		}, halter.NeedsApproval)

	rt, cleanUp := open(halter.Options{Tools: []halter.Tool{deploy}},
		`{"calls": [{"tool": "deploy", "arguments": {"version":"1.4"}}]}`,
		`{"text": "1.4 is live."}`)
	defer cleanUp()

	run := must(rt.Run(context.Background(), halter.Request{Task: "Ship 1.4."}))
	gate := run.Gates[0]
	fmt.Printf("%s: %s %s\n", run.Status, gate.Tool, gate.Arguments)

	must(rt.Approve(gate.ID))
	fmt.Println(must(rt.Wait(context.Background(), run.ID)).Answer)
	// Output:
	// waiting: deploy {"version":"1.4"}
	// deploying 1.4
	// 1.4 is live.
}

func ExampleRuntime_Events() {
	rt, cleanUp := open(halter.Options{}, `{"text": "Hello."}`)
	defer cleanUp()

	run := must(rt.Start(halter.Request{Task: "Say hello."}))
	for event, err := range rt.Events(context.Background(), run.ID, 0) {
		switch must(event, err).Kind {
		case halter.EventMessage, halter.EventReply:
			fmt.Println(event.Kind, event.Text)
		case halter.EventEnded:
			fmt.Println(event.Kind, event.Status)
		}
	}
	// Output:
	// message Say hello.
	// reply Hello.
	// ended completed
}

// An answer that does not fit the schema goes back to the model with the reason.
func ExampleRequest_schema() {
	rt, cleanUp := open(halter.Options{}, `{"text": "It looks urgent."}`, `{"text": "{\"urgent\": true}"}`)
	defer cleanUp()

	run := must(rt.Run(context.Background(), halter.Request{
		Task:   "Triage this ticket: the site is down.",
		Schema: json.RawMessage(`{"type": "object", "properties": {"urgent": {"type": "boolean"}}, "required": ["urgent"]}`),
	}))
	fmt.Printf("%s after %d model calls\n", run.Result, run.Usage.ModelCalls)
	// Output: {"urgent":true} after 2 model calls
}

// Tools work in a stage of the workspace. With Review, the changes wait there for Apply.
func ExampleWorkspace() {
	rt, cleanUp := open(halter.Options{},
		`{"calls": [{"tool": "write_file", "arguments": {"path": "NOTES.md", "content": "Hello.\n"}}]}`,
		`{"text": "Written."}`)
	defer cleanUp()
	dir := must(os.MkdirTemp("", "project"))
	defer os.RemoveAll(dir)

	run := must(rt.Run(context.Background(), halter.Request{
		Task:      "Start a file of notes.",
		Tools:     []string{"read_file", "write_file"},
		Workspace: &halter.Workspace{Dir: dir, Review: true},
	}))
	fmt.Println(run.Changes, run.Stage, len(must(os.ReadDir(dir))))
	run = must(rt.Apply(run.ID))
	fmt.Println(run.Changes, run.Stage, len(must(os.ReadDir(dir))))
	// Output:
	// [{NOTES.md added}] staged 0
	// [{NOTES.md added}] applied 1
}
