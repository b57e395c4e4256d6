package turnrunner

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/zio"
)

// harness is what a loop program can do that it could not do by itself.
type harness struct {
	host   contracts.Host
	interp *zio.Interp

	route      int
	program    string                     // in the latest reply
	evidence   contracts.Ref              // the latest reply or completed call
	executions map[string][]contracts.Ref // those that completed, by key
}

// execution is what a program learns of a candidate's run, and hands back to claim it.
type execution struct {
	contracts.Execution
	// Repeat counts the earlier ones that completed alike, which may have been of other programs.
	Repeat uint `json:"repeat,omitempty"`
}

// key is the same for an execution and for its round trip through a program.
func (e execution) key() string {
	var result any
	_ = json.Unmarshal(e.Result, &result) // none is null
	return fmt.Sprintf("%q %q %q %v", e.Status, e.Error, e.Output, result)
}

// callResult is what a program learns of a tool call or a subagent.
type callResult struct {
	Status contracts.CallStatus `json:"status"`
	Output string               `json:"output"`

	ref contracts.Ref
}

func (h *harness) bind() {
	bind(h, "harness-complete", 2, func(a arguments) (completion, error) { return h.complete(a.text(0), a.feedback(1)) })
	bind(h, "harness-execute-zio", 1, func(a arguments) (execution, error) { return h.execute("zio", a.text(0)) })
	bind(h, "harness-execute", 2, func(a arguments) (execution, error) { return h.execute(a.text(0), a.text(1)) })
	bind(h, "harness-call", 2, func(a arguments) (callResult, error) {
		return h.invoke(h.host.OpenCall(contracts.CallRequest{Tool: a.text(0), Arguments: a.json(1)}))
	})
	bind(h, "harness-subagent", -1, func(a arguments) (callResult, error) {
		delegation := contracts.Delegation{Task: a.text(0)}
		if len(a.values) > 1 {
			delegation.Agent = a.text(1)
		}
		if _, err := h.host.DrainInput(); err != nil {
			return callResult{}, err
		}
		return h.invoke(h.host.Delegate(delegation))
	})
	bind(h, "harness-progress", 1, func(a arguments) (*struct{}, error) {
		h.host.ReportProgress(contracts.Progress{Text: plain(a.json(0))})
		return nil, nil
	})
}

// bind makes do a function of the program's, whose steps are recorded with the place of its call.
func bind[Result any](h *harness, name string, arity int, do func(arguments) (Result, error)) {
	h.interp.Bind(name, arity, func(call zio.HostCall) (value zio.Value, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				bad, ok := cause.(badArgument)
				if !ok {
					panic(cause)
				}
				err = uncatchable(fmt.Errorf("%s: %w", name, bad.error))
			}
		}()
		h.host.ReportProgress(contracts.Progress{Source: call.Span.String()})
		result, err := do(arguments{h.interp, call.Args})
		if err != nil {
			return nil, uncatchable(err)
		}
		return toZio(h.interp, result)
	})
}

type completion struct {
	Source   string `json:"source,omitempty"`
	Language string `json:"language,omitempty"`
	Text     string `json:"text"`
}

func (h *harness) complete(task, feedback string) (completion, error) {
	if _, err := h.host.DrainInput(); err != nil {
		return completion{}, err
	}
	request := &contracts.CandidateRequest{Task: task, Feedback: feedback}
	if feedback != "" {
		request.Program = h.program
	}
	prompt, err := h.host.BuildPrompt(contracts.PromptRequest{Candidate: request})
	if err != nil {
		return completion{}, err
	}
	reply, err := h.callModel(prompt)
	if err != nil {
		return completion{}, err
	}
	text, err := h.host.ReadText(reply.Ref)
	candidate := candidateIn(text)
	h.evidence, h.program = reply.Ref, candidate.Source
	return completion{candidate.Source, candidate.Language, text}, err
}

func (h *harness) callModel(prompt contracts.Ref) (contracts.Reply, error) {
	h.interp.ResetBudgets()
	for ; ; h.route++ {
		reply, err := h.host.CallModel(contracts.ModelRequest{Prompt: prompt, Route: h.route})
		failure, failed := errors.AsType[*contracts.Failure](err)
		if !failed || failure.Kind != contracts.ProviderUnavailable || h.route == h.host.RunInfo().Fallbacks {
			return reply, err
		}
	}
}

func (h *harness) execute(language, source string) (e execution, err error) {
	encoded, err := json.Marshal(contracts.Candidate{Language: language, Source: source})
	if err != nil {
		return e, err
	}
	result, err := h.invoke(h.host.OpenCall(contracts.CallRequest{Tool: contracts.ExecuteTool, Arguments: encoded}))
	if err != nil {
		return e, err
	}
	if json.NewDecoder(strings.NewReader(result.Output)).Decode(&e.Execution) != nil {
		e.Execution = contracts.Execution{Error: result.Output} // it was refused, or a hook withheld it
	}
	if e.Status = result.Status; e.Status == contracts.CallCompleted {
		alike := h.executions[e.key()]
		e.Repeat, h.executions[e.key()] = uint(len(alike)), append(alike, result.ref)
	}
	return e, nil
}

func (h *harness) invoke(call contracts.Call, err error) (callResult, error) {
	if err != nil {
		return callResult{}, err
	}
	h.interp.ResetBudgets()
	outcomes, err := h.host.Invoke(contracts.Batch{Calls: []contracts.Ref{call.Ref}})
	if err != nil {
		return callResult{}, err
	}
	result := callResult{Status: outcomes[0].Status, ref: outcomes[0].Result}
	if result.Status == contracts.CallCompleted {
		h.evidence = result.ref
	}
	result.Output, err = h.host.ReadText(result.ref)
	return result, err
}
