package command

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// maxScript is within what one environment variable can hold.
const maxScript = 120 << 10

// prepare returns the script to run for the line, and the variables that it
// needs. The jail hides the user's folders, so each script of theirs that the
// line names travels in a variable, and is written to a fresh folder for each call.
func (c *Command) prepare() (script string, env []string, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(c.Line), "")
	if err != nil {
		return "", nil, fmt.Errorf("command: %w", err)
	}
	var args []*syntax.Word
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			args = append(args, call.Args...)
		}
	}
	slices.SortFunc(args, func(a, b *syntax.Word) int { return int(a.Pos().Offset()) - int(b.Pos().Offset()) })

	var unpack, line strings.Builder
	var copied uint
	for _, arg := range args {
		path := c.locate(arg)
		if path == "" {
			continue
		}
		replacement := quote(path)
		if !c.Unjailed {
			text, err := os.ReadFile(path)
			if err != nil {
				return "", nil, err
			} else if len(text) > maxScript || bytes.IndexByte(text, 0) >= 0 {
				return "", nil, fmt.Errorf("%s is not text of at most %d KiB: put it on PATH, or set sandbox = false", path, maxScript>>10)
			}
			variable := fmt.Sprintf("HALTER_SCRIPT_%d", len(env))
			replacement = fmt.Sprintf(`"$halter_scripts"/%d-%s`, len(env), quote(filepath.Base(path)))
			env = append(env, variable+"="+strings.ReplaceAll(strings.TrimPrefix(string(text), "\ufeff"), "\r\n", "\n"))
			fmt.Fprintf(&unpack, "printf %%s \"$%s\" >%s && chmod 500 %[2]s || exit %d\nunset %[1]s\n", variable, replacement, statusNotRun)
		}
		line.WriteString(c.Line[copied:arg.Pos().Offset()] + replacement)
		copied = arg.End().Offset()
	}
	script = line.String() + c.Line[copied:]
	if len(env) > 0 {
		const frame = "halter_scripts=$(mktemp -d) || exit %d\ntrap 'rm -rf \"$halter_scripts\"' EXIT\n%s(\n%s\n)"
		script = fmt.Sprintf(frame, statusNotRun, &unpack, script)
	}
	return script, env, nil
}

// locate returns the path of the script that a word names beside the declaring
// file or under the home folder, or "". Data is left alone: it may be a secret.
func (c *Command) locate(word *syntax.Word) string {
	home := expand.ListEnviron(c.Environ...).Get("HOME").Str
	path, err := expand.Literal(&expand.Config{Env: expand.ListEnviron("HOME=" + home), NoUnset: true}, word)
	if err != nil || c.Dir == "" {
		return ""
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.Dir, path)
	} else if !within(c.Dir, path) && !within(home, path) {
		return ""
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !isScript(path) {
		return ""
	}
	return path
}

func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

func isScript(path string) bool {
	if slices.Contains(strings.Fields(".sh .bash .py .js .mjs .cjs .ts .rb .pl .jq .awk"), filepath.Ext(path)) {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 2)
	_, _ = file.Read(start) // a file too short to read is no script
	return string(start) == "#!"
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
