package config

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// Trust makes all of a workspace's file count, at that path and with the content
// that Load read. Any change to the file, even one made since, undoes that.
func Trust(folders Folders, file *WorkspaceFile) error {
	record := trustRecord(folders, file)
	if err := os.MkdirAll(filepath.Dir(record), 0o700); err != nil {
		return err
	}
	return os.WriteFile(record, []byte(file.Digest), 0o600)
}

func isTrusted(folders Folders, file *WorkspaceFile) bool {
	trusted, err := os.ReadFile(trustRecord(folders, file))
	return err == nil && string(trusted) == file.Digest
}

func trustRecord(folders Folders, file *WorkspaceFile) string {
	return filepath.Join(folders.State, "trust", digest(file.Path))
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
