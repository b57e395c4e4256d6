package turnrunner

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/turn"
)

// interrupted is the error type of work that was under way when its run stopped.
const interrupted = "interrupted"

// spans turns the events of one stretch of work on a run into spans in
// OpenTelemetry's GenAI conventions. A step that is served from the journal
// records no event, so it makes no span. No span holds what anyone said: an
// error is given by its kind alone. A nil *spans does nothing.
type spans struct {
	run    *turn.Run
	tracer trace.Tracer
	agent  trace.Span

	mu     sync.Mutex
	status event.Status
	used   event.Charge
	calls  map[string]*tracedCall // that are open, by key
	chat   trace.Span
	// unanswered is when chat ended without a reply. A later event says whether it failed.
	unanswered time.Time
}

type tracedCall struct {
	tool string
	span trace.Span // nil until it starts
}

// startSpans nests a child in the call that ctx is in, or else in its parent.
func startSpans(ctx context.Context, provider trace.TracerProvider, run *turn.Run, parent *spans) *spans {
	if provider == nil {
		return nil
	}
	if parent != nil && !trace.SpanContextFromContext(ctx).IsValid() {
		ctx = trace.ContextWithSpan(ctx, parent.agent)
	}
	s := &spans{
		run: run, tracer: provider.Tracer("github.com/halter-run/halter", trace.WithSchemaURL(semconv.SchemaURL)),
		status: event.Queued, calls: map[string]*tracedCall{},
	}
	spec := &run.Spec
	name := cmp.Or(spec.Agent, spec.Loop)
	if spec.Program != nil {
		name = spec.Program.Entry // its path is the host's business
	}
	s.agent = s.start(ctx, semconv.GenAIOperationNameInvokeAgent, name, trace.SpanKindInternal,
		append(modelAttributes(spec.Models.Main), semconv.GenAIAgentName(name), attribute.String("halter.run.id", string(run.ID)))...)
	for _, call := range run.OpenCalls() {
		s.opened(call.Ref, call.Tool)
	}
	run.Watch(s.add)
	return s
}

func (s *spans) start(ctx context.Context, operation attribute.KeyValue, subject string, kind trace.SpanKind, attributes ...attribute.KeyValue) trace.Span {
	_, span := s.tracer.Start(ctx, operation.Value.AsString()+" "+subject, trace.WithSpanKind(kind),
		trace.WithAttributes(append(attributes, operation, semconv.GenAIConversationID(string(s.run.Spec.Thread)))...))
	return span
}

func (s *spans) inAgent() context.Context {
	return trace.ContextWithSpan(context.Background(), s.agent)
}

// inCall returns a context for work that belongs to the open call with this key.
func (s *spans) inCall(ctx context.Context, key string) context.Context {
	if s == nil {
		return ctx
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if call := s.calls[key]; call != nil {
		return trace.ContextWithSpan(ctx, call.span)
	}
	return ctx
}

func (s *spans) add(e *event.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case e.ModelBegan != nil:
		if e.ModelBegan.Retry {
			s.endChat(string(contracts.ProviderUnavailable))
		}
		s.endChat(string(contracts.ContextOverflow)) // otherwise, only a summary that did not fit is asked for again within a step
		_, model, _ := strings.Cut(e.ModelBegan.Model, "/")
		s.chat = s.start(s.inAgent(), semconv.GenAIOperationNameChat, model, trace.SpanKindClient, modelAttributes(e.ModelBegan.Model)...)
	case e.ModelEnded != nil && s.chat != nil:
		s.replied(e)
	case e.Compacted != nil:
		s.endChat("")
	case e.Step != nil && e.Step.Failure != nil:
		s.endChat(string(e.Step.Failure.Kind))
	case e.Step != nil:
		s.endChat(string(contracts.CompactionFailed)) // nothing else goes on without a reply
	case e.Gated != nil && e.Gated.Kind == event.TimeGate:
		s.endChat(string(contracts.ProviderUnavailable))
	case e.CallOpened != nil:
		s.opened(turn.CallRef(s.run.Spec.RefSpace, e.Seq, 0), e.CallOpened.Tool)
	case e.CallBegan != nil:
		s.startCall(e.CallBegan.Call)
	case e.CallEnded != nil:
		s.endCall(e.CallEnded)
	case e.Paused != nil && s.run.Signal() == contracts.Parked:
		s.status = event.Waiting
	case e.Ended != nil:
		if s.status = e.Ended.Status; e.Ended.Failure != nil {
			fail(s.agent, string(e.Ended.Failure.Kind))
		}
	}
}

