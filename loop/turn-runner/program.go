package turnrunner

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/loop/zio"
	"github.com/halter-run/halter/loop/zio/loops"
)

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
		text, err := loops.Read(files, file)
		if file != entry && errors.Is(err, fs.ErrNotExist) {
			continue // it is part of the language, or the program reports it with its position
		}
		if err != nil {
			return nil, err
		}
		if size += len(text); size > loops.MaxSource {
			return nil, fmt.Errorf("%s and its modules are over the limit of %d MiB", entry, loops.MaxSource>>20)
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
