package stage

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// phase is how far an archive has got, and the name of its record, so that one
// rename moves it on.
type phase string

const (
	applying phase = "applying"
	applied  phase = "applied"
	undoing  phase = "undoing"
	undone   phase = "undone"
)

const (
	contentFile = "content"
	largeFile   = 1 << 20
)

// archive holds both sides of every edit of one apply. It is on disk before the
// workspace is touched, and is all that is needed to finish, undo or show that apply.
type archive struct {
	Workspace string
	Stage     string // the ID of the stage that it was made from
	StageDir  string
	Edits     []edit
	Size      int64 // of the content file, which holds all versions

	dir   string
	phase phase
}

// openArchive returns nil if no apply has begun in dir.
func openArchive(dir string) (*archive, error) {
	for _, p := range []phase{applying, applied, undoing, undone} {
		a, err := load[*archive](filepath.Join(dir, string(p)))
		if errors.Is(err, os.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		if info, err := os.Stat(filepath.Join(dir, contentFile)); err != nil || info.Size() != a.Size {
			return nil, fmt.Errorf("the saved files in %s are missing or cut short, so the workspace was left as it is", dir)
		}
		a.dir, a.phase = dir, p
		return a, nil
	}
	return nil, nil
}

// fill saves the content of both sides of the edits, and notes where it is.
func (a *archive) fill(before, after source) error {
	f, err := os.OpenFile(filepath.Join(a.dir, contentFile), os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	for i := range a.Edits {
		e := &a.Edits[i]
		if err := a.addBoth(f, before, after, e); err != nil {
			return fmt.Errorf("saving %s for undo: %w", e.Path, err)
		}
	}
	return f.Sync()
}

func (a *archive) addBoth(f *os.File, before, after source, e *edit) error {
	if err := a.add(f, before, e.Path, &e.Old); err != nil {
		return err
	}
	if extended, err := a.extend(f, after, e); extended || err != nil {
		return err
	}
	return a.add(f, after, e.Path, &e.New)
}

// extend saves just the end of a large file that was only added to. Its old version must have been saved last.
func (a *archive) extend(f *os.File, after source, e *edit) (bool, error) {
	if e.Old.Type != regular || e.New.Type != regular || e.Old.Size <= largeFile || e.New.Size < e.Old.Size {
		return false, nil
	}
	content, err := after.open(e.Path, e.New)
	if err != nil {
		return false, err
	}
	defer content.Close()
	if alike, err := startAlike(e.Path, io.NewSectionReader(f, e.Old.Offset, e.Old.Size), content, e.Old.Size); !alike {
		return false, err
	}
	e.New.Offset, a.Size = e.Old.Offset, e.Old.Offset+e.New.Size
	_, err = io.CopyN(f, content, e.New.Size-e.Old.Size)
	return true, err
}

func (a *archive) add(f *os.File, from source, name string, e *entry) error {
	if !e.hasContent() {
		return nil
	}
	content, err := from.open(name, *e)
	if err != nil {
		return err
	}
	defer content.Close()
	// File systems can share a large file's blocks only at block boundaries.
	const block = 64 << 10
	if e.Size > largeFile {
		if a.Size, err = f.Seek((a.Size/block+1)*block, io.SeekStart); err != nil {
			return err
		}
	}
	e.Offset = a.Size
	a.Size += e.Size
	_, err = io.CopyN(f, content, e.Size)
	return err
}

func (a *archive) open(_ string, e entry) (io.ReadCloser, error) {
	f, err := os.OpenFile(filepath.Join(a.dir, contentFile), os.O_RDONLY|syscall.O_NONBLOCK, 0) // as in create
	if err != nil {
		return nil, err
	}
	if _, err := f.Seek(e.Offset, io.SeekStart); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return section{&io.LimitedReader{R: f, N: e.Size}, f}, nil
}

// section is one version in the content file.
type section struct {
	*io.LimitedReader
	io.Closer
}

// WriteTo shows a destination file the bare reader, which the kernel can copy from.
func (s section) WriteTo(w io.Writer) (int64, error) { return io.Copy(w, s.LimitedReader) }

func (a *archive) enter(next phase) error {
	record := filepath.Join(a.dir, string(next))
	previous := a.phase
	a.phase = next
	if previous == "" {
		return save(record, a)
	}
	return renameDurably(filepath.Join(a.dir, string(previous)), record)
}
