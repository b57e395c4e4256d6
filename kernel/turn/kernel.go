// Package turn is the kernel's side of a run. It admits the run, rebuilds its
// state from the journal, records and replays its steps, meters it, judges its
// exit, and only then lets its changes reach the user's files.
package turn

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/authority"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/feed"
	"github.com/halter-run/halter/kernel/grant"
	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/sandbox"
	"github.com/halter-run/halter/kernel/secret"
	"github.com/halter-run/halter/kernel/stage"
)

// Config is what holds for every run that this process drives.
type Config struct {
	// StateDir holds stages, undo data and the secrets' key; CacheDir, what may be lost.
	StateDir, CacheDir string
	// Private lists further folders that no tool may see.
	Private []string
	// Environ is the host's environment: where toolchains, and the variables that a run names, are looked up.
	Environ []string
	Sandbox SandboxDefaults
	Grants  []grant.Rule
	// Daily caps what each scope spends in a UTC day. Zero means no cap.
	Daily event.Amount
	// Keys are secret values that are not in the vault: the providers' keys.
	Keys []string
}

// SandboxDefaults apply to every workspace, besides what its run asks for.
type SandboxDefaults struct {
	Isolation       sandbox.Isolation
	Limits          sandbox.Limits
	Hide, Read, Env []string
}

// Kernel admits, opens and reviews runs.
type Kernel struct {
	Vault *authority.Vault
	Feed  *feed.Feed

	store  *journal.Store
	config Config
}

// New returns the kernel over a store.
func New(store *journal.Store, config Config) *Kernel {
	return &Kernel{
		Vault:  authority.NewVault(store, filepath.Join(config.StateDir, "secrets.key")),
		Feed:   feed.New(store),
		store:  store,
		config: config,
	}
}

// NeedsPrices reports whether a run is under a money cap that a person set.
func (k *Kernel) NeedsPrices(limits event.Limits) bool {
	return limits.NeedsPrices || k.config.Daily.Cost > 0
}

// CheckMachine repeats, before a claim, the checks that a run admitted by
// another machine of a fleet has not had against this one's state folder.
func (k *Kernel) CheckMachine(thread contracts.ThreadID) error {
	if k.store.Machine() == "" {
		return nil
	}
	if _, err := k.Vault.All(); err != nil {
		return err
	}
	runs, err := k.store.Thread(thread)
	for _, run := range runs {
		if run.Outcome.Fate == event.Staged && k.HalfApplied(run.ID) {
			return halfApplied(run.ID)
		}
	}
	return err
}

func (k *Kernel) secrets() ([]secret.Secret, *secret.Redactor, error) {
	secrets, err := k.Vault.All()
	values := slices.Clone(k.config.Keys)
	for _, s := range secrets {
		values = append(values, s.Value)
	}
	return secrets, secret.NewRedactor(values), err
}

func (k *Kernel) stageDir(thread contracts.ThreadID) string {
	return filepath.Join(k.config.StateDir, "stages", fileName(string(thread)))
}

// removeStage removes a thread's stage, and all that the sandbox keeps beside it.
func (k *Kernel) removeStage(thread contracts.ThreadID, st *stage.Stage) error {
	if err := st.Discard(); err != nil {
		return err
	}
	return os.RemoveAll(k.stageDir(thread))
}

func (k *Kernel) undoDir(run contracts.RunID) string {
	return filepath.Join(k.config.StateDir, "undo", string(run))
}

// fileName stands for text that a user chose.
func fileName(text string) string { return string(event.DigestOf([]byte(text))[:24]) }
