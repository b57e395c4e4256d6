package cli

import (
	"errors"
	"io"
	"slices"
	"strings"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/app/internal/cli/editor"
)

const chatHelp = `/diff              show the latest changes
/apply, /discard   decide on changes that were left staged
/undo              put back the files of the latest applied changes
/new               start another thread
/exit, Ctrl-D      leave; a turn under way can be picked up later
Ctrl-C             stop the turn
Alt-Enter, Ctrl-J  start a new line, as does \ before Enter
Up, Down           go through earlier messages`

// isSlashCommand leaves a path, or a sentence that starts with one, to be a message.
func isSlashCommand(text string) bool {
	name, found := strings.CutPrefix(text, "/")
	return found && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz?") == ""
}

func (l *liveChat) command(name string) error {
	l.err.say(bold, "\n> %s", name)
	switch name {
	case "/diff":
		return l.withChanges([]string{"staged", "applied"}, func(id string) error {
			var diff strings.Builder
			err := l.host.Diff(id, &diff)
			showDiff(l.err, "", diff.String())
			return err
		})
	case "/apply":
		return l.review("staged", l.host.Apply)
	case "/discard":
		return l.review("staged", l.host.Discard)
	case "/undo":
		return l.review("applied", l.host.Undo)
	case "/new":
		if len(l.runs) > 0 {
			l.err.say(dim, "`halter chat --thread %s` goes back", l.request.Thread)
		}
		l.request.Thread, l.runs = "", nil
	case "/exit":
		l.late = []editor.Input{{Err: io.EOF}}
	default:
		l.err.say(plain, chatHelp)
	}
	return nil
}

func (l *liveChat) review(stage string, act func(id string) (halter.Run, error)) error {
	return l.withChanges([]string{stage}, func(id string) error {
		run, err := act(id)
		if err == nil {
			listChanges(l.err, run)
		}
		return err
	})
}

// withChanges acts on the thread's latest run whose changes are in one of the given states.
func (l *liveChat) withChanges(stages []string, act func(id string) error) error {
	runs, err := l.host.Thread(l.request.Thread)
	if err != nil {
		return err
	}
	for _, run := range slices.Backward(runs) {
		if len(run.Changes) > 0 && slices.Contains(stages, run.Stage) {
			return act(run.ID)
		}
	}
	return errors.New("this thread has no changes that are " + strings.Join(stages, " or "))
}
