// Layers shows the declared architecture to people. Run it inside the repository.
//
//	layers page        write docs/layers.md
//	layers diff REV    say which permissions have widened since a git revision
package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/halter-run/halter/archtests/page"
	"github.com/halter-run/halter/archtests/policy"
	"github.com/halter-run/halter/archtests/tree"
)

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "page":
		err = writePage()
	case len(args) == 2 && args[0] == "diff" && args[1] != "":
		err = printDiff(args[1])
	default:
		fmt.Fprintln(os.Stderr, "usage: layers page | layers diff REV")
		os.Exit(2)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "layers:", err)
		os.Exit(1)
	}
}

func writePage() error {
	t, err := tree.Find()
	if err != nil {
		return err
	}
	text, err := page.Render(t)
	if err != nil {
		return err
	}
	file := filepath.Join(t.Root, page.File)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o644)
}

func printDiff(rev string) error {
	t, err := tree.Find()
	if err != nil {
		return err
	}
	before, err := policyAt(t.Root, rev)
	if err != nil {
		return fmt.Errorf("cannot read the layers at %q: %w", rev, err)
	}
	fmt.Print(policy.Diff(before, t.Policy))
	return nil
}

func policyAt(root, rev string) (*policy.Policy, error) {
	names, err := git(root, "ls-tree", "-r", "-z", "--name-only", "--end-of-options", rev)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for name := range strings.SplitSeq(string(names), "\x00") {
		if policy.Declares(name) && !tree.Skipped(name) {
			if files[name], err = git(root, "cat-file", "blob", "--end-of-options", rev+":./"+name); err != nil {
				return nil, err
			}
		}
	}
	return policy.Parse(files)
}

func git(dir string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("git %s: %s (%w)", args[0], bytes.TrimSpace(stderr.Bytes()), err)
	}
	return out, nil
}
