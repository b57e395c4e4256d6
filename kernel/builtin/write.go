package builtin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/tool"
)

type writeArguments struct {
	Path    string `json:"path" jsonschema:"relative to the workspace"`
	Content string `json:"content"`
}

func (f files) write(ctx context.Context, _ tool.Call, in writeArguments) (tool.Result, error) {
	if in.Path == "" || strings.HasSuffix(in.Path, "/") {
		return tool.Result{}, contracts.Failf(contracts.InvalidCall, "the path %q must end in a file's name", in.Path)
	}
	return f.at(ctx, "write_file", in.Path, func(root *os.Root, rel string) (tool.Result, error) {
		// Opening the file says more exactly what is in the way.
		if err := root.MkdirAll(path.Dir(rel), 0o777); err != nil && !errors.Is(err, os.ErrExist) {
			return tool.Result{}, err
		}
		file, _, err := openFile(root, rel, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
		if err != nil {
			return tool.Result{}, err
		}
		_, err = file.WriteString(in.Content)
		return tool.Result{Text: fmt.Sprintf("Wrote %d bytes to %s.", len(in.Content), rel)}, errors.Join(err, file.Close())
	})
}
