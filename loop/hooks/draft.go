package hooks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/halter-run/halter/contracts"
)

// Bounds on what one hook says at one point, in bytes. More is cut.
const (
	MaxReason  = 4 << 10
	MaxContext = 8 << 10
)

// redactionMark is ours, so that redacting cannot put a hook's words into a result.
const redactionMark = "[redacted]"

// draft collects one hook's answer. It is locked because a hook may keep its sink past its time.
type draft struct {
	point contracts.Point
	text  string

	mu sync.Mutex
	answer
}

type answer struct {
	action          contracts.Action
	reason, context string
	spans           [][]int
	caps            []contracts.Cap
	// misuse is set by a power used at a point that has no such thing.
	misuse error
}

func (d *draft) decide(action contracts.Action, reason string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.point != contracts.BeforeTool {
		action = contracts.Deny
	}
	if d.action != contracts.Deny && d.action != action {
		d.action, d.reason = action, clip(reason, MaxReason)
	}
}

func (d *draft) note(text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.action == "" {
		d.reason = clip(text, MaxReason)
	}
}

func (d *draft) charge(c contracts.Cap) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.caps = append(d.caps, c)
}

func (d *draft) addContext(text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.point != contracts.BeforePrompt && d.point != contracts.AfterTool {
		d.misuse = fmt.Errorf("it added context at %s, which only before_prompt and after_tool take", d.point)
	}
	d.context = clip(strings.TrimSpace(d.context+"\n"+text), MaxContext)
}

func (d *draft) redact(spans [][]int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.point != contracts.AfterTool {
		d.misuse = fmt.Errorf("it redacted at %s, which only after_tool allows", d.point)
	}
	d.spans = append(d.spans, spans...)
}

func (d *draft) settle() answer {
	d.mu.Lock()
	defer d.mu.Unlock()
	settled := d.answer
	d.answer = answer{}
	return settled
}

func occurrences(text, part string) (spans [][]int) {
	for at := 0; part != ""; {
		i := strings.Index(text[at:], part)
		if i < 0 {
			break
		}
		at += i + len(part)
		spans = append(spans, []int{at - len(part), at})
	}
	return spans
}

// strike replaces each run of touching spans by one mark, and counts the marks.
func strike(text string, spans [][]int) (string, int) {
	slices.SortFunc(spans, func(a, b []int) int { return cmp.Compare(a[0], b[0]) })
	var out strings.Builder
	kept, marks := 0, 0
	for _, span := range spans {
		if span[0] == span[1] {
			continue
		}
		if marks == 0 || span[0] > kept {
			out.WriteString(text[kept:span[0]] + redactionMark)
			marks++
		}
		kept = max(kept, span[1])
	}
	return out.String() + text[kept:], marks
}

func clip(text string, limit int) string {
	const mark = " [cut]"
	if len(text) > limit {
		text = text[:limit-len(mark)] + mark
	}
	return strings.ToValidUTF8(text, "")
}
