package contestant

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// Client keeps a connection for each of many runs; Go's default keeps two.
var Client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}

// Message is a message of Chat Completions.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content,omitempty"`
	CallID  string `json:"tool_call_id,omitempty"`
	Calls   []struct {
		ID       string `json:"id"`
		Type     string `json:"type"`
		Function struct {
			Name      string `json:"name"`
			Arguments string `json:"arguments"`
		} `json:"function"`
	} `json:"tool_calls,omitempty"`
}

// Step makes a model call or a tool call, and may record it.
type Step func(call func(context.Context) (Message, error)) (Message, error)

const requestHead = `{"model":"` + Model + `","tools":[{"type":"function","function":{"name":"` + ToolName +
	`","description":"` + ToolDescription + `","parameters":{"type":"object","properties":{"number":{"type":"integer"}},` +
	`"required":["number"]}}}],"messages":[{"role":"user","content":"` + Task + `"}`

// BareLoop is the least that an agent can do: it encodes each message once, and does not stream.
func BareLoop(url string, step Step) (string, error) {
	body := []byte(requestHead)
	add := func(m Message) {
		encoded, _ := json.Marshal(m) // it holds only strings
		body = append(append(body, ','), encoded...)
	}
	for {
		reply, err := step(func(ctx context.Context) (Message, error) { return complete(ctx, url, append(body, "]}"...)) })
		if err != nil || len(reply.Calls) == 0 {
			return reply.Content, err
		}
		add(reply)
		for _, call := range reply.Calls {
			result, err := step(func(context.Context) (Message, error) {
				var in Arguments
				err := json.Unmarshal([]byte(call.Function.Arguments), &in)
				return Message{Role: "tool", CallID: call.ID, Content: Tool(in)}, err
			})
			if err != nil {
				return "", err
			}
			add(result)
		}
	}
}

func complete(ctx context.Context, url string, body []byte) (Message, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		return Message{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := Client.Do(request)
	if err != nil {
		return Message{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return Message{}, err
	}
	var completion struct{ Choices []struct{ Message Message } }
	if json.Unmarshal(data, &completion) != nil || len(completion.Choices) == 0 {
		return Message{}, fmt.Errorf("%s: %s", response.Status, data)
	}
	return completion.Choices[0].Message, nil
}
