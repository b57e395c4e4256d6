package stage

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// save replaces a record atomically and durably. Records are gobs because file
// names need not be UTF-8.
func save[T any](file string, record T) error {
	return saveWith(file, func(out *gob.Encoder) error { return out.Encode(record) })
}

func saveWith(file string, encode func(*gob.Encoder) error) error {
	f, err := os.OpenFile(file+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(encode(gob.NewEncoder(f)), f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return renameDurably(f.Name(), file)
}

func load[T any](file string) (record T, err error) {
	err = loadWith(file, func(in *gob.Decoder) error { return in.Decode(&record) })
	return record, err
}

func loadWith(file string, decode func(*gob.Decoder) error) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := decode(gob.NewDecoder(f)); err != nil {
		return fmt.Errorf("%s is damaged: %w", file, err)
	}
	return nil
}

func renameDurably(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
