package shellline

import (
	"path"
	"slices"
	"strings"
)

func isShell(program string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh", "ash"}, program)
}

// within finds the commands that a program is given to run.
func (l *Line) within(program string, args []word, input *word, level int) error {
	if isShell(program) {
		return l.shell(args, input, level)
	}
	switch program {
	case "eval":
		return l.joined(args, level)
	case "watch":
		return l.joined(operands(args, "n", "--interval"), level)
	case "trap":
		args = operands(args, "")
		return l.joined(args[:min(1, len(args))], level)
	case "source", ".":
		l.Opaque = true
	case "find":
		return l.find(args, level)
	case "command":
		if len(args) > 0 && hasLetter(strings.ToLower(args[0].text), 'v') {
			return nil // it only looks the program up
		}
	case "su", "runuser", "script":
		if i := slices.IndexFunc(args, func(w word) bool { return w.text == "--" }); i >= 0 && program == "runuser" {
			return l.command(args[i+1:], input, level)
		} else if script := optionValue(args, 'c', "gGsuwOIBTmEo", "--command"); len(script) > 0 {
			return l.joined(script[:1], level)
		}
		return l.shell(nil, input, level)
	case "flock":
		if rest := wrapped(program, args); len(rest) > 1 && (rest[0].text == "-c" || rest[0].text == "--command") {
			return l.joined(rest[1:2], level)
		}
	case "env":
		own := min(len(args)-len(wrapped(program, args))+1, len(args)) // its options, and the last one's value
		if script := optionValue(args[:own], 'S', "uC", "--split-string"); len(script) > 0 {
			return l.joined(slices.Concat([]word{{text: program}}, script, args[own:]), level)
		}
	case "sudo", "doas":
		if len(wrapped(program, args)) == 0 && slices.ContainsFunc(args, func(w word) bool { return hasLetter(w.text, 's') || hasLetter(w.text, 'i') }) {
			return l.shell(nil, input, level)
		}
	case "xargs":
		l.Opaque = l.Opaque || runsItsInput(wrapped(program, args))
	}
	return l.command(wrapped(program, args), input, level)
}

// runsItsInput reports whether the words that xargs adds to a command, or puts in place of {}, become a program or a script.
func runsItsInput(command []word) bool {
	for len(command) > 0 && !strings.Contains(command[0].text, "{}") {
		program := path.Base(command[0].text)
		if isShell(program) {
			return slices.ContainsFunc(command, func(w word) bool { return strings.Contains(w.text, "{}") })
		}
		if command = wrapped(program, append(slices.Clip(command[1:]), word{text: "{}"})); len(command) == 0 {
			return false
		}
	}
	return len(command) > 0
}

// optionValue finds an option as -c X, -lcX, --command X or --command=X, and returns
// its value and the words after it. Valued are the other letters that take a value.
func optionValue(args []word, letter rune, valued, long string) []word {
	for i, arg := range args {
		name, attached, _ := strings.Cut(arg.text, "=")
		if at := strings.IndexAny(arg.text, valued+string(letter)); hasLetter(arg.text, letter) && rune(arg.text[at]) == letter {
			attached = arg.text[at+1:]
		} else if name != long {
			continue
		}
		if attached == "" {
			return args[i+1:]
		}
		return append([]word{{attached, arg.computed}}, args[i+1:]...)
	}
	return nil
}

// wrapped returns the command that a wrapper runs, or nothing if the program is no wrapper.
func wrapped(program string, args []word) []word {
	switch program {
	case "builtin", "busybox", "command", "nohup", "setsid", "unbuffer", "unshare":
		return operands(args, "")
	case "strace", "ltrace":
		return operands(args, "eopsuE", "--output")
	case "exec":
		return operands(args, "a")
	case "env":
		return pastAssignments(operands(args, "uC", "--unset", "--chdir"))
	case "sudo", "doas":
		return pastAssignments(operands(args, "ugCDhpRrtTU", "--user", "--group", "--chdir", "--host", "--prompt"))
	case "nice", "ionice":
		return operands(args, "nc", "--adjustment", "--class", "--classdata")
	case "stdbuf":
		return operands(args, "ioe", "--input", "--output", "--error")
	case "time":
		return operands(args, "fo", "--format", "--output")
	case "xargs":
		return operands(args, "adEILnPs", "--arg-file", "--delimiter", "--max-args", "--max-procs", "--max-chars")
	case "timeout", "flock", "chroot", "taskset":
		args = operands(args, "skwE", "--signal", "--kill-after", "--timeout")
		return args[min(1, len(args)):] // past the duration, the file, the folder or the mask
	}
	return nil
}

// operands skips leading options, given those that take a value.
func operands(args []word, letters string, long ...string) []word {
	for len(args) > 0 && strings.HasPrefix(args[0].text, "-") {
		option := args[0].text
		args = args[1:]
		if option == "--" {
			break
		}
		valued := slices.Contains(long, option) || !strings.HasPrefix(option, "--") && strings.IndexAny(option, letters) == len(option)-1
		if valued && len(args) > 0 {
			args = args[1:]
		}
	}
	return args
}

func pastAssignments(args []word) []word {
	for len(args) > 0 && strings.Contains(args[0].text, "=") {
		args = args[1:]
	}
	return args
}

func (l *Line) shell(args []word, input *word, level int) error {
	rest := operands(args, "oO", "--rcfile", "--init-file")
	options := args[:len(args)-len(rest)]
	given := func(letter rune) bool {
		return slices.ContainsFunc(options, func(w word) bool { return hasLetter(w.text, letter) })
	}
	switch {
	case given('c') && len(rest) > 0:
		return l.joined(rest[:1], level)
	case input != nil && (len(rest) == 0 || given('s')):
		return l.joined([]word{*input}, level)
	}
	l.Opaque = true
	return nil
}

// joined reads words as a script.
func (l *Line) joined(args []word, level int) error {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i], l.Opaque = arg.text, l.Opaque || arg.computed
	}
	return l.script(strings.Join(texts, " "), level)
}

func (l *Line) find(args []word, level int) error {
	start := -1
	for i, arg := range args {
		if start < 0 && slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, arg.text) {
			start = i + 1
		} else if start >= 0 && (arg.text == ";" || arg.text == "+") {
			if err := l.command(args[start:i], nil, level); err != nil {
				return err
			}
			start = -1
		}
	}
	return nil
}
