package gateway

import "github.com/halter-run/halter/contracts"

// Rough sizes, for providers that report no usage.
const (
	bytesPerToken    = 4
	tokensPerMessage = 4
	tokensPerImage   = 1500
)

// withEstimates fills in the counts that a provider left out.
func withEstimates(tokens contracts.Tokens, request Request, reply []contracts.Block) contracts.Tokens {
	if tokens.Input <= 0 {
		tokens.Input = estimatePrompt(request)
	}
	if tokens.Output <= 0 {
		tokens.Output = estimateBlocks(reply)
	}
	tokens.CacheRead = min(max(tokens.CacheRead, 0), tokens.Input)
	tokens.CacheWrite = min(max(tokens.CacheWrite, 0), tokens.Input-tokens.CacheRead)
	return tokens
}

func estimatePrompt(request Request) int {
	size := len(request.System)
	for _, tool := range request.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	tokens := size / bytesPerToken
	for _, message := range request.Messages {
		tokens += tokensPerMessage + estimateBlocks(message.Blocks)
	}
	return tokens
}

func estimateBlocks(blocks []contracts.Block) int {
	tokens := 0
	for i := range blocks {
		if block := &blocks[i]; block.Kind == contracts.BlockImage {
			tokens += tokensPerImage
		} else {
			tokens += (len(block.Tool) + len(block.Text) + bytesPerToken - 1) / bytesPerToken
		}
	}
	return tokens
}

func sum(a, b contracts.Tokens) contracts.Tokens {
	return contracts.Tokens{
		Input: a.Input + b.Input, CacheRead: a.CacheRead + b.CacheRead,
		CacheWrite: a.CacheWrite + b.CacheWrite, Output: a.Output + b.Output,
	}
}
