package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/BurntSushi/toml"
)

const maxFileSize = 1 << 20

// source is a file's text, which is empty if the file is missing.
type source struct{ path, text string }

func readSource(path string) (source, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return source{path: path}, nil
	case err != nil:
		return source{}, err
	case !info.Mode().IsRegular():
		return source{}, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxFileSize:
		return source{}, fmt.Errorf("%s is over the limit of %d MiB", path, maxFileSize>>20)
	}
	text, err := os.ReadFile(path)
	return source{path, string(text)}, err
}

// place is a key, and which of the [[tables]] of its name it is in, counted from 1.
type place struct {
	key   string
	entry int
}

// lines finds each key's line. The parser gives the keys in order, but has only
// one position for a key that several [[tables]] repeat, and does not export it.
func (s source) lines(meta toml.MetaData) map[place]int {
	found, entries := map[place]int{}, map[string]int{}
	text := strings.Split(strings.TrimPrefix(s.text, "\ufeff"), "\n")
	line, column := 0, 0
	for _, key := range meta.Keys() {
		if len(key) == 1 && meta.Type(key...) == "ArrayHash" {
			entries[key[0]]++
		}
		for l, c := line, column; l < len(text); l, c = l+1, 0 {
			if end := findKey(text[l], c, key[len(key)-1]); end >= 0 {
				line, column = l, end
				break
			}
		}
		for n := range key { // a dotted key also opens the tables above it
			if at := (place{key[:n+1].String(), entries[key[0]]}); found[at] == 0 {
				found[at] = line + 1
			}
		}
	}
	return found
}

// findKey returns where name ends if it stands as a key or a table's name in line[from:], or -1.
func findKey(line string, from int, name string) int {
	start := strings.TrimSpace(line)
	if name == "" || strings.HasPrefix(start, "#") {
		return -1
	}
	for {
		i := strings.Index(line[from:], name)
		if i < 0 {
			return -1
		}
		opens := from+i == 0 || slices.Contains([]byte(" \t\"'.,[{"), line[from+i-1])
		from += i + len(name)
		rest := strings.TrimLeft(line[from:], "\"' \t")
		if opens && (strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, "]") && start[0] == '[') {
			return from
		}
	}
}
