package stage

import (
	"io"
	"maps"

	"github.com/zeebo/blake3"
)

// original is the digest of a workspace file as the baseline saw it. Times alone
// would make a conflict of a file that the user changed and then restored.
type original struct {
	Entry  entry
	Digest string
}

// noteOriginals hashes the workspace's side of what the run has touched, where
// that is still as it was. Hashing every file up front would slow each start.
func (s *Stage) noteOriginals(staged *staged) error {
	const largest = 64 << 20
	workspace, err := openTree(s.workspace)
	if err != nil {
		return err
	}
	defer workspace.close()
	originals := map[string]original{}
	for name := range staged.touched {
		was := staged.base.Workspace[name]
		if !was.hasContent() || was.Size > largest {
			continue
		}
		if known := s.state.Originals[name]; known.Entry == was {
			originals[name] = known
		} else if sum, err := digest(workspace, name, was); err == nil {
			if live, _ := workspace.stat(name); live == was {
				originals[name] = original{Entry: was, Digest: sum}
			}
		}
	}
	s.state.Originals = originals
	return nil
}

// returnOriginals tells the stage of a cut-off apply what the replaced files held.
// An undo gives them new times, which would pass for edits by the user.
func (a *archive) returnOriginals() error {
	s := &Stage{dir: a.StageDir, workspace: a.Workspace}
	if err := s.reload(); err != nil || s.state.Kind == Unused || s.state.ID != a.Stage {
		return err
	}
	base, err := s.loadBaseline()
	if err != nil {
		return err
	}
	originals := map[string]original{}
	maps.Copy(originals, s.state.Originals)
	for _, e := range a.Edits {
		if e.Old.hasContent() {
			sum, err := digest(a, e.Path, e.Old)
			if err != nil {
				return err
			}
			originals[e.Path] = original{Entry: base.Workspace[e.Path], Digest: sum}
		}
	}
	s.state.Originals = originals
	return save(s.path(stateFile), s.state)
}

// isOriginal reports whether a version of a file is known to equal the baseline's.
func (c *comparison) isOriginal(from source, name string, e entry) bool {
	known, ok := c.originals[name]
	if !ok || known.Entry != c.staged.base.Workspace[name] || !e.resembles(known.Entry) {
		return false
	}
	sum, err := digest(from, name, e)
	return err == nil && sum == known.Digest
}

func digest(from source, name string, e entry) (string, error) {
	hash := blake3.New()
	err := copyContent(hash, from, name, e)
	return string(hash.Sum(nil)), err
}

func copyContent(w io.Writer, from source, name string, e entry) error {
	if e.Type == absent {
		return nil
	}
	content, err := from.open(name, e)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.CopyN(w, content, e.Size)
	return err
}
