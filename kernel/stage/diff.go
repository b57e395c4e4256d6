package stage

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// maxDiffSize is the largest file whose lines a diff shows.
const maxDiffSize = 16 << 20

// Diff writes the stage's changes as a patch in git's format. What that format
// cannot hold, folders and repositories, is named in comments at the top. The
// text is the run's own, so it may contain terminal escapes.
func (s *Stage) Diff(w io.Writer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.compare(func(c *comparison) error { return writeDiff(w, c.sorted(), c.workspace, c.staged) })
}

// DiffApplied writes the diff of the apply in undoDir, which is empty if there was none.
func DiffApplied(undoDir string, w io.Writer) error {
	a, err := openArchive(undoDir)
	if a == nil {
		return err
	}
	return writeDiff(w, a.Edits, a, a)
}

// differ writes one patch.
type differ struct {
	out           *bufio.Writer
	before, after source
}

func writeDiff(w io.Writer, edits []edit, before, after source) error {
	d := differ{bufio.NewWriter(w), before, after}
	d.comment(edits)
	var files []edit
	for _, e := range edits {
		if gitDir, _ := splitGitPath(e.Path); gitDir != "" {
			continue
		}
		// Git spells a change of type as a deletion and an addition.
		if e.Old.hasContent() && e.Old.Type != e.New.Type {
			files, e.Old = append(files, edit{Path: e.Path, Old: e.Old}), entry{}
		}
		if e.New.hasContent() {
			if !e.Old.hasContent() {
				e.Old = entry{}
			}
			files = append(files, e)
		}
	}
	origins, moved, err := d.findRenames(files)
	if err != nil {
		return err
	}
	for i, e := range files {
		if origin, renamed := origins[i]; renamed {
			d.header(origin.Path, e.Path, origin.Old, e.New)
			fmt.Fprintf(d.out, "similarity index 100%%\nrename from %s\nrename to %s\n", quote(origin.Path), quote(e.Path))
		} else if !moved[i] {
			if err := d.file(e); err != nil {
				return err
			}
		}
	}
	return d.out.Flush()
}

func (d differ) comment(edits []edit) {
	for _, change := range summarize(edits) {
		i, _ := slices.BinarySearchFunc(edits, change.Path, func(e edit, name string) int { return strings.Compare(e.Path, name) })
		if gitDir, _ := splitGitPath(change.Path); gitDir != "" {
			fmt.Fprintf(d.out, "# %s git repository %s\n", change.Kind, quote(gitDir))
		} else if e := edits[i]; e.New.Type == folder {
			fmt.Fprintf(d.out, "# %s folder %s, mode %o\n", change.Kind, quote(e.Path), e.New.Mode.Perm())
		} else if e.Old.Type == folder {
			fmt.Fprintf(d.out, "# deleted folder %s\n", quote(e.Path))
		}
	}
}

// findRenames pairs added files with deleted ones of the same content, by their
// places in the list. It reads only files whose size occurs on both sides.
func (d differ) findRenames(files []edit) (origins map[int]edit, moved map[int]bool, err error) {
	addedSizes, deletedSizes := map[int64]bool{}, map[int64]bool{}
	for _, e := range files {
		if e.Old.Type == absent {
			addedSizes[e.New.Size] = true
		} else if e.New.Type == absent {
			deletedSizes[e.Old.Size] = true
		}
	}
	deleted := map[string][]int{}
	for i, e := range files {
		if e.New.Type == absent && e.Old.Type == regular && e.Old.Size > 0 && addedSizes[e.Old.Size] {
			sum, err := digest(d.before, e.Path, e.Old)
			if err != nil {
				return nil, nil, err
			}
			deleted[sum] = append(deleted[sum], i)
		}
	}
	origins, moved = map[int]edit{}, map[int]bool{}
	for i, e := range files {
		if e.Old.Type == absent && e.New.Type == regular && deletedSizes[e.New.Size] {
			sum, err := digest(d.after, e.Path, e.New)
			if err != nil {
				return nil, nil, err
			}
			if same := deleted[sum]; len(same) > 0 {
				origins[i], moved[same[0]], deleted[sum] = files[same[0]], true, same[1:]
			}
		}
	}
	return origins, moved, nil
}

func (d differ) header(from, to string, before, after entry) {
	fmt.Fprintf(d.out, "diff --git %s %s\n", quote("a/"+from), quote("b/"+to))
	switch {
	case before.Type == absent:
		fmt.Fprintf(d.out, "new file mode %s\n", gitMode(after))
	case after.Type == absent:
		fmt.Fprintf(d.out, "deleted file mode %s\n", gitMode(before))
	case gitMode(before) != gitMode(after):
		fmt.Fprintf(d.out, "old mode %s\nnew mode %s\n", gitMode(before), gitMode(after))
	}
}

func (d differ) file(e edit) error {
	d.header(e.Path, e.Path, e.Old, e.New)
	from, to := label("a/", e.Path, e.Old), label("b/", e.Path, e.New)
	if max(e.Old.Size, e.New.Size) > maxDiffSize {
		fmt.Fprintf(d.out, "Files %s and %s are too large to show (%d and %d bytes)\n", from, to, e.Old.Size, e.New.Size)
		return nil
	}
	var before, after strings.Builder
	if err := errors.Join(copyContent(&before, d.before, e.Path, e.Old), copyContent(&after, d.after, e.Path, e.New)); err != nil {
		return err
	}
	switch {
	case before.String() == after.String():
	case strings.ContainsRune(before.String(), 0) || strings.ContainsRune(after.String(), 0):
		fmt.Fprintf(d.out, "Binary files %s and %s differ\n", from, to)
	default:
		patch, err := udiff.ToUnified(from, to, before.String(), lineEdits(before.String(), after.String()), udiff.DefaultContextLines)
		if err == nil {
			_, err = d.out.WriteString(patch)
		}
		return err
	}
	return nil
}

func gitMode(e entry) string {
	if e.Type == symlink {
		return "120000"
	}
	return fmt.Sprintf("100%03o", e.Mode.Perm())
}

func label(side, name string, e entry) string {
	if e.Type == absent {
		return "/dev/null"
	}
	return quote(side + name)
}

// quote writes a path as git reads it, so that a name cannot forge a line of the patch.
func quote(name string) string {
	var escaped strings.Builder
	for _, b := range []byte(name) {
		if b < ' ' || b == 0x7f || b == '"' || b == '\\' {
			fmt.Fprintf(&escaped, `\%03o`, b)
		} else {
			escaped.WriteByte(b)
		}
	}
	if escaped.Len() == len(name) {
		return name
	}
	return `"` + escaped.String() + `"`
}
