package builtin

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/tool"
)

const (
	maxMatches    = 200
	maxSearchTime = 30 * time.Second
)

type searchArguments struct {
	Pattern string `json:"pattern" jsonschema:"in RE2 syntax, matched against each line; start with (?i) to ignore case"`
	Path    string `json:"path,omitempty" jsonschema:"file or folder to search; the whole workspace by default"`
}

func (f files) search(ctx context.Context, _ tool.Call, in searchArguments) (tool.Result, error) {
	m, err := newMatcher(in.Pattern)
	if err != nil {
		return tool.Result{}, contracts.Failf(contracts.InvalidCall, "%v; to match a special character, put a backslash before it", err)
	}
	return f.at(ctx, "search", in.Path, func(root *os.Root, rel string) (tool.Result, error) {
		start, info, err := openFile(root, rel, os.O_RDONLY)
		if err != nil {
			return tool.Result{}, err
		}
		start.Close()
		if !info.IsDir() && f.denied("read_file", rel) {
			return tool.Result{}, contracts.Failf(contracts.CapabilityDenied, "reading %s is denied", rel)
		}
		s := &searcher{files: f, root: root, matcher: m}
		text := s.run(ctx, rel, info.IsDir())
		return tool.Result{Text: cmp.Or(text, "No matches.")}, ctx.Err()
	})
}

// searcher walks folders on one goroutine and reads files on several. Batches
// are collected in the order of the walk, so a result that is cut short is the
// same every time.
type searcher struct {
	files
	root    *os.Root
	matcher *matcher

	toScan, toCollect chan batch
}

// batch is some files of one folder.
type batch struct {
	dir   string
	names []string
	found chan []string
}

func (s *searcher) run(ctx context.Context, start string, isFolder bool) string {
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, stop := context.WithTimeout(ctx, maxSearchTime)
	defer stop()
	s.toScan, s.toCollect = make(chan batch, 64), make(chan batch, 64)
	workers.Go(func() {
		defer close(s.toScan)
		defer close(s.toCollect)
		if isFolder {
			s.walk(ctx, start, rulesAbove(s.root, start))
		} else {
			s.submit(ctx, path.Dir(start), []string{path.Base(start)})
		}
	})
	for range min(runtime.GOMAXPROCS(0), 8) {
		workers.Go(func() {
			m, buffer := *s.matcher, make([]byte, 256<<10)
			for b := range s.toScan {
				b.found <- s.scan(ctx, b, &m, buffer)
			}
		})
	}
	var text strings.Builder
	count := 0
	for b := range s.toCollect {
		for _, line := range <-b.found {
			if count == maxMatches || text.Len()+len(line) > pageSize {
				return fmt.Sprintf("%s[the first %d matches; narrow the pattern or the path to see others]", &text, count)
			}
			text.WriteString(line)
			count++
		}
	}
	if ctx.Err() != nil {
		fmt.Fprintf(&text, "[stopped after %v with files left to search; narrow the path]", maxSearchTime)
	}
	return text.String()
}

// walk follows no symlinks, and passes over folders that it cannot read.
func (s *searcher) walk(ctx context.Context, dir string, rules ignoreRules) {
	entries, _ := s.visibleEntries(s.root, dir)
	if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == ".gitignore" || e.Name() == ".git" }) {
		rules = rules.entering(s.root, dir)
	}
	var names, folders []string
	for _, entry := range entries {
		switch name := path.Join(dir, entry.Name()); {
		case entry.Name() == ".git" || rules.ignores(name, entry.IsDir()):
		case entry.IsDir():
			folders = append(folders, name)
		case entry.Type().IsRegular() && !s.denied("search", name):
			names = append(names, entry.Name())
		}
	}
	for some := range slices.Chunk(names, 64) {
		s.submit(ctx, dir, some)
	}
	for _, name := range folders {
		if ctx.Err() == nil {
			s.walk(ctx, name, rules)
		}
	}
}

func (s *searcher) submit(ctx context.Context, dir string, names []string) {
	b := batch{dir: dir, names: names, found: make(chan []string, 1)}
	select {
	case s.toCollect <- b:
		s.toScan <- b
	case <-ctx.Done():
	}
}

// scan finds one match more than can be shown, if there is one.
func (s *searcher) scan(ctx context.Context, b batch, m *matcher, buffer []byte) (found []string) {
	folder, err := openFolder(s.root, b.dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	for _, name := range b.names {
		if ctx.Err() != nil || len(found) > maxMatches {
			break
		}
		if file, err := openEntry(folder, name); err == nil {
			found = append(found, m.scan(ctx, path.Join(b.dir, name), file, buffer, maxMatches+1)...)
			file.Close()
		}
	}
	return found
}
