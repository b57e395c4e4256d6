package campaign

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	fake "github.com/halter-run/halter/tools/fakeprovider"
)

// scene is one reply of the model. An effect is named for its kind: granted-3, approved-7.
type scene int

const (
	commands   scene = iota // two that the grants let through
	approval                // a command that the person approves, and one behind it
	denial                  // a command that the person denies
	forbidden               // a command that a hook's script refuses
	capped                  // three commands under a cap of two
	children                // two subagents at once, of which one needs an approval
	compaction              // a reply that fills the window
	rewriting               // a command that changes the whole workspace
)

var everyScene = []scene{commands, approval, denial, forbidden, capped, children, compaction, rewriting}

const configuration = `
[models."openai/fake"]
context_window = 16000
max_output = 1000

[[hooks]]
name = "ask"
when = 'tool == "shell" && args.command.matches("/(approved|denied)-")'
action = "ask"
reason = "A person decides."

[[hooks]]
name = "script"
on = "PreToolUse"
matcher = "Bash"
command = "! grep -q /forbidden- || exit 2"
`

// capHook counts one story's calls, known by their workspace.
const capHook = `
[[hooks]]
name = "cap-%s"
when = 'tool == "shell" && args.command.matches("/(capped|excess)-") && run.dir == %q'
limit = 2
window = "1d"
`

var (
	progressMark = regexp.MustCompile(`reached-(\d+)`)
	messageMark  = regexp.MustCompile(`message-\d+`)
	subtask      = regexp.MustCompile(`^subtask \d+`)
	effectMark   = regexp.MustCompile(`[a-z]+-\d+`)
)

const (
	// files is how many the workspace has of each kind: rewritten, deleted and added.
	files   = 20
	prepare = `mkdir old; for i in {1..%d}; do echo "old $i" >file$i; : >old/$i; done`
	// rewrite has the same outcome however often it is cut off and begun again.
	rewrite = `rm -rf old && mkdir -p new && for i in {1..%d}; do echo "new $i" >file$i && echo $i >new/$i || exit; done`
)

// plot is what a story's model does. The model has no memory: it finds its place
// in the request, so it asks for an effect again if Halter has forgotten it.
type plot struct {
	replies []fake.Reply
	// subagents has the one reply with calls of each, by task.
	subagents map[string]fake.Reply
	effects   []string
	ledger    *ledger
}

func newPlot(scenes []scene, l *ledger) *plot {
	p := &plot{subagents: map[string]fake.Reply{}, ledger: l}
	for i, scene := range scenes {
		reply := fake.Reply{Text: fmt.Sprint("reached-", i+1, " ")}
		switch scene {
		case commands:
			reply.Calls = p.calls("granted", "granted")
		case approval:
			reply.Calls = p.calls("approved", "granted")
		case denial:
			reply.Calls = p.calls("denied")
		case forbidden:
			reply.Calls = p.calls("forbidden")
		case capped:
			reply.Calls = p.calls("capped", "capped", "excess")
		case children:
			reply.Calls = []fake.Call{p.spawn("granted"), p.spawn("granted", "approved")}
		case compaction:
			reply.Text += strings.Repeat("filler ", 3000)
			reply.Calls, reply.Usage = p.calls("granted"), fake.Usage{Input: 14_000, Output: 100}
		case rewriting: // only its output says that it is over, so the model repeats it if it is cut off
			reply = fake.Reply{Calls: []fake.Call{call("", "shell", "command", fmt.Sprintf(rewrite+" && echo reached-$((%d))", files, i+1))}}
		}
		p.replies = append(p.replies, reply)
	}
	return p
}

func call(id, tool, argument, value string) fake.Call {
	arguments, _ := json.Marshal(map[string]string{argument: value})
	return fake.Call{ID: id, Tool: tool, Arguments: string(arguments)}
}

// calls makes commands that enter a new effect in the ledger, and then in a file of the stage.
func (p *plot) calls(kinds ...string) (calls []fake.Call) {
	for _, kind := range kinds {
		name := fmt.Sprint(kind, "-", len(p.effects))
		p.effects = append(p.effects, name)
		calls = append(calls, call(name, "shell", "command", p.ledger.command(name)+" && echo "+name+" >>log"))
	}
	return calls
}

func (p *plot) spawn(kinds ...string) fake.Call {
	task := fmt.Sprint("subtask ", len(p.subagents))
	p.subagents[task] = fake.Reply{Calls: p.calls(kinds...)}
	return call("", "spawn", "task", task)
}

// The places that a request can come from.
const (
	inModelCall = "a model call"
	inSubagent  = "a subagent's model call"
	inSummary   = "a compaction"
	inClaim     = "the last model call"
)

// answer also returns where the request came from, and the person's messages in it.
func (p *plot) answer(r *fake.Request) (reply fake.Reply, place string, messages []string) {
	if reply, found := p.subagents[subtask.FindString(r.Messages[1].Text)]; found {
		if r.Turn > 0 {
			reply = fake.Text("Done.")
		}
		return reply, inSubagent, nil
	}
	reached := 0
	for _, m := range r.Messages[1:] {
		messages = append(messages, messageMark.FindAllString(m.Text, -1)...)
		for _, mark := range progressMark.FindAllStringSubmatch(m.Text, -1) {
			n, _ := strconv.Atoi(mark[1])
			reached = max(reached, n)
		}
	}
	switch {
	case strings.HasPrefix(r.Messages[0].Text, "You write the notes"):
		return fake.Text(fmt.Sprint("reached-", reached, " ", messages)), inSummary, nil
	case reached < len(p.replies):
		return p.replies[reached], inModelCall, messages
	}
	return fake.Text("Done."), inClaim, messages
}

// differences lists the paths at which two snapshots differ.
func differences(a, b map[string]string) []string {
	all := maps.Clone(a)
	maps.Copy(all, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool { return a[path] == b[path] })
}
