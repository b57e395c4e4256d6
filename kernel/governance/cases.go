package governance

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/sandbox"
)

const casesTimeout = 20 * time.Second

// callInPython keeps the candidate's prints off the stream that carries its values.
const callInPython = `
import json, os, sys
job, values = json.load(sys.stdin), os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
module = sys.modules["candidate"] = type(sys)("candidate")
exec(compile(job["source"], "candidate.py", "exec"), vars(module))
json.dump({"result": [getattr(module, job["entry"])(*args) for args in job["args"]]}, values)
values.close()
os._exit(0)
`

const callInZio = "%s\n(clojure.core/mapv (clojure.core/fn [args#] (clojure.core/apply %s args#)) (clojure.data.json/read-str %s :key-fn clojure.core/keyword))"

// tryCases returns why a candidate does not pass, or "". Its jail gets the
// arguments and never what is wanted, so the only way to hand back the right
// values is to work them out. Its errors could quote a case, and are dropped.
func (g *Governor) tryCases(ctx context.Context, task Task, candidate contracts.Candidate, zioRole string) (string, error) {
	var args [][]json.RawMessage
	for _, c := range task.Cases {
		args = append(args, c.Args)
	}
	command := sandbox.Command{Timeout: casesTimeout, SplitStderr: true}
	switch {
	case candidate.Source == "":
		return "the run ended with no program to score", nil
	case candidate.Language != task.Language:
		return fmt.Sprintf("the program is in %.20s, and the task asks for %s", candidate.Language, task.Language), nil
	case task.Language == "python":
		command.Script, command.Env = `exec python3 -c "$CALL"`, []string{"CALL=" + callInPython}
		command.Stdin = fmt.Appendf(nil, `{"source": %s, "entry": %s, "args": %s}`, encode(candidate.Source), encode(task.Entry), encode(args))
	default:
		self, err := os.Executable()
		if err != nil {
			return "", err
		}
		command.Argv = []string{self, zioRole}
		command.Stdin = fmt.Appendf(nil, callInZio, candidate.Source, task.Entry, encode(string(encode(args))))
	}
	result, err := g.kernel.RunApart(ctx, command)
	var frame struct{ Result []json.RawMessage }
	switch {
	case err != nil:
		return "", err
	case result.TimedOut:
		return fmt.Sprintf("the hidden cases took more than %v", casesTimeout), nil
	case result.ExitCode != 0 || json.Unmarshal([]byte(result.Output), &frame) != nil || len(frame.Result) != len(args):
		return fmt.Sprintf("calling %s on the hidden cases ended in an error", task.Entry), nil
	}
	wrong := 0
	for i, c := range task.Cases {
		wrong += count(!same(decode(frame.Result[i]), decode(c.Want)))
	}
	if wrong > 0 {
		return fmt.Sprintf("%d of %d hidden cases gave a wrong value", wrong, len(args)), nil
	}
	return "", nil
}

func decode(valid json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(valid))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // it was cut from a document that decoded
	return value
}

// same compares JSON values. A whole number is wanted exactly, and any other to six digits.
func same(got, want any) bool {
	switch want := want.(type) {
	case []any:
		got, ok := got.([]any)
		return ok && slices.EqualFunc(got, want, same)
	case map[string]any:
		got, ok := got.(map[string]any)
		return ok && maps.EqualFunc(got, want, same)
	case json.Number:
		got, ok := got.(json.Number)
		if !ok || !strings.ContainsAny(string(got+want), ".eE") {
			return got == want
		}
		a, _ := got.Float64() // too large is infinite, and so never near
		b, _ := want.Float64()
		return a == b || strings.ContainsAny(string(want), ".eE") && math.Abs(a-b) <= 1e-6*max(math.Abs(b), 1e-3)
	}
	return got == want
}
