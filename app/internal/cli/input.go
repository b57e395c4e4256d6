package cli

import (
	"bytes"
	"context"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
)

// maxInput bounds what is read from standard input or a file. The runtime has lower limits for most uses.
const maxInput = 32 << 20

func readAll(name string, from io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(from, maxInput+1))
	switch {
	case err != nil:
		return nil, usageError{err}
	case len(data) > maxInput:
		return nil, usagef("%s is over the limit of %s", name, humanize.IBytes(maxInput))
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}

// readFile reads a file that the user named, less any byte order mark.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, usageError{err}
	}
	defer file.Close()
	return readAll(path, file)
}

// text returns an argument, or standard input if the argument is "-".
func (c *console) text(argument string) (string, error) {
	if argument != "-" {
		return argument, nil
	}
	data, err := readAll("standard input", c.in)
	return strings.TrimRight(string(data), "\r\n"), err
}

// interactive reports whether a person is there to see a question and answer it.
func (c *console) interactive() bool { return c.err.terminal && isTerminal(os.Stdin) }

// prompt asks for one line.
func (c *console) prompt(ctx context.Context, question string) (string, error) {
	if c.editor != nil {
		line, err := c.editor.Ask(ctx, c.err.paint(bold, question))
		c.err.say(bold, "%s%s", question, line)
		return strings.TrimSpace(line), err
	}
	c.err.write(bold, question)
	line, err := unlessDone(ctx, func() (string, error) { return c.in.ReadString('\n') })
	c.err.midLine = err != nil
	return strings.TrimSpace(line), err
}

// unlessDone gives up on a read, which cannot itself be interrupted, when ctx ends.
func unlessDone[T any](ctx context.Context, read func() (T, error)) (none T, err error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := read()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
