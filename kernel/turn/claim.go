package turn

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/feed"
	"github.com/halter-run/halter/kernel/sandbox"
	"github.com/halter-run/halter/kernel/schema"
	"github.com/halter-run/halter/kernel/tool"
)

// Claim gathers the evidence for a claim of completion and records the verdict.
// The cheap evidence comes first, so that the check runs only if all else holds.
func (r *Run) Claim(exit contracts.Exit) (contracts.Verdict, error) {
	if exit.Kind != contracts.ExitCompleted {
		return contracts.Verdict{}, r.Halt(contracts.Failf(contracts.LoopError, "only a completion is claimed; the loop returns any other exit"))
	}
	judged := &event.Judged{
		Exit:   contracts.Exit{Kind: exit.Kind, Evidence: exit.Evidence, Result: cleanJSON(r.tree.redactor, exit.Result)},
		Answer: r.Clean(exit.Answer),
	}
	var evidence Evidence
	for _, gather := range []func(*event.Judged, *Evidence) error{r.inspectRecords, r.screenExit, r.inspectStage, r.runCheck, r.sealInput} {
		if err := gather(judged, &evidence); err != nil {
			return contracts.Verdict{}, err
		}
		if judged.Rejection = Judge(judged.Exit, evidence); judged.Rejection != nil {
			break
		}
	}
	if judged.Rejection == nil {
		r.record(event.Event{Judged: judged})
		return contracts.Verdict{}, nil
	}
	if judged.Rejection.Kind == contracts.ForgedEvidence {
		return contracts.Verdict{}, r.Halt(judged.Rejection)
	}
	judged.Rejection = r.cleanFailure(judged.Rejection)
	rejection := *judged.Rejection
	rejection.Evidence = r.ref(r.record(event.Event{Judged: judged}))
	return contracts.Verdict{Rejection: &rejection}, nil
}

// Accepted reports whether a claim of completion has been accepted.
func (r *Run) Accepted() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.accepted != nil
}

func (r *Run) inspectRecords(judged *event.Judged, evidence *Evidence) error {
	e, err := r.lookup(judged.Exit.Evidence)
	if err != nil || e == nil || e.Message == nil {
		return err
	}
	evidence.Backed = e.ModelEnded != nil || e.CallEnded != nil && e.CallEnded.Status == contracts.CallCompleted
	evidence.OpenCalls = len(r.OpenCalls())
	if r.Spec.Program == nil {
		judged.Answer = e.Message.Text()
	} else if judged.Exit.Evidence == r.taskRef {
		evidence.Backed = true // a program may work its result out by itself
	}

	if r.Spec.Schema != nil {
		compiled, err := schema.Compile(r.Spec.Schema)
		if err != nil {
			return err
		}
		result := judged.Exit.Result
		if result == nil {
			result = unfenced(judged.Answer)
			judged.Answer = string(result)
		}
		if err := compiled.Check(result); err != nil {
			evidence.SchemaMismatch = err.Error()
		} else {
			judged.Exit.Result = result
		}
	}
	inputs, err := r.waitingInput()
	evidence.InputPending = len(inputs) > 0
	return err
}

func (r *Run) screenExit(judged *event.Judged, evidence *Evidence) error {
	screening, err := r.Screen(contracts.Subject{Point: contracts.BeforeExit, Text: judged.Answer}, nil)
	evidence.HookDenial = screening.Reason
	return err
}

// unfenced takes JSON out of the Markdown fence that models like to put around it.
func unfenced(text string) json.RawMessage {
	text = strings.TrimSpace(text)
	if rest, fenced := strings.CutPrefix(text, "```"); fenced {
		text = strings.TrimSuffix(strings.TrimPrefix(rest, "json"), "```")
	}
	return json.RawMessage(strings.TrimSpace(text))
}

// ownsStage is false for a child, whose work is judged as part of its root's.
func (r *Run) ownsStage() bool { return r.tree.Sandbox != nil && r.Spec.Parent == "" }

// inspectStage ends every process first, so that what it judges is what the
// check sees and what is applied.
func (r *Run) inspectStage(_ *event.Judged, evidence *Evidence) error {
	if !r.ownsStage() {
		return nil
	}
	if err := r.tree.Sandbox.Quiesce(); err != nil || len(r.Spec.Workspace.Protect) == 0 {
		return err
	}
	st, err := r.tree.Sandbox.Stage()
	if err != nil {
		return err
	}
	altered, err := st.Altered()
	evidence.Tampered = tampered(r.Spec.Workspace.Protect, altered)
	return err
}

func (r *Run) runCheck(judged *event.Judged, evidence *Evidence) error {
	if !r.ownsStage() || r.Spec.Workspace.Check == "" {
		return nil
	}
	check := r.Spec.Workspace.Check
	if err := r.persist(r.log.Commit); err != nil {
		return err
	}
	r.Show(feed.Note, "checking: "+check)
	result, err := r.tree.Sandbox.ExecApart(r.ctx, sandbox.Command{Script: check})
	if refusal, ok := errors.AsType[*contracts.Failure](err); ok {
		return r.Halt(contracts.Failf(refusal.Kind, "the check cannot run: %v", refusal))
	}
	if err != nil {
		return err
	}
	if signal := r.Signal(); signal != "" {
		return signal
	}
	how := fmt.Sprintf("failed with exit status %d", result.ExitCode)
	if result.TimedOut {
		how = "ran out of time"
	}
	if judged.Checked = result.ExitCode == 0 && !result.TimedOut; !judged.Checked {
		head, tail := tool.Ends(r.Clean(result.Output))
		if tail != "" {
			head += "\n[... cut: run the check yourself to see it all ...]\n"
		}
		evidence.FailedCheck = strings.TrimSpace(fmt.Sprintf("the check `%s` %s\n%s%s", check, how, head, tail+"\n"+result.Hint))
	}
	return r.inspectStage(judged, evidence) // the check runs the loop's code, which could change anything
}

func (r *Run) sealInput(_ *event.Judged, evidence *Evidence) error {
	return r.persist(func() error {
		sealed, err := r.kernel.store.Seal(r.lease, r.transcript.input)
		evidence.InputPending = !sealed
		return err
	})
}
