package agentloop

import "github.com/halter-run/halter/contracts"

// ContextStrategy decides what goes into the next prompt.
type ContextStrategy interface {
	prompt(*state) contracts.PromptRequest
}

// AlwaysOfferTools keeps the tools in every prompt, and so its prefix stable.
func AlwaysOfferTools() ContextStrategy { return alwaysOfferTools{} }

type alwaysOfferTools struct{}

func (alwaysOfferTools) prompt(*state) contracts.PromptRequest { return contracts.PromptRequest{} }

// WithholdToolsOnceWarned offers no tools after the model has been told that its
// turns are running out, so that it has to answer.
func WithholdToolsOnceWarned() ContextStrategy { return withholdToolsOnceWarned{} }

type withholdToolsOnceWarned struct{}

func (withholdToolsOnceWarned) prompt(s *state) contracts.PromptRequest {
	return contracts.PromptRequest{NoTools: s.warnings > 0}
}
