package turn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/sandbox"
	"github.com/halter-run/halter/kernel/stage"
)

// LastCandidate returns, from a run's own records, the program whose execution
// its accepted claim rests on. For a run that failed, it is the last one that
// was executed. It has no Source if there is none.
func (k *Kernel) LastCandidate(id contracts.RunID) (candidate contracts.Candidate, err error) {
	var s state
	opened, ended := map[contracts.Ref]contracts.Candidate{}, map[contracts.Ref]contracts.Candidate{}
	for e, err := range k.store.Events(id, 0) {
		switch {
		case err != nil:
			return contracts.Candidate{}, err
		case e.Admitted != nil:
			s.Spec = *e.Admitted
		case e.CallOpened != nil && e.CallOpened.Tool == contracts.ExecuteTool:
			candidate = contracts.Candidate{}
			_ = json.Unmarshal(e.CallOpened.Arguments, &candidate) // what does not decode was refused
			opened[s.callRef(e.Seq, 0)] = candidate
		case e.CallEnded != nil:
			ended[s.ref(e.Seq)] = opened[e.CallEnded.Call]
		case e.Judged != nil && e.Judged.Rejection == nil:
			return ended[e.Judged.Exit.Evidence], nil
		}
	}
	return candidate, nil
}

// RunApart runs a command in a fresh jail that belongs to no run.
func (k *Kernel) RunApart(ctx context.Context, command sandbox.Command) (sandbox.Result, error) {
	return sandbox.RunScratch(ctx, k.sandboxConfig(event.Spec{}), command)
}

// CheckScoring says why trials could not be scored here, or could read the file
// that holds their answers. It also tries a workspace's jail, if given one.
func (k *Kernel) CheckScoring(ctx context.Context, answers, workspace string, python bool) error {
	const readable, noPython = 3, 4
	probe := sandbox.Command{Script: fmt.Sprintf(`! head -c1 "$ANSWERS" || exit %d`, readable), Env: []string{"ANSWERS=" + answers}}
	var result sandbox.Result
	var err error
	if workspace != "" {
		spec := event.Spec{Thread: contracts.ThreadID(event.NewID()), Workspace: &event.Workspace{Dir: workspace}}
		err = k.inFreshJail(spec, func(box *sandbox.Sandbox) (err error) {
			result, err = box.Exec(ctx, probe)
			return err
		})
		err = errors.Join(err, k.ClearTrial(spec))
	}
	if python {
		probe.Script += fmt.Sprintf("; python3 -c '' || exit %d", noPython)
	}
	if err == nil && result.ExitCode == 0 {
		result, err = k.RunApart(ctx, probe)
	}
	switch {
	case err != nil:
		return fmt.Errorf("cannot score in a jail: %w", err)
	case result.ExitCode == readable:
		return Invalid(fmt.Errorf("a loop could read %s from its jail: keep isolation on, and the suite out of the folders that commands are shown", answers))
	case result.ExitCode == noPython:
		return Invalid(errors.New("the suite has tasks in Python, and the jail finds no python3: install the system's package"))
	}
	return nil
}

// CheckAfresh puts back the paths that globs cover, and runs a finished run's
// check on its stage in a new jail. It returns why that did not pass, or "".
func (k *Kernel) CheckAfresh(ctx context.Context, spec event.Spec, globs []string) (why string, err error) {
	err = k.inFreshJail(spec, func(box *sandbox.Sandbox) error {
		st, err := box.Stage()
		if err != nil {
			return err
		}
		changes, err := st.Changes()
		if err != nil {
			return err
		}
		err = box.WithFiles(ctx, func(staged *os.Root) error {
			for _, path := range tampered(globs, changes) {
				if restore(staged, spec.Workspace.Dir, path) != nil {
					why = "the run made it impossible to put back " + path
				}
			}
			return nil
		})
		if err != nil || why != "" {
			return err
		}
		result, err := box.Exec(ctx, sandbox.Command{Script: spec.Workspace.Check})
		if result.TimedOut {
			why = "the check ran out of time"
		} else if result.ExitCode != 0 {
			why = fmt.Sprintf("the check failed with exit status %d, with its own files put back", result.ExitCode)
		}
		return err
	})
	return why, err
}

// inFreshJail gives the jail an empty build cache too, since a run can write to its own.
func (k *Kernel) inFreshJail(spec event.Spec, use func(*sandbox.Sandbox) error) error {
	config := k.sandboxConfig(spec)
	config.CacheDir = filepath.Join(k.trialCache(spec.Thread)+".scoring", event.NewID())
	box := sandbox.New(config)
	return errors.Join(use(box), box.Close())
}

// ClearTrial removes all that a trial has left on disk, and records nothing.
func (k *Kernel) ClearTrial(spec event.Spec) error {
	st, err := sandbox.New(k.sandboxConfig(spec)).Stage()
	if err != nil {
		return err
	}
	for _, suffix := range []string{"", ".scoring"} {
		err = errors.Join(err, stage.RemoveAll(k.trialCache(spec.Thread)+suffix))
	}
	return errors.Join(err, k.removeStage(spec.Thread, st))
}

func (k *Kernel) trialCache(thread contracts.ThreadID) string {
	return filepath.Join(k.config.CacheDir, "trials", fileName(string(thread)))
}

// restore makes a staged path what it is in the workspace.
func restore(staged *os.Root, workspace, path string) error {
	original := filepath.Join(workspace, path)
	info, err := os.Lstat(original)
	if err != nil { // the run added it
		return staged.RemoveAll(path)
	}
	if now, err := staged.Lstat(path); err == nil && now.IsDir() && info.IsDir() {
		return nil
	}
	if err := errors.Join(staged.RemoveAll(path), staged.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return err
	}
	switch info.Mode().Type() {
	case fs.ModeDir:
		return staged.Mkdir(path, info.Mode().Perm())
	case fs.ModeSymlink:
		target, err := os.Readlink(original)
		return errors.Join(err, staged.Symlink(target, path))
	}
	data, err := os.ReadFile(original)
	return errors.Join(err, staged.WriteFile(path, data, info.Mode().Perm()))
}
