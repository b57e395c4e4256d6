package governance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/jail"
	"github.com/halter-run/halter/kernel/sandbox"
	"github.com/halter-run/halter/kernel/turn"
)

const (
	maxSuite     = 64 << 20  // bytes of the file
	maxWorkspace = 256 << 20 // bytes in one task's folder
	maxBadLines  = 20        // that are reported
)

// Suite is a set of tasks, as they were when the file was read.
type Suite struct {
	File string
	// Digest covers the tasks and their workspaces' files, and not the layout or the order of lines.
	Digest            event.Digest
	Training, Holdout []Task
}

// Task is one line of a suite. It has Entry and Cases, or else Workspace, Check and CheckFiles.
type Task struct {
	ID     string `json:"id"`
	Prompt string `json:"prompt"`
	// Split is "train" or "holdout". Unless the line says, the task's own content decides.
	Split    string `json:"split"`
	MustPass bool   `json:"must_pass"`

	// Entry is the function that the answer must define, in Language: "zio" or "python".
	Entry    string       `json:"entry"`
	Language string       `json:"language"`
	Cases    []HiddenCase `json:"cases"`

	Workspace string `json:"workspace"`
	Check     string `json:"check"`
	// CheckFiles are globs of the paths that are put back as they were before Check scores a run.
	CheckFiles []string `json:"check_files"`

	// Digest covers all of the task, and identity only what a loop is asked.
	Digest   event.Digest `json:"-"`
	identity event.Digest
}

// HiddenCase is a call of a task's function. No loop, proposer or report is shown one.
type HiddenCase struct {
	Args []json.RawMessage `json:"args"`
	Want json.RawMessage   `json:"want"`
}

const train, holdout = "train", "holdout"

// ReadSuite reads a file of tasks, one JSON object a line. Its error names each bad line.
func ReadSuite(file string) (*Suite, error) {
	suite, err := readSuite(file)
	return suite, turn.Invalid(err)
}

func readSuite(file string) (*Suite, error) {
	real, data, err := readWhole(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the suite: %w", err)
	}
	suite := &Suite{File: real}
	var digests []event.Digest
	var bad []error
	number, lineOf := 0, map[string]int{} // by id and by identity
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		task, err := parseTask(line, real)
		if earlier := cmp.Or(lineOf[task.ID], lineOf[string(task.identity)]); err == nil && earlier != 0 {
			err = fmt.Errorf("it has the same id, or asks the same, as line %d", earlier)
		}
		if err != nil {
			if bad = append(bad, fmt.Errorf("%s:%d: %w", file, number, err)); len(bad) == maxBadLines {
				break
			}
			continue
		}
		lineOf[task.ID], lineOf[string(task.identity)], digests = number, number, append(digests, task.Digest)
		if task.Split == holdout {
			suite.Holdout = append(suite.Holdout, task)
		} else {
			suite.Training = append(suite.Training, task)
		}
	}
	if bad == nil && digests == nil {
		return nil, fmt.Errorf("%s holds no tasks: write one JSON object a line", file)
	}
	slices.Sort(digests)
	suite.Digest = DigestOf(digests)
	return suite, errors.Join(bad...)
}

func readWhole(file string) (real string, data []byte, err error) {
	if real, err = filepath.Abs(file); err == nil {
		real, err = filepath.EvalSymlinks(real)
	}
	if err != nil {
		return "", nil, err
	}
	if info, err := os.Stat(real); err == nil && (!info.Mode().IsRegular() || info.Size() > maxSuite) {
		return "", nil, fmt.Errorf("%s is not a file of at most %d MiB", file, maxSuite>>20)
	}
	data, err = os.ReadFile(real)
	return real, data, err
}

