package turn

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/grant"
	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/sandbox"
	"github.com/halter-run/halter/kernel/schema"
)

// MaxInput bounds the text of a task or of a message sent to a run.
const MaxInput = 16 << 20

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
