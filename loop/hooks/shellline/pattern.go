package shellline

import (
	"path"
	"slices"
	"strings"
)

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
