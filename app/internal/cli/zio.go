package cli

import (
	"bufio"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/spf13/cobra"

	turnrunner "github.com/halter-run/halter/loop/turn-runner"
	"github.com/halter-run/halter/loop/zio"
)

func init() { register((*console).zioCommand) }

func (c *console) zioCommand() *cobra.Command {
	var (
		framed bool
		entry  string
		limits zio.Limits
	)
	command := &cobra.Command{
		Use: "zio [flags] [FILE|-]", Short: "Run a Zio program, or start a REPL", Args: cobra.MaximumNArgs(1),
		Long: `Run a Zio program from FILE or, with "-", from standard input. With neither, start a REPL.
Modules are looked up in the program's folder, then in the shipped library.`,
		Example: `  echo '(println (* 2 21))' | halter zio -`,
		RunE: func(_ *cobra.Command, args []string) error {
			if limits.Fuel <= 0 {
				return usagef("--step-limit must be above 0")
			}
			framed = framed || c.json
			if len(args) == 0 && !framed && entry == "" {
				return c.repl(zio.Config{Limits: limits, Load: modulesIn(".")})
			}
			file := append(args, "-")[0]
			source, err := c.zioSource(file)
			if err != nil {
				return err
			}
			config := zio.Config{Limits: limits, Load: modulesIn(filepath.Dir(file))}
			if framed {
				return c.runFramed(config, source, entry)
			}
			return c.runZio(config, source, entry)
		},
	}
	f := command.Flags()
	f.BoolVar(&framed, "emit-framed", false, "print one line of JSON with the status, result, output and error")
	f.Int64Var(&limits.Fuel, "step-limit", zio.DefaultFuel, "stop after `N` units of fuel")
	f.StringVar(&entry, "entry", "", "then call the function with this `name`, and print its value")
	return command
}

func (c *console) zioSource(file string) (zio.Source, error) {
	if file == "-" {
		text, err := c.text(file)
		return zio.Source{File: "stdin", Text: text}, err
	}
	text, err := readFile(file)
	return zio.Source{File: file, Text: string(text)}, err
}

// modulesIn confines a program to the Zio files in dir, and the shipped library.
func modulesIn(dir string) func(string) (zio.Source, error) {
	return func(file string) (zio.Source, error) {
		root, err := os.OpenRoot(dir)
		if err != nil {
			return zio.Source{}, err
		}
		defer root.Close()
		text, err := turnrunner.ReadModule(root.FS(), path.Clean(file))
		return zio.Source{File: filepath.Join(dir, file), Text: text}, err
	}
}

func (c *console) runFramed(config zio.Config, source zio.Source, entry string) error {
	frame := zio.RunFramed(config, source, entry)
	_, err := io.WriteString(c.out, frame.Line())
	if err == nil && frame.Status != zio.StatusCompleted {
		return exitFailed
	}
	return err
}

func (c *console) runZio(config zio.Config, source zio.Source, entry string) error {
	out := bufio.NewWriter(c.out)
	defer out.Flush()
	config.Output = func(text string) { _, _ = out.WriteString(text) } // Poll reports the error
	config.Poll = out.Flush
	interp := zio.New(config)
	if _, err := interp.Eval(source); err != nil || entry == "" {
		return err
	}
	value, err := interp.Call(entry)
	if err != nil || value == nil {
		return err
	}
	text, err := interp.Print(value)
	if err == nil {
		config.Output(text + "\n")
	}
	return err
}
