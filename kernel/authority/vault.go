package authority

import (
	"fmt"

	"github.com/halter-run/halter/kernel/journal"
	"github.com/halter-run/halter/kernel/secret"
)

// Vault keeps secrets in the journal's database, encrypted under a key that is not in it.
type Vault struct {
	store *journal.Store
	box   *secret.Box
}

// NewVault returns the vault whose key is in keyFile, or will be.
func NewVault(store *journal.Store, keyFile string) *Vault {
	return &Vault{store: store, box: secret.OpenBox(keyFile)}
}

// Set adds or replaces a secret.
func (v *Vault) Set(s secret.Secret) error {
	if v.store.Machine() != "" { // a second key would lock the rest of the fleet out
		if _, err := v.All(); err != nil {
			return err
		}
	}
	sealed, err := v.box.Seal(s)
	if err != nil {
		return err
	}
	return v.store.PutSecret(journal.SealedSecret{Name: s.Name, Sealed: sealed})
}

// Remove deletes a secret.
func (v *Vault) Remove(name string) error { return v.store.DeleteSecret(name) }

// All returns every secret with its value, by name.
func (v *Vault) All() ([]secret.Secret, error) {
	stored, err := v.store.Secrets()
	if err != nil {
		return nil, err
	}
	secrets := make([]secret.Secret, len(stored))
	for i, one := range stored {
		if secrets[i], err = v.box.Unseal(one.Name, one.Sealed); err != nil {
			if v.store.Machine() != "" {
				err = fmt.Errorf("every machine of a fleet needs a copy of the same secrets.key: %w", err)
			}
			return nil, err
		}
	}
	return secrets, nil
}
