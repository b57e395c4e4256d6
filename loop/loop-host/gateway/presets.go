package gateway

import (
	"github.com/halter-run/halter/loop/loop-host/wire"
	"github.com/halter-run/halter/loop/loop-host/wire/anthropic"
)

// preset is a provider that works without configuration.
type preset struct {
	name         string // also its id in the catalogue
	api          string // empty for Chat Completions
	baseURL      string
	keyEnv       string // empty if it takes no key
	urlEnv       string
	defaultModel string
	quirks       wire.Quirks
}

var presets = []preset{
	{name: "openai", baseURL: "https://" + openAIHost + "/v1", keyEnv: "OPENAI_API_KEY", urlEnv: "OPENAI_BASE_URL", defaultModel: "gpt-5.6-sol"},
	{name: "anthropic", api: anthropic.Name, baseURL: "https://api.anthropic.com", keyEnv: "ANTHROPIC_API_KEY", urlEnv: "ANTHROPIC_BASE_URL", defaultModel: "claude-sonnet-5"},
	{name: "gemini", baseURL: "https://generativelanguage.googleapis.com/v1beta/openai", keyEnv: "GEMINI_API_KEY", defaultModel: "gemini-3.1-pro-preview-customtools", quirks: wire.SignedCalls},
	{name: "openrouter", baseURL: "https://openrouter.ai/api/v1", keyEnv: "OPENROUTER_API_KEY", defaultModel: "anthropic/claude-sonnet-4.6"},
	{name: "vercel", baseURL: "https://ai-gateway.vercel.sh/v1", keyEnv: "AI_GATEWAY_API_KEY", defaultModel: "anthropic/claude-sonnet-4.6"},
	{name: "mistral", baseURL: "https://api.mistral.ai/v1", keyEnv: "MISTRAL_API_KEY", defaultModel: "mistral-large-latest", quirks: wire.ShortIDs | wire.NoUserAfterTool | wire.NoStreamOptions},
	{name: "deepseek", baseURL: "https://api.deepseek.com/v1", keyEnv: "DEEPSEEK_API_KEY", defaultModel: "deepseek-v4-pro", quirks: wire.ReasonedCalls},
	{name: "groq", baseURL: "https://api.groq.com/openai/v1", keyEnv: "GROQ_API_KEY", defaultModel: "moonshotai/kimi-k2-instruct-0905"},
	{name: "xai", baseURL: "https://api.x.ai/v1", keyEnv: "XAI_API_KEY", defaultModel: "grok-4.5"},
	{name: "cerebras", baseURL: "https://api.cerebras.ai/v1", keyEnv: "CEREBRAS_API_KEY", defaultModel: "gpt-oss-120b"},
	{name: "fireworks", baseURL: "https://api.fireworks.ai/inference/v1", keyEnv: "FIREWORKS_API_KEY", defaultModel: "accounts/fireworks/models/deepseek-v4-pro-0813"},
	{name: "moonshot", baseURL: "https://api.moonshot.ai/v1", keyEnv: "MOONSHOT_API_KEY", defaultModel: "kimi-k3", quirks: wire.ReasonedCalls},
	{name: "zai", baseURL: "https://api.z.ai/api/paas/v4", keyEnv: "ZAI_API_KEY", defaultModel: "glm-5.2"},
	{name: "together", baseURL: "https://api.together.xyz/v1", keyEnv: "TOGETHER_API_KEY"},
	// HF_TOKEN is set for downloads far more often than for inference, so it picks no default.
	{name: "huggingface", baseURL: "https://router.huggingface.co/v1", keyEnv: "HF_TOKEN"},
	{name: ollamaProvider, baseURL: "http://127.0.0.1:" + ollamaPort + "/v1", urlEnv: "OLLAMA_HOST"},
	{name: "llamacpp", baseURL: "http://127.0.0.1:8080/v1"},
	{name: "lmstudio", baseURL: "http://127.0.0.1:1234/v1"},
	{name: "vllm", baseURL: "http://127.0.0.1:8000/v1"},
}

const openAIHost = "api.openai.com"

// presetNamed returns the zero preset for an unknown name.
func presetNamed(name string) preset {
	for _, p := range presets {
		if p.name == name {
			return p
		}
	}
	return preset{}
}
