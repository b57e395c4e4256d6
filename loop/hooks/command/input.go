package command

import (
	"encoding/json"
	"path"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/hooks"
)

type input struct {
	SessionID      contracts.ThreadID `json:"session_id"`
	TranscriptPath string             `json:"transcript_path"`
	Cwd            string             `json:"cwd"`
	PermissionMode string             `json:"permission_mode"`
	Event          string             `json:"hook_event_name"`
	RunID          contracts.RunID    `json:"halter_run_id"`
	Scope          string             `json:"halter_scope"`

	ToolName     string         `json:"tool_name,omitempty"`
	ToolUseID    string         `json:"tool_use_id,omitempty"`
	ToolInput    map[string]any `json:"tool_input,omitzero"`
	ToolResponse *response      `json:"tool_response,omitempty"`
	Error        string         `json:"error,omitempty"`

	StopHookActive *bool   `json:"stop_hook_active,omitempty"`
	LastMessage    *string `json:"last_assistant_message,omitempty"`
}

// response has the fields that scripts read of any tool's. A shell's two streams are one.
type response struct {
	Success  bool   `json:"success"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	FilePath string `json:"filePath,omitempty"`
}

// encode writes an event for a script whose working folder is cwd. It escapes no
// more than it must, since scripts grep their input for text such as && and >.
func encode(e hooks.Event, cwd string) ([]byte, error) {
	in := input{
		SessionID: e.Run.Thread, TranscriptPath: "/dev/null", Cwd: cwd, PermissionMode: "default",
		Event: eventName(e), RunID: e.Run.ID, Scope: e.Run.Scope, ToolUseID: e.Key,
	}
	var file string
	if e.Point == contracts.BeforeExit {
		in.StopHookActive, in.LastMessage = &e.DeniedBefore, &e.Text
	} else {
		args, err := e.Args()
		if err != nil {
			return nil, err
		}
		in.ToolName, in.ToolInput, file = translate(e.Tool, args, cwd)
	}
	if e.Point == contracts.AfterTool {
		in.ToolResponse = &response{Success: e.Status == contracts.CallCompleted, Stdout: e.Text, FilePath: file}
		if !in.ToolResponse.Success {
			in.Error = e.Text
		}
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(in)
	return []byte(out.String()), err
}

// translate adds the protocol's arguments to a call's own, and returns the file that it names.
func translate(tool string, args map[string]any, cwd string) (name string, _ map[string]any, file string) {
	name, renamed := alias(tool)
	for ours, theirs := range renamed {
		if value, given := args[ours]; given {
			args[theirs] = value
		}
	}
	if given, ok := args["path"].(string); ok && renamed["path"] != "" {
		if file = path.Clean(given); !path.IsAbs(file) {
			file = path.Join(cwd, file)
		}
		args["file_path"] = file
	}
	return name, args, file
}
