package acp

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

// toolCall is a call as an editor shows it.
type toolCall struct {
	title     string
	kind      sdk.ToolKind
	input     json.RawMessage
	content   []sdk.ToolCallContent
	locations []sdk.ToolCallLocation
}

func (s *session) describe(tool, arguments string) toolCall {
	call := toolCall{title: tool, kind: sdk.ToolKindOther, input: json.RawMessage(arguments)}
	var named map[string]any
	if json.Unmarshal(call.input, &named) != nil {
		call.input, _ = json.Marshal(arguments) // any string can be
		return call
	}
	argument := func(name string) string {
		text, _ := named[name].(string)
		return text
	}
	path := argument("path")
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.dir, path)
	}
	switch tool {
	case "shell":
		call.title, call.kind = cmp.Or(argument("command"), tool), sdk.ToolKindExecute
	case "search":
		call.title, call.kind = "Search for "+argument("pattern"), sdk.ToolKindSearch
	case "fetch":
		call.title, call.kind = "Fetch "+argument("url"), sdk.ToolKindFetch
	case "spawn":
		call.title, call.kind = "Subagent: "+argument("task"), sdk.ToolKindThink
	case "read_file":
		call.title, call.kind = "Read "+argument("path"), sdk.ToolKindRead
	case "write_file":
		call.title, call.kind = "Write "+argument("path"), sdk.ToolKindEdit
		call.content = []sdk.ToolCallContent{sdk.ToolDiffContent(path, argument("content"))}
	case "edit_file":
		call.title, call.kind = "Edit "+argument("path"), sdk.ToolKindEdit
		call.content = []sdk.ToolCallContent{sdk.ToolDiffContent(path, argument("new"), argument("old"))}
	}
	if call.kind == sdk.ToolKindRead || call.kind == sdk.ToolKindEdit {
		call.locations = []sdk.ToolCallLocation{{Path: path}}
	}
	return call
}

// fenced keeps a tool's text from being read as Markdown.
func fenced(text string) string {
	longest, run := 2, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}
