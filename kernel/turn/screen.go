package turn

import (
	"fmt"
	"slices"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

// Screening is what the hooks' findings on a subject come to.
type Screening struct {
	Action contracts.Action
	// Reason names the hook behind an Action other than Pass.
	Reason string
	// Context holds the hooks' words for the model.
	Context  []string
	Redacted *string
	Caps     []contracts.Cap
}

// Blocks reports whether the subject is denied, at a point where nobody can be asked.
func (s Screening) Blocks() bool { return s.Action != contracts.Pass }

// SetScreen gives the run its hooks, and the way to present text that is not to be obeyed.
func (r *Run) SetScreen(screen contracts.Screen, fence func(source, text string) string) {
	r.screen, r.fence = screen, fence
}

// Screen consults the hooks and records their findings. Call is nil at the
// points that are not about one. The error is a signal.
func (r *Run) Screen(subject contracts.Subject, call *Call) (Screening, error) {
	r.mu.Lock()
	subject.Turn, subject.DeniedBefore = r.replies, r.exitDenied
	if subject.Point == contracts.BeforeTool {
		subject.Earlier = call.findings
	}
	r.mu.Unlock()

	var ruling contracts.Ruling
	if r.screen != nil && r.screen.Watches(subject.Point) {
		if subject.Text = r.Clean(subject.Text); call != nil {
			subject.Key, subject.Tool, subject.Arguments = r.Key(call), call.Tool, []byte(call.Arguments)
		}
		ruling = r.screen.Rule(r.ctx, subject)
		if signal := r.Signal(); signal != "" {
			return Screening{}, signal // hooks that were cut off have found nothing
		}
		r.recordFindings(subject.Point, call, ruling.Findings...)
	}
	if i := slices.IndexFunc(ruling.Findings, func(f contracts.Finding) bool { return f.Broken }); i >= 0 && subject.Point == contracts.BeforeExit {
		// It would deny every later claim, whatever the model did.
		return Screening{}, r.Halt(contracts.Failf(contracts.HookDenied, "%s: %s", subject.Point, r.reason(ruling.Findings[i])))
	}

	s := Screening{Action: contracts.Pass, Redacted: ruling.Redacted, Caps: ruling.Caps}
	for _, f := range slices.Concat(subject.Earlier, ruling.Findings) {
		if strictness(f.Action) > strictness(s.Action) {
			s.Action, s.Reason = f.Action, r.reason(f)
		}
		if f.Context != "" {
			s.Context = append(s.Context, r.quote(f, f.Context))
		}
	}
	return s, nil
}

// Charge counts a call that is about to run against its caps, and says why if one has no room.
func (r *Run) Charge(call *Call, caps []contracts.Cap) (refusal string, err error) {
	if len(caps) == 0 {
		return "", nil
	}
	exceeded, err := r.kernel.store.Charge(r.lease, r.Key(call), caps)
	if err != nil {
		return "", r.stop(err)
	}
	if exceeded == nil {
		return "", nil
	}
	r.recordFindings(contracts.BeforeTool, call, exceeded.Exceeded)
	return r.reason(exceeded.Exceeded), nil
}

// strictness counts an action that it does not know as a denial.
func strictness(action contracts.Action) int {
	switch action {
	case contracts.Pass:
		return 0
	case contracts.Ask:
		return 1
	}
	return 2
}

func (r *Run) reason(f contracts.Finding) string {
	verb := "denies this"
	if f.Action == contracts.Ask {
		verb = "asks for approval"
	}
	return strings.TrimSuffix(fmt.Sprintf("the hook %q %s: %s", f.Hook, verb, r.quote(f, f.Reason)), ": ")
}

func (r *Run) quote(f contracts.Finding, text string) string {
	if text = r.Clean(text); f.Untrusted && text != "" {
		return r.fence(fmt.Sprintf("the hook %q", f.Hook), text)
	}
	return text
}

func (r *Run) recordFindings(point contracts.Point, call *Call, findings ...contracts.Finding) {
	if len(findings) == 0 {
		return
	}
	screened := &event.Screened{Point: point, Findings: slices.Clone(findings)}
	if call != nil {
		screened.Call = call.Ref
	}
	for i := range screened.Findings {
		f := &screened.Findings[i]
		f.Reason, f.Context = r.Clean(f.Reason), r.Clean(f.Context)
	}
	r.record(event.Event{Screened: screened})
}

func (s *state) foldFindings(screened *event.Screened) {
	if screened.Point == contracts.BeforeTool {
		call := s.calls.find(screened.Call)
		call.findings = append(call.findings, screened.Findings...)
	}
	for _, f := range screened.Findings {
		s.exitDenied = s.exitDenied || screened.Point == contracts.BeforeExit && f.Action != contracts.Pass
		if f.Broken && !slices.Contains(s.broken, f) {
			s.broken = append(s.broken, f)
		}
	}
}
