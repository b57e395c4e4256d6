package provider

import (
	"bytes"
	"fmt"
	"net/http"
)

// reply is a text, or else the call for a record.
type reply struct {
	text            string
	call            int
	tool, arguments string
}

type api struct {
	write  func(w http.ResponseWriter, request []byte, r reply)
	decode func(request []byte) (history, error)
}

var apis = map[string]api{
	"/v1/chat/completions": {writeChat, decodeChat},
	"/v1/responses":        {writeResponse, decodeResponses},
}

// Each reply leaves in one write, because it fits net/http's buffer. Its
// strings are printable ASCII, for which %q writes JSON.

const outputTokens = 10

func writeChat(w http.ResponseWriter, request []byte, r reply) {
	const start = `{"id":"chatcmpl-bench","object":%q,"created":1,"model":"bench","choices":[{"index":0,`
	message, finish := fmt.Sprintf(`{"role":"assistant","content":%q}`, r.text), "stop"
	if r.call > 0 {
		finish = "tool_calls"
		message = fmt.Sprintf(`{"role":"assistant","tool_calls":[{"index":0,"id":"call_%d","type":"function","function":{"name":%q,"arguments":%q}}]}`,
			r.call, r.tool, r.arguments)
	}
	input := len(request) / 4
	end := fmt.Sprintf(`"finish_reason":%q}],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}}`,
		finish, input, outputTokens, input+outputTokens)
	streamed := []byte(`"stream":true`)
	if !bytes.Contains(head(request), streamed) && !bytes.Contains(tail(request), streamed) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, start+`"message":%s,%s`, "chat.completion", message, end)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: "+start+`"delta":%s}]}`+"\n\n", "chat.completion.chunk", message)
	fmt.Fprintf(w, "data: "+start+`"delta":{},%s`+"\n\ndata: [DONE]\n\n", "chat.completion.chunk", end)
}

func writeResponse(w http.ResponseWriter, request []byte, r reply) {
	item := fmt.Sprintf(`{"type":"message","id":"msg_1","role":"assistant","content":[{"type":"output_text","text":%q}]}`, r.text)
	if r.call > 0 {
		item = fmt.Sprintf(`{"type":"function_call","id":"fc_%d","call_id":"call_%[1]d","name":%q,"arguments":%q}`, r.call, r.tool, r.arguments)
	}
	input := len(request) / 4
	w.Header().Set("Content-Type", "text/event-stream")
	event := func(kind, fields string) { fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q,%s}\n\n", kind, fields) }
	event("response.created", fmt.Sprintf(`"response":{"id":"resp_%d"}`, r.call))
	event("response.output_item.done", `"output_index":0,"item":`+item)
	event("response.completed", fmt.Sprintf(`"response":{"id":"resp_%d","usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}`,
		r.call, input, outputTokens, input+outputTokens))
}
