package halter

import (
	"github.com/halter-run/halter/kernel/secret"
	"github.com/halter-run/halter/kernel/turn"
)

// Secret is a credential, with the hosts and MCP servers that it may be sent to.
type Secret = secret.Secret

// SetSecret stores a secret, encrypted. Runs that start or resume afterwards use and redact it.
func (rt *Runtime) SetSecret(s Secret) error {
	if err := s.Validate(); err != nil {
		return turn.Invalid(err)
	}
	return rt.kernel.Vault.Set(s)
}

// Secrets lists the secrets, without their values.
func (rt *Runtime) Secrets() ([]Secret, error) {
	secrets, err := rt.kernel.Vault.All()
	for i := range secrets {
		secrets[i].Value = ""
	}
	return secrets, err
}

// RemoveSecret deletes a secret.
func (rt *Runtime) RemoveSecret(name string) error { return rt.kernel.Vault.Remove(name) }

// Redact removes stored secrets and providers' keys from text that the caller means to keep.
func (rt *Runtime) Redact(text string) (string, error) { return rt.kernel.Redact(text) }
