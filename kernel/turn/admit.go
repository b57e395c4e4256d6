package turn

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/grant"
	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/sandbox"
	"github.com/halter-run/halter/kernel/schema"
)

// MaxInput bounds the text of a task or of a message sent to a run.
const MaxInput = 16 << 20

// ErrInvalid is wrapped by the error for a request that is wrong in itself.
var ErrInvalid = errors.New("invalid request")

type invalid struct{ error }

func (e invalid) Unwrap() []error { return []error{e.error, ErrInvalid} }

// Invalid marks err, unless it is nil, as the requester's to fix.
func Invalid(err error) error {
	if err == nil {
		return nil
	}
	return invalid{err}
}

// Admit checks a run and adds it to its thread, or to a new one. With a key
// that was used before, it returns the run that was admitted then.
func (k *Kernel) Admit(spec event.Spec, task *contracts.Message, key string) (contracts.RunID, error) {
	if err := Invalid(errors.Join(CheckInput("task", task.Text()), journal.CheckName("an idempotency key", key), k.checkSpec(&spec))); err != nil {
		return "", err
	}
	_, redactor, err := k.secrets()
	if err != nil {
		return "", err
	}
	spec.System = redactor.Redact(spec.System)
	encoded, err := json.Marshal(spec)
	if err != nil {
		return "", Invalid(err)
	}
	if redactor.Redact(string(encoded)) != string(encoded) {
		return "", Invalid(errors.New("the run's settings hold the value of a secret, and they would be stored: take it out"))
	}

	task, _ = cleanMessage(redactor, task)
	a := journal.Admission{Spec: spec, Task: task, Key: key}
	if key != "" {
		// Defaults, such as the model, may have changed by the time that a request is repeated.
		asked := fmt.Appendf(nil, "%q %q", spec.Thread, cmp.Or(spec.Workspace, &event.Workspace{}).Dir)
		for _, block := range task.Blocks {
			asked = strconv.AppendQuote(asked, block.Text)
		}
		a.Request = event.DigestOf(asked)
	}
	if earlier, err := k.store.Keyed(a); earlier != "" || err != nil {
		return earlier, err
	}
	a.Spec.RefSpace = newRefSpace()
	if spec.Thread == "" {
		a.Spec.Thread = contracts.ThreadID(event.NewID())
	} else if err := k.joinThread(&a); err != nil {
		return "", err
	}
	return k.store.Admit(a)
}

// CheckInput says why text cannot be a task or a message, naming it as what.
func CheckInput(what, text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return fmt.Errorf("the %s is empty", what)
	case len(text) > MaxInput:
		return fmt.Errorf("the %s is over the limit of %d MiB: put the bulk in a file that the agent can read", what, MaxInput>>20)
	}
	return nil
}

func checkLimits(l event.Limits) error {
	if l.MaxTurns < 0 || l.MaxTokens < 0 || l.MaxCost < 0 || l.Timeout < 0 {
		return errors.New("a limit on turns, tokens, cost or time cannot be negative")
	}
	return nil
}

// checkSpec also resolves the workspace's path.
func (k *Kernel) checkSpec(spec *event.Spec) error {
	if thread := string(spec.Thread); len(thread) > 128 || !utf8.ValidString(thread) || strings.ContainsFunc(thread, unicode.IsControl) {
		return fmt.Errorf("a thread's id is at most 128 bytes of text without control characters, not %.40q", thread)
	}
	if err := cmp.Or(journal.CheckName("a thread's id", string(spec.Thread)), journal.CheckName("a scope", spec.Scope)); err != nil {
		return err
	}
	if spec.Schema != nil {
		if _, err := schema.Compile(spec.Schema); err != nil {
			return fmt.Errorf("the result's schema: %w", err)
		}
	}
	if err := grant.ValidateAll(spec.Grants); err != nil {
		return err
	}
	if err := checkLimits(spec.Limits); err != nil || spec.Workspace == nil {
		return err
	}

	w := *spec.Workspace
	spec.Workspace = &w
	var err error
	if w.Dir, err = sandbox.CheckWorkspace(w.Dir); err != nil {
		return err
	}
	if !utf8.ValidString(w.Dir) { // it would be recorded as another folder's
		return fmt.Errorf("the workspace's path %q is not UTF-8: rename the folder", w.Dir)
	}
	switch config := k.sandboxConfig(*spec); config.Isolation {
	case "", sandbox.Auto, sandbox.Namespaces, sandbox.Landlock, sandbox.None:
		if _, err := sandbox.New(config).Stage(); err != nil {
			return err
		}
	default:
		return fmt.Errorf("there is no isolation %q: choose auto, namespaces, landlock or none", config.Isolation)
	}
	w.Read = slices.Clone(w.Read)
	for i, path := range w.Read {
		if w.Read[i], err = filepath.Abs(path); err == nil {
			_, err = os.Stat(w.Read[i])
		}
		if err != nil {
			return fmt.Errorf("cannot show %s to commands: %w", path, err)
		}
	}
	if w.Protect, err = protectedGlobs(w.Dir, w.Protect); err != nil {
		return err
	}
	for _, name := range w.Env {
		if k.variable(name) == "" {
			return fmt.Errorf("cannot pass %.40q to commands: give the name of a variable that is set", strings.Split(name, "=")[0])
		}
	}
	return nil
}

// joinThread makes a run inherit the stage that its thread has left over, with
// the terms on which that work may be applied.
func (k *Kernel) joinThread(a *journal.Admission) error {
	runs, err := k.store.Thread(a.Spec.Thread)
	if err != nil || len(runs) == 0 {
		return err
	}
	latest := runs[len(runs)-1]
	a.After = latest.ID
	holder, w := stageHolder(runs), a.Spec.Workspace
	if w == nil || holder.Outcome.Fate != event.Staged || !latest.Status.Final() || latest.Scope != a.Spec.Scope {
		return nil // the store refuses a thread that is busy or another's
	}
	if k.HalfApplied(holder.ID) {
		return halfApplied(holder.ID)
	}
	if holder.Dir != w.Dir {
		return journal.Conflictf("thread %q has changes staged for %s: work there, or apply or discard run %s first", a.Spec.Thread, holder.Dir, holder.ID)
	}
	earlier, err := k.store.Spec(holder.ID)
	if err != nil {
		return err
	}
	w.Check = cmp.Or(w.Check, earlier.Workspace.Check)
	w.Protect = slices.Compact(slices.Sorted(slices.Values(append(w.Protect, earlier.Workspace.Protect...))))
	w.Review = w.Review || earlier.Workspace.Review
	return nil
}

// stageHolder returns the last of a thread's runs to have worked in its stage.
func stageHolder(runs []journal.Run) journal.Run {
	for _, run := range slices.Backward(runs) {
		if run.Dir != "" {
			return run
		}
	}
	return journal.Run{}
}
