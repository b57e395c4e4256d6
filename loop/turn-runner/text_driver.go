package turnrunner

import "github.com/halter-run/halter/contracts"

// textDriver is the least that a loop can be: it asks, with no tools, and claims the reply.
type textDriver struct{}

func (textDriver) Describe() string { return "text 1" }

func (textDriver) Drive(host contracts.Host) contracts.Exit {
	for {
		exit, err := askWithoutTools(host)
		if err != nil {
			return contracts.ExitFor(err)
		}
		switch verdict, err := host.ClaimExit(exit); {
		case err != nil:
			return contracts.ExitFor(err)
		case verdict.Rejection == nil:
			return exit
		case verdict.Rejection.Kind != contracts.InputPending:
			return contracts.ExitFor(verdict.Rejection)
		}
	}
}

func askWithoutTools(host contracts.Host) (contracts.Exit, error) {
	if _, err := host.DrainInput(); err != nil {
		return contracts.Exit{}, err
	}
	prompt, err := host.BuildPrompt(contracts.PromptRequest{NoTools: true})
	if err != nil {
		return contracts.Exit{}, err
	}
	reply, err := host.CallModel(contracts.ModelRequest{Prompt: prompt})
	if err == nil && !reply.HasText {
		err = contracts.Failf(contracts.EmptyReply, "the model's reply has no text")
	}
	if err == nil && reply.Truncated {
		err = contracts.Failf(contracts.LoopError, "the model's reply was cut off at its output limit")
	}
	return contracts.Exit{Kind: contracts.ExitCompleted, Evidence: reply.Ref}, err
}
