package cli

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"

	"golang.org/x/term"

	"github.com/halter-run/halter/loop/zio"
)

// repl prints the value of each input. An error, or Ctrl-C, ends that input only.
func (c *console) repl(config zio.Config) error {
	interrupts := make(chan os.Signal, 1)
	readLine := c.plainLine
	if c.interactive() && c.out.terminal {
		readLine = editedLines()
		signal.Notify(interrupts, os.Interrupt)
		c.err.say(dim, "Zio. Ctrl-C stops an evaluation, and Ctrl-D leaves.")
	}
	config.Output = func(text string) { c.out.write(plain, text) }
	config.Poll = func() error {
		select {
		case <-interrupts:
			return errors.New("interrupted")
		default:
			return nil
		}
	}

	interp := zio.New(config)
	var pending string
	var unfinished error
	for {
		prompt := "zio> "
		if pending != "" {
			prompt = " ... "
		}
		line, err := readLine(prompt)
		if errors.Is(err, io.EOF) {
			return unfinished
		}
		if err != nil {
			return err
		}
		source := zio.Source{File: "repl", Text: pending + line + "\n"}
		forms, err := zio.Parse(source)
		if pending, unfinished = "", nil; zio.IsIncomplete(err) {
			pending, unfinished = source.Text, err
		} else if err != nil || len(forms) > 0 {
			c.evalPrint(interp, source)
		}
	}
}

func (c *console) evalPrint(interp *zio.Interp, source zio.Source) {
	interp.ResetBudgets()
	var text string
	value, err := interp.Eval(source)
	if err == nil {
		text, err = interp.Print(value)
	}
	c.out.endLine()
	if err != nil {
		c.err.say(red, "%v", err)
		return
	}
	c.out.say(plain, "%s", text)
}

func (c *console) plainLine(string) (string, error) {
	line, err := c.in.ReadString('\n')
	if line != "" {
		err = nil // the end comes again with the next read
	}
	return strings.TrimSuffix(line, "\n"), err
}

// editedLines reads from the terminal with line editing and history.
func editedLines() func(prompt string) (string, error) {
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stdout}, "")
	return func(prompt string) (string, error) {
		fd := int(os.Stdin.Fd())
		cooked, err := term.MakeRaw(fd)
		if err != nil {
			return "", err
		}
		defer func() { _ = term.Restore(fd, cooked) }()
		if width, height, err := term.GetSize(fd); err == nil && width > 0 {
			_ = editor.SetSize(width, height)
		}
		editor.SetPrompt(prompt)
		return editor.ReadLine()
	}
}
