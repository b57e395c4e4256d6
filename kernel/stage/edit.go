package stage

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/halter-run/halter/contracts"
)

// edit takes one path of the workspace from Old to New. Lists of edits are
// sorted by path, so a folder comes before its contents.
type edit struct {
	Path     string
	Old, New entry
	// Lasting marks a git object, which undo leaves: a newer ref may need it.
	Lasting bool
}

func (e edit) kind() contracts.ChangeKind {
	switch {
	case e.Old.Type == absent:
		return contracts.Added
	case e.New.Type == absent:
		return contracts.Deleted
	}
	return contracts.Modified
}

func (e edit) removesFolder() bool { return e.Old.Type == folder && e.New.Type != folder }

// summarize lists edits as people think of them. A repository's inner files
// count as one change, and a folder is implied by what was added to it or
// deleted from it.
func summarize(edits []edit) []contracts.Change {
	implied := map[string]bool{}
	for _, e := range edits {
		implied[path.Dir(e.Path)] = true
	}
	kinds := map[string]contracts.ChangeKind{}
	for _, e := range edits {
		gitDir, inner := splitGitPath(e.Path)
		switch {
		case e.Old == e.New:
		case inner != "":
			if kinds[gitDir] == "" {
				kinds[gitDir] = contracts.Modified
			}
		case gitDir != "" || e.kind() == contracts.Modified || !implied[e.Path]:
			kinds[e.Path] = e.kind()
		}
	}
	var changes []contracts.Change
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		changes = append(changes, contracts.Change{Path: name, Kind: kinds[name]})
	}
	return changes
}

// ConflictError says that an apply or an undo would have overwritten what
// someone else changed, and so did nothing.
type ConflictError struct {
	Paths []string // sorted
}

func (e *ConflictError) Error() string {
	const shown = 10
	var quoted []string
	for _, name := range e.Paths[:min(shown, len(e.Paths))] {
		quoted = append(quoted, strconv.Quote(name))
	}
	list := strings.Join(quoted, ", ")
	if len(e.Paths) > shown {
		list += fmt.Sprintf(" and %d more", len(e.Paths)-shown)
	}
	return "nothing was written, because that would overwrite your own version of " + list
}

// conflictAt returns nil for no paths.
func conflictAt(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	for i, name := range paths {
		if gitDir, _ := splitGitPath(name); gitDir != "" {
			paths[i] = gitDir
		}
	}
	slices.Sort(paths)
	return &ConflictError{Paths: slices.Compact(paths)}
}

// source yields the content of files and symlinks.
type source interface {
	open(name string, e entry) (io.ReadCloser, error)
}

// holds reports whether a path of the workspace, found as live, already is what
// another source has for it. A file that may not be read is not.
func holds(workspace *tree, name string, live entry, other source, want entry) (bool, error) {
	if !live.resembles(want) || !want.hasContent() {
		return live.resembles(want), nil
	}
	a, err := workspace.open(name, live)
	if errors.Is(err, fs.ErrPermission) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer a.Close()
	b, err := other.open(name, want)
	if err != nil {
		return false, err
	}
	defer b.Close()
	return startAlike(name, a, b, want.Size)
}

// startAlike reports whether two versions of a path agree in so many bytes. If they do, it has read just those.
func startAlike(name string, a, b io.Reader, size int64) (bool, error) {
	chunk := min(size, 256<<10)
	bufA, bufB := make([]byte, chunk), make([]byte, chunk)
	for left := size; left > 0; left -= chunk {
		n := min(left, chunk)
		_, errA := io.ReadFull(a, bufA[:n])
		_, errB := io.ReadFull(b, bufB[:n])
		if err := errors.Join(errA, errB); err != nil {
			return false, fmt.Errorf("comparing %s: %w", name, err)
		}
		if !bytes.Equal(bufA[:n], bufB[:n]) {
			return false, nil
		}
	}
	return true, nil
}

// splitGitPath splits a path at its first .git, in any case. Both parts are
// empty for a path that has none.
func splitGitPath(name string) (gitDir, inner string) {
	end := 0
	for part := range strings.SplitSeq(name, "/") {
		end += len(part) + 1
		if strings.EqualFold(part, ".git") {
			return name[:end-1], name[min(end, len(name)):]
		}
	}
	return "", ""
}
