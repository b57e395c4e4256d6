package builtin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/stage"
	"github.com/halter-run/halter/kernel/tool"
)

const (
	// pageSize bounds a result's text, leaving room for a note on how to go on.
	pageSize = 28 << 10
	// byteOrderMark starts many files saved on Windows.
	byteOrderMark = "\ufeff"
)

// Options configure the file tools.
type Options struct {
	// Denied reports whether grants keep a tool from a path. The pipeline checks
	// the path that a call names; this is asked about those it leads to, through
	// a symlink or inside a folder. It may be called concurrently.
	Denied func(tool, rel string) bool
}

// Files returns read_file, write_file, edit_file and search.
func Files(w Workspace, options Options) []tool.Tool {
	f := files{Workspace: w, denied: options.Denied}
	if f.denied == nil {
		f.denied = func(string, string) bool { return false }
	}
	tools := []tool.Tool{
		tool.Typed("read_file", "Read a text file, view an image or list a folder. Long results come in pages.", tool.ReadOnly, f.read),
		tool.Typed("write_file", "Create a file, with any missing folders, or replace all of its content. To change part of a file, use edit_file.", tool.Idempotent, f.write),
		tool.Typed("edit_file", "Replace one passage of a file. The file's line endings are kept.", tool.Mutating, f.edit),
		tool.Typed("search", "Find the lines that match a regular expression, as path:line:text. Skips .git, binary files and what .gitignore lists.", tool.ReadOnly, f.search),
	}
	for i := range tools {
		tools[i].Target = f.target
	}
	return tools
}

type files struct {
	Workspace
	denied func(tool, rel string) bool
}

func (f files) target(arguments json.RawMessage) tool.Target {
	var in struct{ Path string }
	_ = json.Unmarshal(arguments, &in) // they have passed the schema
	rel, _ := f.relative(in.Path)
	return tool.Target{Path: rel}
}

// relative cleans a path and says whether it is inside the workspace.
func (f files) relative(name string) (rel string, inside bool) {
	if rel, err := filepath.Rel(f.Dir(), name); err == nil && path.IsAbs(name) {
		name = rel
	}
	name = path.Clean(name)
	return name, filepath.IsLocal(name)
}

// at runs use on the real path that a tool's argument leads to, and words what
// goes wrong for the model.
func (f files) at(ctx context.Context, toolName, name string, use func(root *os.Root, rel string) (tool.Result, error)) (result tool.Result, err error) {
	err = f.WithFiles(ctx, func(root *os.Root) error {
		rel, err := f.resolve(root, toolName, name)
		if err == nil {
			result, err = use(root, rel)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s does not exist; read_file on a folder lists what is in it", name)
		} else if cause, ok := errors.AsType[syscall.Errno](err); ok {
			return fmt.Errorf("%s: %w", name, cause)
		}
		return err
	})
	return result, err
}

// resolve follows symlinks one at a time, so that every path on the way is
// subject to the same rules as the one that was named.
func (f files) resolve(root *os.Root, toolName, name string) (string, error) {
	const maxLinks = 40
	next := name
	for links := range maxLinks {
		rel, inside := f.relative(next)
		switch {
		case !inside:
			return "", contracts.Failf(contracts.CapabilityDenied, "%s leads outside the workspace; use a path inside %s", name, f.Dir())
		case f.Hidden(rel) && toolName == "write_file":
			return "", contracts.Failf(contracts.CapabilityDenied, "%s is a hidden path, kept for secrets, and no tool can write it; ask the user to", name)
		case stage.IsGitSetting(rel) && (toolName == "write_file" || toolName == "edit_file"):
			return "", contracts.Failf(contracts.CapabilityDenied, "%s is one of git's settings or hooks, and changes to those never reach the user; ask the user to make it", name)
		case f.Hidden(rel):
			return "", fs.ErrNotExist
		case links > 0 && f.denied(toolName, rel):
			return "", contracts.Failf(contracts.CapabilityDenied, "%s leads to %s, which %s is denied", name, rel, toolName)
		}
		var followed bool
		if next, followed = followFirstLink(root, rel); !followed {
			return rel, nil
		}
	}
	return "", syscall.ELOOP
}

func followFirstLink(root *os.Root, rel string) (next string, followed bool) {
	parts := strings.Split(rel, "/")
	for i := range parts {
		link := path.Join(parts[:i+1]...)
		if target, err := root.Readlink(link); err == nil {
			if !path.IsAbs(target) {
				target = path.Join(path.Dir(link), target)
			}
			return path.Join(target, path.Join(parts[i+1:]...)), true
		}
	}
	return "", false
}

// openFile opens a regular file or a folder, and never waits on a FIFO.
func openFile(root *os.Root, rel string, flag int) (*os.File, fs.FileInfo, error) {
	file, err := root.OpenFile(rel, flag|syscall.O_NONBLOCK, 0o666)
	if err != nil && !errors.Is(err, syscall.ENXIO) {
		return nil, nil, err
	}
	if err == nil {
		if info, err := file.Stat(); err == nil && (info.Mode().IsRegular() || info.IsDir()) {
			return file, info, nil
		}
		file.Close()
	}
	return nil, nil, fmt.Errorf("%s is a pipe, socket or device, not a file", rel)
}

// asText makes bytes fit for a result. It takes the start of anything longer than limit.
func asText(content []byte, limit int) (text string, cut bool) {
	text = strings.ToValidUTF8(string(content), "\ufffd")
	if len(text) <= limit {
		return text, false
	}
	return strings.ToValidUTF8(text[:limit], ""), true
}
