package turn

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/journal"
)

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
