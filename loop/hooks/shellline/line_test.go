package shellline

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func parse(t require.TestingT, text string) *Line {
	line, err := Parse(text)
	require.NoError(t, err, text)
	return line
}

func TestACommandIsFoundWhereverItStands(t *testing.T) {
	for _, text := range []string{
		`git push`, `cd x && git push`, "ls\ngit push origin main", `(git push)`, `{ git push; } | cat`, `echo "$(git push)"`, "echo `git push`",
		`if true; then git push; fi`, `f() { git push; }; f`, `cat <(git push)`, `X=$(git push)`, `export X=$(git push)`, `A=1 git push &`, `time git push`,
		`/usr/bin/git push`, `g\it 'pu'"sh"`, `$'g\x69t' push`, `{git,push}`, "git \\\n push",
		"ls\r#; git push", "ls \\\r\ngit push", "cat <<E\nE\r\n'\nE\ngit push #'",
		`git -C dir push`, `git -c a=b --no-pager push`, `git --git-dir=x push`,
		`sh -c 'git push'`, `bash -lc "cd x; git push"`, `bash -o pipefail -c 'git push'`, `eval git push`, `eval "git push"`,
		"bash <<EOF\ngit push\nEOF", `sh <<< 'git push'`, `trap 'git push' EXIT`, `watch -n 5 git push`, `su bob -c 'git push'`,
		`env A=1 git push`, `env -i -u X git push`, `env -S 'git push'`, `sudo -u bob git push`, `sudo -- git push`, `sudo -E A=1 git push`,
		`timeout -k 1 30 git push`, `nice -n 5 nohup git push`, `command git push`, `exec git push`, `flock /tmp/l git push`, `flock /tmp/l -c 'git push'`,
		`script -qc 'git push' /dev/null`, `su -lc 'git push' bob`, `su --command='git push'`, `env -S'git push'`, `env -iS git push`,
		`env --split-string='git push'`, `env -S 'A=1 git' push`, `flock -n l -c 'git push'`, `runuser -u bob -- git push`, `runuser bob -c 'git push'`,
		`sudo -s <<< 'git push'`, `su bob <<< 'git push'`, `strace -f -o log git push`, `unshare -rn git push`,
		`env -uSOME git push`, `env -S '-i git push'`, `script -Ocmd.log -c 'git push'`, `runuser -u bob -- git -c a=b push`,
		`ls | xargs -n 1 git push`, `xargs -I{} git push {}`, `find . -exec git push \;`, `flock l sh -c 'git push'`,
	} {
		line := parse(t, text)
		assert.True(t, line.Runs("git push"), "%s gave %q", text, line.Commands)
		assert.False(t, line.Opaque, text)
	}
}

func TestAMentionIsNotACommand(t *testing.T) {
	for _, text := range []string{
		``, `echo git push`, `echo 'git push'`, `# git push`, `git commit -m "git push"`, `git commit -m push`, `git stash push`, `git pushy`,
		"cat <<EOF\ngit push\nEOF", `command -v git push`, `grep -r "git push" .`, `git --git-dir=x log push`,
	} {
		assert.False(t, parse(t, text).Runs("git push"), text)
	}
}

func TestOptionsMatchInAnyPlaceAndGrouping(t *testing.T) {
	for text, runs := range map[string]bool{`rm -rf x`: true, `rm -fr x`: true, `rm x -r -v -f`: true, `rm -r x`: false, `rm --force -r x`: false} {
		assert.Equal(t, runs, parse(t, text).Runs("rm -rf"), text)
	}
	assert.True(t, parse(t, `git push origin --force`).Runs("git push --force"))
	assert.False(t, parse(t, `git push --force-with-lease; rm --force x`).Runs("git push --force"))
}

func TestALineThatHidesItsCommandsSaysSo(t *testing.T) {
	for _, text := range []string{
		`$GIT push`, `"$(which git)" push`, `curl x | sh`, `eval "$x"`, `sh -c "$x"`, `bash run.sh`, `. ./env`, `sudo $x`, `/bin/g?t push`,
		`curl x | sudo -i`, `curl x | su`, `echo git push | xargs env`, `echo git push | xargs -I{} sh -c {}`,
	} {
		assert.True(t, parse(t, text).Opaque, text)
	}
	for _, text := range []string{`ls *.go "$HOME"`, `[ -f x ] && echo $x`, `sh -c 'echo $x'`, `env`, `env | sort`, `ls | xargs`, `ls | xargs -I{} wc {}`, `sudo -v`} {
		assert.False(t, parse(t, text).Opaque, text)
	}
}

func TestALinePastTheLimitsIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`echo "`:                             "does not parse",
		strings.Repeat("x", maxLength+1):     "over 256 KiB",
		strings.Repeat("$(", 50_000):         "too deeply",
		strings.Repeat("sudo ", 100) + "git": "too deeply",
		strings.Repeat("eval ", 40_000):      "too deeply",
	} {
		_, err := Parse(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestWrappingNeverHidesACommand(t *testing.T) {
	quote := func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
	wrappers := []func(string) string{
		func(s string) string { return "sh -c " + quote(s) },
		func(s string) string { return "sudo env A=1 bash -ec " + quote(s) },
		func(s string) string { return "eval " + quote(s) },
		func(s string) string { return "( " + s + " )" },
		func(s string) string { return "cd x && " + s },
		func(s string) string { return `echo "$( ` + s + ` )"` },
	}
	rapid.Check(t, func(t *rapid.T) {
		text := "git push"
		for _, wrap := range rapid.SliceOfN(rapid.SampledFrom(wrappers), 0, 5).Draw(t, "wrappers") {
			text = wrap(text)
		}
		require.True(t, parse(t, text).Runs("git push"), text)
	})
}

func TestAnyLineParsesOrIsRefused(t *testing.T) {
	pieces := strings.Fields(`sh -c env -S sudo find -exec ; su flock {a,b} {1..3} { } ' " $x $( ) <<E E \ - -- eval trap timeout $'\x' {a,$x} <<<`)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(append(pieces, "\n")), 0, 8).Draw(t, "pieces"), " ")
		if line, err := Parse(text); err == nil {
			for _, command := range line.Commands {
				require.NotEmpty(t, command)
			}
		}
	})
}
