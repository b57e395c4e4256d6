package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/wire"
)

// Request is one model call. Its messages must never change once they have been sent.
type Request struct {
	System   string
	Tools    []contracts.ToolSpec
	Messages []*contracts.Message
	Effort   string
	// MaxOutput of 0 sends no limit, unless one is configured or the API demands one.
	MaxOutput int
	// Ordinal is how many replies the run has had. It picks a script's line.
	Ordinal int
}

// Listener follows a call, on the goroutine that made it. Any field may be nil.
type Listener struct {
	Text func(delta string)
	// Retract takes back all the text of this call so far.
	Retract func()
	// Retrying announces a wait before another attempt.
	Retrying func(reason string, wait time.Duration)
	// Again takes over the tokens that a failed attempt consumed, before another
	// is made. It returns that attempt's MaxOutput, or the error that ends the call.
	Again func(consumed contracts.Tokens) (maxOutput int, err error)
}

// Response is a model's reply.
type Response struct {
	// Message has no blocks if the model gave neither text nor calls.
	Message *contracts.Message
	// Tokens is what the call consumed, failed attempts included unless Again took them. Where the
	// provider does not say, it is an estimate.
	Tokens contracts.Tokens
	// Truncated means that the reply ran into the output limit.
	Truncated bool
}

// patience is how long the gateway bears with a provider.
type patience struct {
	attempts    int
	firstWait   time.Duration // doubles with each attempt
	longestWait time.Duration // a provider that asks for more gets no retry
	idle        time.Duration // silence before or within a reply
	linger      time.Duration // silence after a whole reply, while its usage is due
}

var defaultPatience = patience{
	attempts: 6, firstWait: 500 * time.Millisecond, longestWait: time.Minute,
	idle: 5 * time.Minute, linger: 2 * time.Second,
}

// Conversation is one run's calls on a route. It belongs to one goroutine.
type Conversation struct {
	route   *Route
	encoder *wire.Encoder
	reached bool // the server has answered, so a refused connection is an outage and not a wrong address
}

// Conversation starts a conversation.
func (r *Route) Conversation() *Conversation {
	c := &Conversation{route: r}
	if r.server != nil {
		c.encoder = wire.NewEncoder(r.server.protocol, r.id)
	}
	return c
}

// Send calls the model, and retries what may pass. An error is an *Error, or
// the cause of the context's end; with either, Response.Tokens is what was consumed.
func (c *Conversation) Send(ctx context.Context, request Request, listener Listener) (Response, error) {
	r := c.route
	if ctx.Err() != nil {
		return Response{}, context.Cause(ctx)
	}
	if r.script != nil {
		return r.script.reply(r.id, request, listener)
	}
	settings := wire.Settings{
		Model: r.name, System: request.System, Tools: request.Tools, Effort: request.Effort,
		MaxOutput: cmp.Or(request.MaxOutput, r.config.MaxOutput), ModelMaxOutput: r.entry().limits.MaxOutput,
		Options: r.config.Options, Quirks: r.quirks(),
	}
	if err := r.checkFit(ctx, request); err != nil {
		return Response{}, err
	}

	var spent contracts.Tokens
	for attempt := 1; ; {
		response, err := c.attempt(ctx, settings, request, listener)
		spent = sum(spent, response.Tokens)
		if response.Tokens = spent; err == nil {
			return response, nil
		}
		c.encoder.Release()
		if ctx.Err() != nil {
			return response, context.Cause(ctx)
		}
		if c.learn(&settings, err) {
			continue
		}
		failure, transient := r.server.explain(r.id, err, c.reached)
		failure.Tokens = spent
		if !transient {
			return response, failure
		}
		wait, ok := r.gateway.patience.wait(attempt, failure)
		if !ok {
			return response, failure
		}
		if listener.Retrying != nil {
			listener.Retrying(failure.Message, wait)
		}
		select {
		case <-time.After(wait):
			attempt++
		case <-ctx.Done():
			return response, context.Cause(ctx)
		}
		if listener.Again != nil && spent != (contracts.Tokens{}) {
			maxOutput, err := listener.Again(spent)
			if err != nil {
				return Response{}, err
			}
			spent, settings.MaxOutput = contracts.Tokens{}, cmp.Or(maxOutput, r.config.MaxOutput)
		}
	}
}

// learn keeps what an error tells of the model, and reports whether the
// request has been changed to suit it. Each quirk changes at most once.
func (c *Conversation) learn(settings *wire.Settings, err error) bool {
	fault, ok := errors.AsType[*wire.Fault](err)
	if !ok {
		return false
	}
	if fault.Window > 0 {
		c.route.window.Store(int64(fault.Window))
	}
	before := settings.Quirks
	switch fault.Cause {
	case wire.Refused:
		settings.Quirks = c.route.server.protocol.Adapt(*settings, fault.Message)
	case wire.NoVision:
		settings.Quirks |= wire.Blind
	}
	return settings.Quirks != before
}

// wait returns the pause after a failed attempt. If there should be no other
// attempt, it adds the reason to the failure.
func (p patience) wait(attempt int, failure *Error) (time.Duration, bool) {
	asked := failure.RetryAfter
	if asked > p.longestWait {
		failure.Message += fmt.Sprintf("; it asks for a wait of %s", asked.Round(time.Second))
		return 0, false
	}
	failure.RetryAfter = 0
	if attempt >= p.attempts {
		failure.Message += fmt.Sprintf("; gave up after %d attempts", attempt)
		return 0, false
	}
	backoff := p.firstWait << (attempt - 1)
	return cmp.Or(asked, backoff-rand.N(backoff/4)), true // the jitter spreads out runs that failed together
}

// attempt makes one request. Its response counts tokens even with an error.
func (c *Conversation) attempt(ctx context.Context, settings wire.Settings, request Request, listener Listener) (Response, error) {
	r := c.route
	body, err := c.encoder.Encode(settings, request.Messages)
	if err != nil {
		return Response{}, &wire.Fault{Cause: wire.Refused, Message: "the request cannot be encoded: " + err.Error()}
	}
	shown := false
	decoder := r.server.protocol.Decoder(func(delta string) {
		if listener.Text != nil && delta != "" {
			shown = true
			listener.Text(delta)
		}
	})
	err = c.post(ctx, body, decoder)
	reply := decoder.Reply()
	var message *contracts.Message
	if err == nil {
		message, err = reply.Message()
	}
	if shown && listener.Retract != nil && (err != nil || len(message.Blocks) == 0) {
		listener.Retract()
	}

	tokens := reply.Tokens
	if err == nil || len(reply.Blocks) > 0 {
		tokens = withEstimates(tokens, request, reply.Blocks)
	}
	if err != nil {
		return Response{Tokens: tokens}, err
	}
	r.learnQuirks(settings.Quirks)
	message.Origin = r.id
	for i, block := range message.Blocks {
		message.Blocks[i].Tool = c.encoder.OwnName(block.Tool)
	}
	return Response{Message: message, Tokens: tokens, Truncated: reply.Truncated()}, nil
}
