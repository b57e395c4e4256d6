package turn

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/authority"
	"github.com/halter-run/halter/kernel/egress"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/grant"
	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/sandbox"
	"github.com/halter-run/halter/kernel/secret"
	"github.com/halter-run/halter/kernel/stage"
)

// Tree is what a root run shares with all its descendants.
type Tree struct {
	Authority *authority.Authority
	Secrets   []secret.Secret
	// Sandbox is nil without a workspace.
	Sandbox *sandbox.Sandbox
	// Mutating has room for one: the call that may be changing something.
	Mutating chan struct{}

	root      contracts.RunID
	admitting sync.Mutex
	redactor  *secret.Redactor
	meter     meter
}

// plant returns a root's tree, with what the tree has used so far on its meter.
func (k *Kernel) plant(root *Run) (*Tree, error) {
	row, err := k.store.Run(root.ID)
	if err != nil {
		return nil, err
	}
	t, err := k.newTree(root.ID, root.Spec, root.suspendFor)
	t.meter.limits, t.meter.turns, t.meter.spent = root.limits, row.Usage.ModelCalls, row.Usage.Amount()
	return t, err
}

// Rehearse lends use the tree that a run in dir would have, and then throws its stage away.
func (k *Kernel) Rehearse(dir string, use func(*Tree) error) error {
	spec := event.Spec{Thread: contracts.ThreadID(event.NewID()), Workspace: &event.Workspace{Dir: dir}}
	if err := k.checkSpec(&spec); err != nil {
		return err
	}
	t, err := k.newTree("", spec, nil)
	if err != nil {
		return err
	}
	return errors.Join(use(t), t.Sandbox.Close(), stage.RemoveAll(k.stageDir(spec.Thread)))
}

func (k *Kernel) newTree(root contracts.RunID, spec event.Spec, noRoom func(error)) (t *Tree, err error) {
	t = &Tree{Authority: authority.New(k.store, k.config.Grants, root, spec.Grants), Mutating: make(chan struct{}, 1), root: root}
	if t.Secrets, t.redactor, err = k.secrets(); err != nil || spec.Workspace == nil {
		return t, err
	}
	config, rules := k.sandboxConfig(spec), t.Authority.Rules()
	if slices.ContainsFunc(rules, func(rule grant.Rule) bool { return rule.Action == grant.Allow && rule.Host != "" }) {
		config.Proxy = egress.Proxy(t.Egress(grant.Proxy))
		config.Forward = egress.Loopback(rules, time.Now())
	}
	config.NoRoom = noRoom
	t.Sandbox = sandbox.New(config)
	return t, nil
}

// Egress returns the network policy for a tool's own connections.
func (t *Tree) Egress(tool string) egress.Policy {
	return egress.Policy{Secrets: t.Secrets, Decide: func(host string) grant.Decision {
		req := grant.Request{Tool: tool, Asks: true}
		req.Host = host
		return t.Authority.Use(req)
	}}
}

// RunScratch runs a command in a jail of its own, which sees nothing of the workspace.
func (r *Run) RunScratch(ctx context.Context, command sandbox.Command) (sandbox.Result, error) {
	config := r.kernel.sandboxConfig(r.Spec)
	config.NoRoom = r.suspendFor
	return sandbox.RunScratch(ctx, config, command)
}

// Unconfined reports whether the user has chosen to run commands with no isolation.
func (r *Run) Unconfined() bool { return r.kernel.sandboxConfig(r.Spec).Isolation == sandbox.None }

func (k *Kernel) sandboxConfig(spec event.Spec) sandbox.Config {
	w, defaults := cmp.Or(spec.Workspace, &event.Workspace{}), k.config.Sandbox
	config := sandbox.Config{
		Workspace: w.Dir,
		StageDir:  k.stageDir(spec.Thread),
		CacheDir:  filepath.Join(k.config.CacheDir, "workspaces", fileName(spec.Scope+"\x00"+w.Dir)),
		State:     append([]string{k.config.StateDir, k.config.CacheDir}, k.config.Private...),
		Isolation: cmp.Or(sandbox.Isolation(w.Isolation), defaults.Isolation),
		Limits:    defaults.Limits,
		Environ:   k.config.Environ,
		Read:      slices.Concat(defaults.Read, w.Read),
		Hide:      defaults.Hide,
	}
	if spec.Scope == journal.TrialScope { // so that one loop cannot spoil another's trial
		config.CacheDir = k.trialCache(spec.Thread)
	}
	for _, name := range slices.Concat(defaults.Env, w.Env) {
		if entry := k.variable(name); entry != "" {
			config.Env = append(config.Env, entry)
		}
	}
	return config
}

// variable returns the host's NAME=value entry, or "".
func (k *Kernel) variable(name string) string {
	if value, set := sandbox.LookupEnv(k.config.Environ, name); set {
		return name + "=" + value
	}
	return ""
}
