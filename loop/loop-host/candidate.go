package loophost

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/sandbox"
	"github.com/halter-run/halter/kernel/tool"
	"github.com/halter-run/halter/kernel/turn"
)

// CandidateRole is the argument that makes this program run the Zio source on
// its standard input, and print one frame.
const CandidateRole = "--halter-zio-candidate"

const candidateTimeout = time.Minute

type steeredTask struct {
	Task     string
	Steering []string
}

// askForCandidate makes a prompt of one message, so that the model knows only what the loop tells it.
func (b *Base) askForCandidate(request *contracts.CandidateRequest) (contracts.Ref, error) {
	preamble, err := b.run.NewPreamble(strings.TrimSpace(b.run.Spec.System+"\n\n"+wording("candidate_system")), nil)
	if err != nil {
		return "", err
	}
	context, err := b.screen(contracts.Subject{Point: contracts.BeforePrompt})
	if err != nil {
		return "", err
	}
	fence := "```"
	for strings.Contains(request.Program, fence) {
		fence += "`"
	}
	text := render("candidate_ask", struct {
		steeredTask
		Program, Feedback, Fence string
	}{steeredTask{request.Task, b.run.Steering()}, request.Program, request.Feedback, fence})

	ask := contracts.TextMessage(contracts.RoleUser, strings.Join(append([]string{text}, context...), "\n\n"))
	ask.Blocks = append(ask.Blocks, b.run.Task().Images()...)
	return b.run.SetLonePrompt(preamble, ask), nil
}

// executeTool runs a candidate in a jail of its own. It is never shown to a
// model. Nothing of a candidate outlives it, so running one again is safe.
func executeTool(run *turn.Run) tool.Tool {
	t := tool.Typed(contracts.ExecuteTool, "", tool.ReadOnly, func(ctx context.Context, _ tool.Call, in contracts.Candidate) (tool.Result, error) {
		execution, err := execute(ctx, run, in)
		if err != nil {
			return tool.Result{}, err
		}
		encoded, err := json.Marshal(execution)
		return tool.Result{Text: string(encoded), Failed: execution.Status != contracts.CallCompleted}, err
	})
	t.Asks = run.Unconfined()
	return t
}

func execute(ctx context.Context, run *turn.Run, candidate contracts.Candidate) (contracts.Execution, error) {
	command := sandbox.Command{Stdin: []byte(candidate.Source), Timeout: candidateTimeout, SplitStderr: true}
	switch candidate.Language {
	case "zio":
		self, err := os.Executable()
		if err != nil {
			return contracts.Execution{}, err
		}
		command.Argv = []string{self, CandidateRole}
	case "python":
		command.Script = "cat >candidate.py && exec python3 candidate.py"
	case "shell":
		command.Script = `cat >candidate.sh && exec "$0" candidate.sh`
	default:
		return contracts.Execution{}, contracts.Failf(contracts.InvalidCall, "a candidate is in zio, python or shell, not %.40q", candidate.Language)
	}
	result, err := run.RunScratch(ctx, command)
	if err != nil {
		return contracts.Execution{}, err
	}

	// A Zio candidate cannot reach its process's output, so the frame there is the interpreter's own.
	var execution contracts.Execution
	if candidate.Language == "zio" && !result.TimedOut && json.Unmarshal([]byte(result.Output), &execution) == nil {
		return execution, nil
	}
	execution = contracts.Execution{Status: contracts.CallFailed, Output: result.Output, Error: result.Stderr}
	switch {
	case result.TimedOut:
		execution.Error += fmt.Sprintf("stopped after %v", candidateTimeout)
	case result.ExitCode != 0 || candidate.Language == "zio":
		execution.Error += fmt.Sprintf("exit status %d", result.ExitCode)
	default:
		execution.Status, execution.Error = contracts.CallCompleted, ""
	}
	return execution, nil
}
