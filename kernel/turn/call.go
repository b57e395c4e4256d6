package turn

import (
	"encoding/json"
	"hash/crc64"
	"slices"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
)

// Call is a tool call, from its opening until the step that closed it is recorded.
type Call struct {
	Ref       contracts.Ref
	Tool      string
	Arguments string // as they were written, valid or not
	// Began is true once its intent is recorded. It may then have taken effect.
	Began bool
	// Outcome is set when it is closed.
	Outcome *contracts.Outcome

	providerID string
	gate       string
	findings   []contracts.Finding // from before it ran
	result     *contracts.Message
}

// Digest is the same for calls that differ only in how their arguments are laid out.
func (c *Call) Digest() event.Digest {
	canonical := []byte(c.Arguments)
	decoder := json.NewDecoder(strings.NewReader(c.Arguments))
	decoder.UseNumber()
	var value any
	if json.Valid(canonical) && decoder.Decode(&value) == nil {
		canonical, _ = json.Marshal(value) // what was just decoded encodes
	}
	return event.DigestOf(append([]byte(c.Tool+"\x00"), canonical...))
}

func fingerprint(text string) contracts.Fingerprint {
	return contracts.Fingerprint(crc64.Checksum([]byte(text), crc64.MakeTable(crc64.ECMA)))
}

// callSet is the part of the state that tracks calls.
type callSet struct {
	all     []*Call
	ofReply []*Call // their results join the transcript together, in this order
	denied  map[event.Digest]string
}

func (s *callSet) open(call *Call, ofReply bool) {
	s.all = append(s.all, call)
	if ofReply {
		s.ofReply = append(s.ofReply, call)
	}
}

func (s *callSet) find(ref contracts.Ref) *Call {
	if i := slices.IndexFunc(s.all, func(c *Call) bool { return c.Ref == ref }); i >= 0 {
		return s.all[i]
	}
	return nil
}

func (s *callSet) forgetClosed() { s.all = slices.DeleteFunc(s.all, closed) }

func closed(c *Call) bool { return c.Outcome != nil }

func (s *state) foldCall(e *event.Event) {
	switch {
	case e.CallOpened != nil:
		s.calls.open(&Call{Ref: s.callRef(e.Seq, 0), Tool: e.CallOpened.Tool, Arguments: string(e.CallOpened.Arguments)}, false)
	case e.CallBegan != nil:
		s.calls.find(e.CallBegan.Call).Began = true
	case e.Gated != nil && e.Gated.Call != "":
		s.calls.find(e.Gated.Call).gate = e.Gated.ID
	case e.CallEnded != nil:
		s.foldResult(e, s.calls.find(e.CallEnded.Call))
	}
}

func (s *state) foldResult(e *event.Event, call *Call) {
	ended, text := e.CallEnded, e.Message.Text()
	call.result = e.Message
	call.Outcome = &contracts.Outcome{Result: s.ref(e.Seq), Status: ended.Status}
	if ended.Denied {
		if s.calls.denied == nil {
			s.calls.denied = map[event.Digest]string{}
		}
		s.calls.denied[call.Digest()] = text
	}
	if ended.Whole != "" {
		s.transcript.whole = append(s.transcript.whole, ended.Whole)
	}
	if !slices.ContainsFunc(s.calls.ofReply, func(c *Call) bool { return !closed(c) }) {
		for _, c := range s.calls.ofReply {
			s.transcript.add(s.ref(e.Seq), c.result)
		}
		s.calls.ofReply = nil
	}
}

// Summary returns a closed call's outcome as a loop sees it.
func (c *Call) Summary() contracts.Outcome {
	outcome := *c.Outcome
	for _, block := range c.result.Blocks {
		outcome.Fingerprint = outcome.Fingerprint*31 + fingerprint(block.Text)
	}
	return outcome
}

func (c *Call) handle() contracts.Call {
	return contracts.Call{Ref: c.Ref, Fingerprint: fingerprint(string(c.Digest()))}
}
