// Package shellline finds the commands in a shell line without running it. It
// catches what an agent writes in good faith, and says when a line hides its
// commands. It is no boundary: the jail is.
package shellline

import (
	"errors"
	"fmt"
	"io"
	"path"
	"runtime"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxLength = 256 << 10
	// maxLevels bounds wrappers and scripts within each other.
	maxLevels = 16
	// maxFrames bounds the parser's recursion, which has no limit of its own.
	maxFrames = 4000
	// maxBraces bounds the words that one word's braces may stand for.
	maxBraces = 64
)

// Line is what a shell line would run.
type Line struct {
	// Commands are in the order written. One behind a wrapper such as sudo follows the wrapper's own.
	Commands []Command
	// Opaque is true if the line runs commands that it does not spell out: a
	// computed program or script, a sourced file, or a shell that reads a pipe or a file.
	Opaque bool

	// budget is how much more text may be parsed.
	budget int
}

// Command is a program's base name and its arguments, without their quotes. A computed part is as it was written.
type Command []string

// Parse reads a line as bash does.
func Parse(text string) (*Line, error) {
	if len(text) > maxLength {
		return nil, fmt.Errorf("the line is over %d KiB", maxLength>>10)
	}
	line := &Line{budget: 4 * maxLength}
	return line, line.script(text, 0)
}

// shallow fails a read that comes from too deep in the parser.
type shallow struct{ io.Reader }

func (r shallow) Read(p []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errTooDeep
	}
	return r.Reader.Read(p)
}

var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

var errTooDeep = errors.New("the line is nested too deeply")

func (l *Line) script(text string, level int) error {
	if l.budget -= len(text); l.budget < 0 {
		return errTooDeep
	}
	// The parser takes a carriage return for a blank, so that a # after one would hide
	// the rest of the line. To bash it is a letter, as a form feed is to both.
	var source io.Reader = strings.NewReader(strings.ReplaceAll(text, "\r", "\f"))
	if len(text) > maxFrames { // a shorter one cannot go much deeper
		source = shallow{source}
	}
	parser := parsers.Get().(*syntax.Parser)
	file, err := parser.Parse(source, "")
	parsers.Put(parser)
	if err != nil {
		return fmt.Errorf("the line does not parse: %w", err)
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if statement, ok := node.(*syntax.Stmt); ok && err == nil {
			if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
				err = l.command(words(text, call.Args), stdin(text, statement), level)
			}
		}
		return err == nil
	})
	return err
}

func (l *Line) command(args []word, input *word, level int) error {
	if len(args) == 0 {
		return nil
	} else if level > maxLevels {
		return errTooDeep
	}
	command := make(Command, len(args))
	for i, arg := range args {
		command[i] = arg.text
		l.budget -= len(arg.text)
	}
	if l.budget < 0 {
		return errTooDeep
	}
	command[0] = path.Base(command[0])
	l.Commands = append(l.Commands, command)
	l.Opaque = l.Opaque || args[0].computed
	return l.within(command[0], args[1:], input, level+1)
}
