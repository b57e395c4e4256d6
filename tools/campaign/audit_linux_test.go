package campaign

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
)

// audit holds a completed run against the ledger, the model's requests and the workspace.
func (s *story) audit() {
	workspace := s.Snapshot()
	logged := tally(effectMark.FindAllString(workspace["log"], -1))
	if delete(workspace, "log"); !maps.Equal(workspace, s.after) {
		s.fault("the workspace is not wholly as after the apply: %q", differences(workspace, s.after))
	}
	entered, outcomes := tally(s.ledger.all()), s.outcomes()
	unknown := 0
	for _, effect := range s.plot.effects {
		s.auditEffect(effect, outcomes[effect], entered[effect], logged[effect])
		if outcomes[effect] == contracts.CallUnknown {
			unknown++
		}
	}
	if unknown > 2*s.interruptions { // two subagents work at once
		s.fault("%d calls are said to have been cut off, by %d interruptions", unknown, s.interruptions)
	}

	s.mu.Lock()
	read := tally(s.read)
	s.mu.Unlock()
	for message, accepted := range s.sent {
		switch {
		case read[message] > 1:
			s.fault("the model read %s %d times", message, read[message])
		case accepted && read[message] == 0:
			s.fault("a message was lost: %s", message)
		case accepted:
			s.campaign.count(s.campaign.totals, "messages accepted", 1)
		}
	}
	s.campaign.count(s.campaign.totals, "gates answered", len(s.answered))
	s.campaign.count(s.campaign.totals, "runs", 1)
}

// auditFailure holds a run that failed for a good reason to what is promised even so.
func (s *story) auditFailure() {
	s.expectWorkspace("after the failure", s.before)
	for effect, entered := range tally(s.ledger.all()) {
		if entered > 1 && effect != "check" {
			s.fault("%s took effect more than once", effect)
		}
	}
	s.verifyJournal()
	s.campaign.count(s.campaign.totals, "runs failed with "+string(s.run.Error.Kind), 1)
}

// auditEffect lets an effect be missing only if the journal says that its call was cut off.
func (s *story) auditEffect(effect string, outcome contracts.CallStatus, entered, logged int) {
	kind, _, _ := strings.Cut(effect, "-")
	barred := kind == "denied" || kind == "forbidden" || kind == "excess"
	switch {
	case entered > 1 || logged > 1:
		s.fault("%s took effect more than once", effect)
	case barred && (entered > 0 || outcome != contracts.CallRefused):
		s.fault("%s should have been refused, and is %q", effect, outcome)
	case barred:
		s.campaign.count(s.campaign.totals, "calls refused", 1)
	case outcome == contracts.CallFailed && s.hindered:
		s.campaign.count(s.campaign.totals, "calls failed", 1)
	case outcome == contracts.CallUnknown && entered == 1:
		s.campaign.count(s.campaign.totals, "calls cut off after their effect", 1)
	case outcome == contracts.CallUnknown:
		s.campaign.count(s.campaign.totals, "calls cut off before their effect", 1)
	case outcome != contracts.CallCompleted || entered == 0 || logged == 0:
		s.fault("%s is %q, with %d entries in the ledger and %d in the workspace", effect, outcome, entered, logged)
	default:
		s.campaign.count(s.campaign.totals, "calls completed", 1)
	}
}

// exported is the part of an exported event that the campaign reads.
type exported struct {
	Message   contracts.Message
	CallEnded *struct{ Status contracts.CallStatus } `json:"call_ended"`
	Compacted *struct{}
}

// outcomes has what the journal says of each effect's call.
func (s *story) outcomes() map[string]contracts.CallStatus {
	outcomes := map[string]contracts.CallStatus{}
	for line := range strings.Lines(s.Run("export", s.run.ID).Exited(0).Stdout) {
		var e exported
		require.NoError(s.t, json.Unmarshal([]byte(line), &e))
		if e.CallEnded != nil {
			outcomes[e.Message.CallID] = e.CallEnded.Status
		}
		if e.Compacted != nil {
			s.campaign.count(s.campaign.totals, "compactions", 1)
		}
	}
	return outcomes
}

func (s *story) verifyJournal() {
	if replay := s.Run("replay", s.run.ID); replay.Status != 0 {
		s.fault("the journal does not verify: %s", replay)
	}
}

func (s *story) expectWorkspace(when string, want map[string]string) {
	if paths := differences(s.Snapshot(), want); len(paths) > 0 {
		s.fault("%s, the workspace differs at %q", when, paths)
	}
}

// halfApplied looks at the workspace straight after a blow. It may be a mixture
// only once the model has finished, and each file in it must be whole.
func (s *story) halfApplied() bool {
	now := s.Snapshot()
	if maps.Equal(now, s.before) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.claimed || !slices.Contains(s.ledger.all(), "check") {
		s.fault("the workspace changed before the check: %q", differences(now, s.before))
	}
	delete(now, "log")
	for name, content := range now {
		isFile, temporary := strings.HasPrefix(content, "-"), strings.HasPrefix(path.Base(name), ".halter-")
		if isFile && !temporary && content != s.before[name] && content != s.after[name] {
			s.fault("%s is torn: %q", name, content)
		}
	}
	return !maps.Equal(now, s.after)
}
