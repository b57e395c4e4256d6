package builtin

import (
	"context"
	"os"
)

// Workspace is the staged view of a project that the file tools work on.
type Workspace interface {
	// Dir is the absolute path at which commands see the project.
	Dir() string
	// Hidden reports whether a path, relative and with forward slashes, is kept from every tool.
	Hidden(rel string) bool
	// WithFiles lends the project's files to use, which must do its writes on
	// the calling goroutine because that thread may act as the files' owner.
	WithFiles(ctx context.Context, use func(*os.Root) error) error
}
