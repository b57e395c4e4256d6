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
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/expand"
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

// word is an argument. It is computed if running the line could change it.
type word struct {
	text     string
	computed bool
}

func words(source string, args []*syntax.Word) []word {
	list := make([]word, 0, len(args))
	for _, arg := range args {
		if w := unquote(source, arg.Parts, bare); strings.Contains(w.text, "{") {
			list = append(list, braces(source, *arg)...)
		} else {
			list = append(list, w)
		}
	}
	return list
}

// braces returns the words that one such as {a,b} stands for.
func braces(source string, arg syntax.Word) (list []word) {
	syntax.SplitBraces(&arg)
	for w, err := range expand.BracesSeq(nil, &arg) {
		if err != nil || len(list) == maxBraces {
			return append(list, word{"{...}", true})
		}
		list = append(list, unquote(source, w.Parts, bare))
	}
	return list
}

// stdin returns a statement's here-document or here-string, if it has one.
func stdin(source string, statement *syntax.Stmt) *word {
	for _, r := range slices.Backward(statement.Redirs) {
		if r.Hdoc != nil {
			return new(unquote(source, r.Hdoc.Parts, quoted))
		} else if r.Op == syntax.WordHdoc {
			return new(unquote(source, r.Word.Parts, bare))
		}
	}
	return nil
}

type quoting bool

const bare, quoted quoting = false, true

func unquote(source string, parts []syntax.WordPart, within quoting) (w word) {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			w.computed = w.computed || within == bare && part.Value != "[" && strings.ContainsAny(part.Value, "*?[")
			for i := 0; i < len(part.Value); i++ {
				if part.Value[i] == '\\' && i+1 < len(part.Value) && (within == bare || strings.IndexByte("$`\"\\", part.Value[i+1]) >= 0) {
					i++
				}
				text.WriteByte(part.Value[i])
			}
		case *syntax.SglQuoted:
			value := part.Value
			if part.Dollar {
				value, _, _ = expand.Format(&expand.Config{}, value, nil) // with no arguments it only reads escapes
			}
			text.WriteString(value)
		case *syntax.DblQuoted:
			inner := unquote(source, part.Parts, quoted)
			text.WriteString(inner.text)
			w.computed = w.computed || inner.computed
		default:
			text.WriteString(source[part.Pos().Offset():part.End().Offset()])
			w.computed = true
		}
	}
	w.text = text.String()
	return w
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

// Runs reports whether a command fits a pattern such as "git push --force".
// The pattern's plain words are the program and its first operands. Its options
// may stand anywhere, and one-letter options in any grouping.
func (l *Line) Runs(pattern string) bool {
	wanted := strings.Fields(pattern)
	return len(wanted) > 0 && slices.ContainsFunc(l.Commands, func(c Command) bool {
		return c[0] == path.Base(wanted[0]) && c.fits(wanted[1:])
	})
}

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

func (c Command) fits(wanted []string) bool {
	var operands []string
	for _, w := range wanted {
		if !isOption(w) {
			operands = append(operands, w)
		} else if !c.hasOption(w) {
			return false
		}
	}
	for i := 1; i < len(c) && len(operands) > 0; i++ {
		// Any other word is passed over only if it could be an option's value, as in git -C dir push.
		if c[i] == operands[0] {
			operands = operands[1:]
		} else if !isOption(c[i]) && (!isOption(c[i-1]) || strings.Contains(c[i-1], "=")) {
			return false
		}
	}
	return len(operands) == 0
}

func (c Command) hasOption(option string) bool {
	if strings.HasPrefix(option, "--") {
		return slices.ContainsFunc(c, func(arg string) bool { return arg == option || strings.HasPrefix(arg, option+"=") })
	}
	return !strings.ContainsFunc(option[1:], func(letter rune) bool {
		return !slices.ContainsFunc(c, func(arg string) bool { return hasLetter(arg, letter) })
	})
}

// hasLetter reports whether arg is a group of one-letter options that includes letter.
func hasLetter(arg string, letter rune) bool {
	return isOption(arg) && arg[1] != '-' && strings.ContainsRune(arg, letter)
}
