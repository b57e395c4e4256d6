// Package loops holds the loop programs that ship with Halter, and their library.
package loops

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// MaxSource bounds the bytes of a program together with its modules.
const MaxSource = 4 << 20

//go:embed *.zio libs
var shipped embed.FS

// Names returns the shipped loops. The program of each is NAME.zio.
func Names() []string { return []string{"revise", "until-green"} }

// Read returns a Zio file from own, which may be nil, or else a shipped one
// such as "libs/loom/agent.zio". A program chooses the name, so no other kind of
// file can be read.
func Read(own fs.FS, file string) (string, error) {
	if !fs.ValidPath(file) || !strings.HasSuffix(file, ".zio") {
		return "", fmt.Errorf("%q is not a .zio file inside the program's folder", file)
	}
	for _, files := range []fs.FS{own, shipped} {
		if files == nil {
			continue
		}
		switch info, err := fs.Stat(files, file); {
		case errors.Is(err, fs.ErrNotExist):
		case err == nil && (!info.Mode().IsRegular() || info.Size() > MaxSource):
			return "", fmt.Errorf("%s is not a file of at most %d MiB", file, MaxSource>>20)
		default:
			text, err := fs.ReadFile(files, file)
			return string(text), err
		}
	}
	return "", fmt.Errorf("%s is neither in the program's folder nor in the shipped library: %w", file, fs.ErrNotExist)
}

// Source returns a shipped file, such as "revise.zio" or "libs/loom/agent.zio".
func Source(file string) (text string, found bool) {
	data, err := shipped.ReadFile(file)
	return string(data), err == nil
}