func (s *spans) replied(e *event.Event) {
	charge, used := e.ModelEnded.Charge, &s.used
	s.chat.SetAttributes(usageAttributes(charge)...)
	used.Input, used.Output = used.Input+charge.Input, used.Output+charge.Output
	used.CacheRead, used.CacheWrite = used.CacheRead+charge.CacheRead, used.CacheWrite+charge.CacheWrite
	used.Cost, used.Unpriced = used.Cost+charge.Cost, used.Unpriced || charge.Unpriced

	if s.unanswered = e.At; e.Message != nil {
		s.endChat("")
		for i, call := range e.Message.Calls() {
			s.opened(turn.CallRef(s.run.Spec.RefSpace, e.Seq, i), call.Tool)
		}
	}
}

func (s *spans) endChat(errorType string) {
	if s.chat != nil {
		fail(s.chat, errorType)
		s.chat.End(trace.WithTimestamp(s.unanswered))
		s.chat, s.unanswered = nil, time.Time{}
	}
}

func (s *spans) key(ref contracts.Ref) string { return s.run.Key(&turn.Call{Ref: ref}) }

// opened bounds the tool's name, since a model may have made it up.
func (s *spans) opened(ref contracts.Ref, tool string) {
	s.calls[s.key(ref)] = &tracedCall{tool: fmt.Sprintf("%.64s", tool)}
}

func (s *spans) startCall(ref contracts.Ref) trace.Span {
	call := s.calls[s.key(ref)]
	if call.span == nil {
		call.span = s.start(s.inAgent(), semconv.GenAIOperationNameExecuteTool, call.tool, trace.SpanKindInternal,
			semconv.GenAIToolName(call.tool), semconv.GenAIToolCallID(string(ref)), semconv.GenAIToolType("function"))
	}
	return call.span
}

// endCall gives a call that never started a span too, so that refusals can be seen.
func (s *spans) endCall(ended *event.CallEnded) {
	span := s.startCall(ended.Call)
	span.SetAttributes(attribute.String("halter.call.status", string(ended.Status)))
	if ended.Status != contracts.CallCompleted {
		fail(span, cmp.Or(string(ended.Refusal), string(ended.Status)))
	}
	span.End()
	delete(s.calls, s.key(ended.Call))
}

// end closes every span, once the run has ended, paused or been abandoned.
func (s *spans) end() {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endChat(interrupted)
	for _, call := range s.calls {
		if call.span == nil {
			continue
		}
		if s.status != event.Waiting {
			fail(call.span, interrupted)
		}
		call.span.End()
	}
	s.agent.SetAttributes(append(usageAttributes(s.used), attribute.String("halter.run.status", string(s.status)))...)
	s.agent.End()
}

// fail does nothing for an empty type.
func fail(span trace.Span, errorType string) {
	if errorType != "" {
		span.SetAttributes(semconv.ErrorTypeKey.String(errorType))
		span.SetStatus(codes.Error, errorType)
	}
}

func modelAttributes(model string) []attribute.KeyValue {
	provider, name, _ := strings.Cut(model, "/")
	return []attribute.KeyValue{semconv.GenAIProviderNameKey.String(provider), semconv.GenAIRequestModel(name)}
}

func usageAttributes(c event.Charge) []attribute.KeyValue {
	attributes := []attribute.KeyValue{
		semconv.GenAIUsageInputTokens(c.Input), semconv.GenAIUsageOutputTokens(c.Output),
		semconv.GenAIUsageCacheReadInputTokens(c.CacheRead), semconv.GenAIUsageCacheCreationInputTokens(c.CacheWrite),
	}
	if !c.Unpriced {
		attributes = append(attributes, attribute.Float64("halter.usage.cost_usd", c.Cost.USD()))
	}
	return attributes
}
