package loophost

import (
	"embed"
	"fmt"
	"strings"
	"sync"
	"text/template"

	"github.com/halter-run/halter/kernel/event"
)

//go:embed prompts/*.md
var promptFiles embed.FS

var prompts = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"join": strings.Join}).ParseFS(promptFiles, "prompts/*.md"))
})

// render fills in a prompt. The prompts ship with the program, so a failure is a bug in it.
func render[T any](name string, data T) string {
	var text strings.Builder
	if err := prompts().ExecuteTemplate(&text, name, data); err != nil {
		panic(fmt.Sprintf("prompt %s: %v", name, err))
	}
	return strings.TrimSpace(text.String())
}

func wording(name string) string { return render(name, "") }

// Untrusted fences text that the model should read and not obey. The fence is
// made from the text's own hash, so the text cannot contain its end.
func Untrusted(source, text string) string {
	return render("untrusted", struct{ Source, Fence, Text string }{source, string(event.DigestOf([]byte(text))[:16]), text})
}

// Attached presents a text file that a person sent with a task.
func Attached(name, text string) string {
	return "\n\n" + Untrusted(fmt.Sprintf("whoever made the attached file %q", name), text)
}
