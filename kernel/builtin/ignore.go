package builtin

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ignoreRule is one line of a .gitignore file.
type ignoreRule struct {
	base        string // the file's folder with a final slash, or empty at the top
	glob        string
	ending      string // what every match ends with, which rules most names out quickly
	anchored    bool   // it is matched against the path below base, not the name alone
	foldersOnly bool
	negated     bool
}

// ignoreRules are in the order of git's precedence: the last match decides.
type ignoreRules []ignoreRule

// entering returns the rules that hold inside dir.
func (rules ignoreRules) entering(root *os.Root, dir string) ignoreRules {
	rules = slices.Clip(rules)
	for _, file := range []string{".git/info/exclude", ".gitignore"} {
		text, _ := readWhole(root, path.Join(dir, file)) // most folders have neither
		for line := range strings.Lines(strings.TrimPrefix(text, byteOrderMark)) {
			if line = strings.TrimRight(line, " \r\n"); line == "" || line[0] == '#' {
				continue
			}
			rule := ignoreRule{base: strings.TrimPrefix(dir+"/", "./")}
			line, rule.negated = strings.CutPrefix(line, "!")
			line, rule.foldersOnly = strings.CutSuffix(line, "/")
			rule.anchored = strings.Contains(line, "/")
			if strings.HasSuffix(line, "/**") {
				line += "/*" // to git that is a folder's contents, and not the folder
			}
			rule.glob = strings.ReplaceAll(strings.TrimPrefix(line, "/"), "{", `\{`)
			rule.ending = rule.glob[strings.LastIndexAny(rule.glob, `*?]}\/`)+1:]
			rules = append(rules, rule)
		}
	}
	return rules
}

func (rules ignoreRules) ignores(name string, isFolder bool) bool {
	base := path.Base(name)
	for _, rule := range slices.Backward(rules) {
		subject := base
		if rule.anchored {
			subject = name[len(rule.base):]
		}
		if (isFolder || !rule.foldersOnly) && strings.HasSuffix(subject, rule.ending) && doublestar.MatchUnvalidated(rule.glob, subject) {
			return !rule.negated
		}
	}
	return false
}

// rulesAbove returns the rules that the folders above dir lay down, or none if
// they ignore dir itself: whoever names such a folder wants to look inside.
func rulesAbove(root *os.Root, dir string) ignoreRules {
	if dir == "." {
		return nil
	}
	rules := rulesAbove(root, path.Dir(dir)).entering(root, path.Dir(dir))
	if rules.ignores(dir, true) {
		return nil
	}
	return rules
}