func parseTask(line []byte, suiteFile string) (t Task, err error) {
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields() // a misspelt must_pass would switch a gate off
	if err := decoder.Decode(&t); err != nil {
		return t, fmt.Errorf("not a task: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	var dir string
	var files event.Digest
	switch _, more := decoder.Token(); {
	case more != io.EOF:
		err = errors.New("a line holds one task, and nothing after it")
	case t.ID == "" || strings.TrimSpace(t.Prompt) == "":
		err = errors.New("a task needs an id and a prompt")
	case t.Split != "" && t.Split != train && t.Split != holdout:
		err = fmt.Errorf(`split is "train" or "holdout", not %.40q`, t.Split)
	case t.Split == holdout && t.MustPass:
		err = errors.New("a must-pass task is reported by name, so it cannot be in the holdout")
	case (t.Entry != "" || t.Cases != nil) == (t.Workspace != "" || t.Check != ""):
		err = errors.New("a task has either entry and cases, or workspace, check and check_files")
	case t.Entry != "" || t.Cases != nil:
		err = t.checkCases()
	default:
		dir, files, err = t.freezeWorkspace(suiteFile)
	}
	t.identity = DigestOf(append(strings.Fields(t.Prompt), string(files)))[:16]
	if t.Split == "" {
		if t.Split = train; t.identity[0] >= '8' && !t.MustPass {
			t.Split = holdout
		}
	}
	t.Workspace = string(files) // for the digest, what is in the folder and not where it is
	t.Digest = DigestOf(t)
	t.Workspace = dir
	return t, err
}

func (t *Task) checkCases() error {
	if t.Language == "" {
		if t.Language = "zio"; strings.Contains(t.Prompt, "def "+t.Entry+"(") {
			t.Language = "python"
		}
	}
	switch isName, _ := regexp.MatchString(`^[\pL_][\pL\d_?!*<>=-]*$`, t.Entry); {
	case !isName:
		return fmt.Errorf("entry is the name of a function, not %.40q", t.Entry)
	case t.Language != "zio" && t.Language != "python":
		return fmt.Errorf(`language is "zio" or "python", not %.40q`, t.Language)
	case len(t.Cases) == 0 || slices.ContainsFunc(t.Cases, func(c HiddenCase) bool { return c.Args == nil || c.Want == nil }):
		return errors.New(`a task needs cases, each like {"args": [1, 2], "want": 3}`)
	}
	return nil
}

func (t *Task) freezeWorkspace(suiteFile string) (dir string, files event.Digest, err error) {
	if t.Workspace == "" || t.Check == "" || t.CheckFiles == nil {
		return "", "", errors.New(`a task needs a workspace, a check, and check_files such as ["tests/**"] to put back before scoring`)
	}
	for i, glob := range t.CheckFiles {
		if t.CheckFiles[i] = filepath.Clean(glob); !filepath.IsLocal(glob) || t.CheckFiles[i] == "." || !doublestar.ValidatePattern(glob) {
			return "", "", fmt.Errorf("check_files holds globs inside the workspace, not %.40q", glob)
		}
	}
	if dir = t.Workspace; !filepath.IsAbs(dir) {
		dir = filepath.Join(filepath.Dir(suiteFile), dir)
	}
	if dir, err = sandbox.CheckWorkspace(dir); err != nil {
		return "", "", fmt.Errorf("the workspace %q is not a project's folder; its path starts from the suite's", t.Workspace)
	}
	if jail.Within(dir, suiteFile) {
		return "", "", errors.New("the workspace holds the suite, where a loop could read it: give the task a folder of its own")
	}
	files, err = digestFolder(dir)
	return dir, files, err
}

// digestFolder leaves out git's own folder, which changes when git is only asked something.
func digestFolder(dir string) (event.Digest, error) {
	var listing []string
	var size int64
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var content []byte
		if size += info.Size(); size > maxWorkspace {
			return fmt.Errorf("the workspace is over the limit of %d MiB", maxWorkspace>>20)
		} else if info.Mode().IsRegular() {
			content, err = os.ReadFile(path)
		} else if target, notLink := os.Readlink(path); notLink == nil {
			content = []byte(target)
		}
		listing = append(listing, path[len(dir):], (info.Mode() & (fs.ModeType | 0o100)).String(), string(event.DigestOf(content)))
		return err
	})
	return DigestOf(listing), err
}
