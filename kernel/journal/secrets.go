package journal

// SealedSecret is a secret as it is stored: encrypted, with a key that is kept elsewhere.
type SealedSecret struct {
	Name   string
	Sealed []byte
}

// Secrets returns all the secrets, by name.
func (s *Store) Secrets() ([]SealedSecret, error) {
	return collect(s.reads, func(row scanner, one *SealedSecret) error { return row.Scan(&one.Name, &one.Sealed) },
		`SELECT name, sealed FROM secrets ORDER BY name`)
}

// PutSecret adds or replaces a secret.
func (s *Store) PutSecret(secret SealedSecret) error {
	return s.writer.do(synced, func(tx *statements) error {
		return tx.exec(`INSERT INTO secrets VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET sealed = excluded.sealed`, secret.Name, secret.Sealed)
	})
}

// DeleteSecret removes a secret.
func (s *Store) DeleteSecret(name string) error {
	return s.writer.do(synced, func(tx *statements) error {
		deleted, err := tx.change(`DELETE FROM secrets WHERE name = $1`, name)
		if err == nil && !deleted {
			return notFound("secret", name)
		}
		return err
	})
}
