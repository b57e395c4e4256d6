package stage

import (
	"cmp"
	"encoding/gob"
	"maps"
	"os"
	"slices"
	"sync"
)

// baseline is what changes are measured against. It dates from the stage's first
// use, because a model may write from what it read at any time since.
type baseline struct {
	Workspace listing           // the visible paths, as the stage found them
	Copy      listing           // the same paths in the fresh copy
	Hidden    []string          // the topmost paths that were left out
	Indexes   map[string][]byte // git's indexes, which git rewrites without changing their meaning
}

// baselineHead starts a baseline's record. The listings follow in parts, since
// gob holds the whole of a value in memory. A head may also hold them itself.
type baselineHead struct {
	Workspace, Copy     listing
	Hidden              []string
	Indexes             map[string][]byte
	InWorkspace, InCopy int // how many entries follow
}

type namedEntry struct {
	Name  string
	Entry entry
}

func (b *baseline) encode(out *gob.Encoder) error {
	err := out.Encode(baselineHead{Hidden: b.Hidden, Indexes: b.Indexes, InWorkspace: len(b.Workspace), InCopy: len(b.Copy)})
	for _, entries := range []listing{b.Workspace, b.Copy} {
		var part []namedEntry
		left := len(entries)
		for name, e := range entries {
			part, left = append(part, namedEntry{name, e}), left-1
			if len(part) == 1000 || left == 0 {
				err, part = cmp.Or(err, out.Encode(part)), part[:0]
			}
		}
	}
	return err
}

func (b *baseline) decode(in *gob.Decoder) error {
	var head baselineHead
	err := in.Decode(&head)
	rest := func(entries listing, count int) listing {
		if count > 0 {
			entries = make(listing, min(count, 1<<20)) // a damaged count must not exhaust memory
		}
		for len(entries) < count && err == nil {
			var part []namedEntry
			err = in.Decode(&part)
			for _, named := range part {
				entries[named.Name] = named.Entry
			}
		}
		return entries
	}
	*b = baseline{Workspace: rest(head.Workspace, head.InWorkspace), Copy: rest(head.Copy, head.InCopy), Hidden: head.Hidden, Indexes: head.Indexes}
	return err
}

// knownBaseline saves decoding a large baseline at every look at the stage.
type knownBaseline struct {
	baseline
	file entry // tells whether another process has replaced it
}

// loadBaseline returns listings that are shared, and must not be changed.
func (s *Stage) loadBaseline() (baseline, error) {
	info, err := os.Stat(s.path(baselineFile))
	if err != nil {
		return baseline{}, err
	}
	if known := s.known.Load(); known != nil && known.file == entryOf(info) {
		return known.baseline, nil
	}
	var base baseline
	if err = loadWith(s.path(baselineFile), base.decode); err == nil {
		s.known.Store(&knownBaseline{base, entryOf(info)})
	}
	return base, err
}

// saveBaseline records base. A stage that has been used keeps its first view of the workspace.
func (s *Stage) saveBaseline(base baseline, unreadable []string) error {
	if s.state.Kind != Unused {
		first, err := s.loadBaseline()
		if err != nil || base.Copy == nil && slices.Equal(base.Hidden, first.Hidden) {
			return err
		}
		base.Workspace, base.Indexes = maps.Clone(first.Workspace), first.Indexes
	}
	for _, name := range unreadable { // to write one is then a conflict
		delete(base.Workspace, name)
	}
	if err := saveWith(s.path(baselineFile), base.encode); err != nil {
		return err
	}
	info, err := os.Stat(s.path(baselineFile))
	if err == nil {
		s.known.Store(&knownBaseline{base, entryOf(info)})
	}
	return err
}

func (s *Stage) takeBaseline(workspace *tree) (base baseline, err error) {
	var mu sync.Mutex
	base.Workspace, err = workspace.scan(func(name string, e entry) bool {
		if !s.hider.hides(name, e.Type == folder) {
			return true
		}
		mu.Lock()
		defer mu.Unlock()
		base.Hidden = append(base.Hidden, name)
		return false
	})
	slices.Sort(base.Hidden)
	base.Indexes = map[string][]byte{}
	for name, e := range base.Workspace {
		if e.Type == regular && isGitIndex(name) {
			// An index that cannot be read is judged like any other file.
			base.Indexes[name], _ = workspace.root.ReadFile(name)
		}
	}
	return base, err
}
