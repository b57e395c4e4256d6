package turnrunner

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing/fstest"

	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/loop/zio"
	"github.com/halter-run/halter/loop/zio/loops"
)

// maxProgram bounds the bytes of a program together with its modules.
const maxProgram = 4 << 20

// ShippedProgram returns a loop that ships with Halter, or nil if there is none of that name.
func ShippedProgram(name string) (*event.Program, error) {
	if !slices.Contains(loops.Names(), name) {
		return nil, nil
	}
	return PinProgram(nil, name+".zio")
}

// PinProgram reads a loop's entry file and every module that it names, however
// indirectly. Files, which may be nil, come before the shipped library. The run
// keeps this copy, so that nothing that is edited or upgraded later can change it.
func PinProgram(files fs.FS, entry string) (*event.Program, error) {
	program := &event.Program{Entry: entry, Sources: map[string]string{}}
	size := 0
	for pending := []string{entry}; len(pending) > 0; pending = pending[1:] {
		file := pending[0]
		if _, pinned := program.Sources[file]; pinned {
			continue
		}
		text, err := ReadModule(files, file)
		if file != entry && errors.Is(err, fs.ErrNotExist) {
			continue // it is part of the language, or the program reports it with its position
		}
		if err != nil {
			return nil, err
		}
		if size += len(text); size > maxProgram {
			return nil, fmt.Errorf("%s and its modules are over the limit of %d MiB", entry, maxProgram>>20)
		}
		forms, err := zio.Parse(zio.Source{File: file, Text: text})
		if err != nil {
			return nil, err
		}
		program.Sources[file] = strings.ToValidUTF8(text, "\uFFFD")
		pending = append(pending, modulesIn(forms)...)
	}
	return program, nil
}

// ReadModule returns a Zio file from files, which may be nil, or else a shipped
// one. A program chooses the name, so no other kind of file can be read.
func ReadModule(files fs.FS, file string) (string, error) {
	if !fs.ValidPath(file) || !strings.HasSuffix(file, ".zio") {
		return "", fmt.Errorf("%q is not a .zio file inside the program's folder", file)
	}
	if files != nil {
		switch info, err := fs.Stat(files, file); {
		case errors.Is(err, fs.ErrNotExist):
		case err == nil && (!info.Mode().IsRegular() || info.Size() > maxProgram):
			return "", fmt.Errorf("%s is not a file of at most %d MiB", file, maxProgram>>20)
		default:
			text, err := fs.ReadFile(files, file)
			return string(text), err
		}
	}
	if text, shipped := loops.Source(file); shipped {
		return text, nil
	}
	return "", fmt.Errorf("%s is neither in the program's folder nor in the shipped library: %w", file, fs.ErrNotExist)
}

// modulesIn returns the files that forms may ask for. It errs towards too many.
func modulesIn(forms []zio.Form) (files []string) {
	for _, form := range forms {
		if form.Kind == zio.FormList && len(form.Items) > 1 {
			switch head, args := form.Items[0].Atom, form.Items[1:]; {
			case head == "load" && args[0].Kind == zio.FormString:
				files = append(files, path.Clean(args[0].Atom))
			case head == "require":
				for _, arg := range args {
					for len(arg.Items) > 0 { // through a quote and a vector, to the name
						arg = arg.Items[0]
					}
					files = append(files, strings.ReplaceAll(arg.Atom, ".", "/")+".zio")
				}
			}
		}
		files = append(files, modulesIn(form.Items)...)
	}
	return files
}

// DefaultMaxTurns returns the n of a program's (def default-max-turns n), or 0.
func DefaultMaxTurns(program *event.Program) int {
	forms, _ := zio.Parse(zio.Source{Text: program.Sources[program.Entry]}) // it was read when it was pinned
	for _, form := range forms {
		if items := form.Items; len(items) == 3 && items[0].Atom == "def" && items[1].Atom == "default-max-turns" {
			turns, _ := strconv.Atoi(items[2].Atom)
			return max(turns, 0)
		}
	}
	return 0
}

// Rewrite pins the program that base becomes when some of its files are replaced.
// It keeps a file that nothing names too, so that the kernel sees all that was offered.
func Rewrite(base *event.Program, files map[string]string) (*event.Program, error) {
	const maxFiles = 64
	if size := len(strings.Join(slices.Collect(maps.Values(files)), "")); len(files) > maxFiles || size > maxProgram {
		return nil, fmt.Errorf("a proposal brings at most %d modules, of %d MiB in all", maxFiles, maxProgram>>20)
	}
	merged := fstest.MapFS{}
	for _, sources := range []map[string]string{base.Sources, files} {
		for file, text := range sources {
			merged[file] = &fstest.MapFile{Data: []byte(text)}
		}
	}
	program := &event.Program{Entry: base.Entry, Sources: map[string]string{}}
	for _, file := range append(slices.Sorted(maps.Keys(files)), base.Entry) {
		pinned, err := PinProgram(merged, file)
		if err != nil {
			return nil, err
		}
		maps.Copy(program.Sources, pinned.Sources)
	}
	return program, nil
}
