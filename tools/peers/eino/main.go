// Command eino is the benchmark's contestant on eino's ReAct agent, streamed.
package main

import (
	"context"

	"github.com/cloudwego/eino-ext/components/model/openai"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"

	"github.com/halter-run/halter/tools/bench/contestant"
)

func main() { contestant.Main(open) }

func open(setup contestant.Setup) (contestant.Agent, error) {
	ctx := context.Background()
	model, err := openai.NewChatModel(ctx, &openai.ChatModelConfig{BaseURL: setup.URL, Model: contestant.Model, HTTPClient: contestant.Client})
	if err != nil {
		return nil, err
	}
	record, err := utils.InferTool(contestant.ToolName, contestant.ToolDescription,
		func(_ context.Context, in contestant.Arguments) (string, error) { return contestant.Tool(in), nil })
	if err != nil {
		return nil, err
	}
	agent, err := react.NewAgent(ctx, &react.AgentConfig{
		ToolCallingModel: model,
		ToolsConfig:      compose.ToolsNodeConfig{Tools: []tool.BaseTool{record}},
		MaxStep:          2*setup.Turns + 2,
	})
	return func(ctx context.Context) (string, error) {
		stream, err := agent.Stream(ctx, []*schema.Message{schema.UserMessage(contestant.Task)})
		if err != nil {
			return "", err
		}
		answer, err := schema.ConcatMessageStream(stream)
		if err != nil {
			return "", err
		}
		return answer.Content, nil
	}, err
}
