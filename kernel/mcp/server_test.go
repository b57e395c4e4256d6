package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/halter-run/halter/kernel/tool"
)

// lifetime ends a child process that a broken client leaves behind.
const lifetime = time.Minute

// TestMain lets the test binary play the programs that the tests start.
func TestMain(m *testing.M) {
	ctx, cancel := context.WithTimeout(context.Background(), lifetime)
	defer cancel()
	switch os.Getenv("ROLE") {
	case "server":
		note("start")
		_ = testServer().Run(ctx, &sdk.StdioTransport{})
	case "broken":
		fmt.Fprintln(os.Stderr, strings.Repeat("noise\n", 1000)+"bad token", os.Getenv("TOKEN"))
		os.Exit(3)
	case "idle":
		<-ctx.Done()
	case "host":
		_, _ = NewClient(child("server"), Options{}).call(ctx, "spawn", json.RawMessage(`{}`))
		<-ctx.Done()
	default:
		m.Run()
	}
}

func child(role string) Server {
	self, _ := os.Executable()
	return Server{Name: "test", Command: []string{self}, Env: map[string]string{"ROLE": role}}
}

// note logs an event in the server's folder.
func note(event string) {
	if log, err := os.OpenFile("log", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintln(log, event)
		log.Close()
	}
}

func say(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

func testServer() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, &sdk.ServerOptions{PageSize: 2})
	add := func(name string, hints *sdk.ToolAnnotations, run sdk.ToolHandler) {
		server.AddTool(&sdk.Tool{Name: name, Annotations: hints, InputSchema: json.RawMessage(`{"type":"object"}`)}, run)
	}
	add("echo", &sdk.ToolAnnotations{ReadOnlyHint: true}, func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return say(string(req.Params.Arguments)), nil
	})
	add("env", &sdk.ToolAnnotations{IdempotentHint: true}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return say(strings.Join(os.Environ(), " ")), nil
	})
	add("object", nil, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return nil, errors.New("not today")
	})
	add("die", nil, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		note("die")
		fmt.Fprintln(os.Stderr, "out of luck")
		os.Exit(7)
		return nil, nil
	})
	add("hang", nil, func(ctx context.Context, _ *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	})
	// spawn leaves a process that holds the pipe "alive" open, as the server does.
	add("spawn", nil, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		alive, err := os.OpenFile("alive", os.O_WRONLY, 0)
		if err != nil {
			return nil, err
		}
		idle := exec.Command(os.Args[0])
		idle.Env, idle.Stdout = []string{"ROLE=idle"}, alive
		err = idle.Start()
		fmt.Fprint(alive, "!")
		return say("started"), err
	})
	return server
}

// run calls a tool the way the pipeline does.
func run(ctx context.Context, c *Client, name string) (tool.Result, error) {
	tools, err := c.Tools(ctx)
	for _, t := range tools {
		if t.Name == "test__"+name {
			return t.Run(ctx, tool.Call{Arguments: json.RawMessage(`{"n":9007199254740993}`)})
		}
	}
	return tool.Result{}, errors.Join(err, errors.New("no such tool"))
}
