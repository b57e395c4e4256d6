package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const keySize = 32

// Box encrypts secrets with AES-256-GCM under a key kept in a file, so that a
// copy of the store alone gives none away.
type Box struct{ keyFile string }

// OpenBox touches no file. The first Seal makes the key.
func OpenBox(keyFile string) *Box { return &Box{keyFile} }

// Seal validates a secret and encrypts it together with its bindings.
func (b *Box) Seal(s Secret) ([]byte, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	if _, err := os.Stat(b.keyFile); errors.Is(err, fs.ErrNotExist) {
		if err := b.makeKey(); err != nil {
			return nil, fmt.Errorf("cannot make the key for secrets: %w", err)
		}
	}
	aead, err := b.cipher()
	if err != nil {
		return nil, err
	}
	plain, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	return aead.Seal(nil, nil, plain, []byte(s.Name)), nil
}

// Unseal decrypts what Seal returned for the secret of that name.
func (b *Box) Unseal(name string, sealed []byte) (Secret, error) {
	var s Secret
	aead, err := b.cipher()
	if err != nil {
		return s, fmt.Errorf("the secret %s: %w", name, err)
	}
	plain, err := aead.Open(nil, nil, sealed, []byte(name))
	if err != nil {
		return s, fmt.Errorf("the secret %s is damaged or was sealed with another key than %s; restore that key, or run `halter secret set %[1]s` again", name, b.keyFile)
	}
	err = json.Unmarshal(plain, &s)
	return s, err
}

func (b *Box) cipher() (cipher.AEAD, error) {
	key, err := os.ReadFile(b.keyFile)
	if err == nil && len(key) != keySize {
		err = fmt.Errorf("%s is damaged", b.keyFile)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the key for secrets: %w; restore it, or set each secret again under a new key", err)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// makeKey links a finished file into place: of several processes one wins, and
// none sees half a key. The key is on disk before anything sealed with it can be.
func (b *Box) makeKey() error {
	dir := filepath.Dir(b.keyFile)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, ".key-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	key := make([]byte, keySize)
	rand.Read(key)
	_, err = draft.Write(key)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), b.keyFile); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
