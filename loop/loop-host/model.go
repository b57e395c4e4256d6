package loophost

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/feed"
	"github.com/halter-run/halter/kernel/turn"
	"github.com/halter-run/halter/loop/loop-host/gateway"
)

// conversation is a run's calls to one model.
type conversation struct {
	route *gateway.Route
	*gateway.Conversation
}

// model returns the run's model for route 0, and its fallbacks after that.
func (b *Base) model(route int) (string, error) {
	models := b.run.Spec.Models
	switch {
	case route == 0:
		return models.Main, nil
	case route < 0 || route > len(models.Fallbacks):
		return "", contracts.Failf(contracts.LoopError, "the loop asked for route %d, and the run has %d fallbacks", route, len(models.Fallbacks))
	}
	return models.Fallbacks[route-1], nil
}

func (b *Base) conversationOn(route int) (*conversation, error) {
	model, err := b.model(route)
	if err != nil {
		return nil, err
	}
	if b.conversations[model] == nil {
		if b.conversations[model], err = b.newConversation(model); err != nil {
			return nil, err
		}
	}
	return b.conversations[model], nil
}

func (b *Base) newConversation(model string) (*conversation, error) {
	route, err := b.factory.Gateway.Route(model)
	if err != nil {
		return nil, err
	}
	return &conversation{route, route.Conversation()}, nil
}

func (b *Base) limits(c *conversation) (gateway.Limits, error) {
	limits, err := c.route.Limits(b.run.Context())
	return limits, asFailure(err)
}

func (b *Base) measure() (contracts.Context, error) {
	c, err := b.conversationOn(b.route)
	if err != nil {
		return contracts.Context{}, err
	}
	limits, err := b.limits(c)
	if err != nil {
		return contracts.Context{}, err
	}
	preamble, err := b.surface.preamble(b.surface.requested)
	if err != nil {
		return contracts.Context{}, err
	}
	return contracts.Context{Window: limits.Window, Used: b.run.PromptSize(preamble.Bytes).Likely, TurnsLeft: b.run.TurnsLeft()}, nil
}

func (b *Base) callModel(request contracts.ModelRequest) (contracts.Reply, error) {
	prompt, err := b.run.Prompt(request.Prompt)
	if err != nil {
		return contracts.Reply{}, err
	}
	c, err := b.conversationOn(request.Route)
	if err != nil {
		return contracts.Reply{}, err
	}
	if request.Route != b.route {
		b.route = request.Route
		b.run.Show(feed.Note, "falling back to "+c.route.ID())
	}
	call, response, err := b.send(c, prompt.Size, true, gateway.Request{
		System: prompt.System, Tools: prompt.Tools, Messages: prompt.Messages,
		Effort: b.run.Spec.Models.Effort, Ordinal: b.run.Replies(),
	})
	lastRoute := request.Route == len(b.run.Spec.Models.Fallbacks)
	if failure, ok := errors.AsType[*gateway.Error](err); ok && failure.RetryAfter > 0 && lastRoute {
		until := time.Now().Add(failure.RetryAfter)
		reason := fmt.Sprintf("%s; resume the run after %s", failure.Message, until.Format(time.DateTime))
		return contracts.Reply{}, b.run.ParkAt(event.Gate{Kind: event.TimeGate, Until: until, Reason: reason})
	}
	if err != nil {
		return contracts.Reply{}, asFailure(err)
	}
	if _, err := b.screen(contracts.Subject{Point: contracts.AfterModel, Model: c.route.ID(), Text: response.Message.Text()}); err != nil {
		call.Retract()
		call.End(response.Tokens, nil)
		return contracts.Reply{}, err
	}
	if prompt.Lone { // it offered no tools, and its loop would never close a call
		response.Message.Blocks = slices.DeleteFunc(response.Message.Blocks, func(block contracts.Block) bool { return block.Kind == contracts.BlockCall })
	}
	reply := call.End(response.Tokens, response.Message)
	reply.Truncated = response.Truncated
	return reply, nil
}

// send reserves a model call and makes it. Unless it fails, the caller ends the call.
func (b *Base) send(c *conversation, size turn.Size, showText bool, request gateway.Request) (*turn.ModelCall, gateway.Response, error) {
	limits, err := b.limits(c)
	if err != nil {
		return nil, gateway.Response{}, err
	}
	if _, err := b.screen(contracts.Subject{Point: contracts.BeforeModel, Model: c.route.ID()}); err != nil {
		return nil, gateway.Response{}, err
	}
	quote := turn.Quote{Model: c.route.ID(), Prices: c.route.Prices(), Prompt: size, MaxOutput: limits.MaxOutput}
	call, err := b.run.BeginModelCall(quote)
	if err != nil {
		return nil, gateway.Response{}, err
	}
	request.MaxOutput = call.MaxOutput
	listener := gateway.Listener{
		Retrying: func(reason string, wait time.Duration) {
			b.run.Show(feed.Note, fmt.Sprintf("%s; trying again in %v", reason, wait.Round(100*time.Millisecond)))
		},
		Again: func(consumed contracts.Tokens) (maxOutput int, err error) {
			call.End(consumed, nil)
			quote.Retry = true
			if call, err = b.run.BeginModelCall(quote); err != nil {
				return 0, err
			}
			return call.MaxOutput, nil
		},
	}
	if showText {
		listener.Text, listener.Retract = func(delta string) { call.ShowText(delta) }, func() { call.Retract() }
	}

	response, err := c.Send(b.run.Context(), request, listener)
	if _, reported := errors.AsType[*gateway.Error](err); reported {
		call.End(response.Tokens, nil)
	} else if err != nil && call != nil {
		call.Lose()
	}
	return call, response, err
}

// asFailure makes a provider's error part of the run's history.
func asFailure(err error) error {
	if failure, ok := errors.AsType[*gateway.Error](err); ok {
		return &contracts.Failure{Kind: failure.Kind, Message: failure.Message}
	}
	return err
}
