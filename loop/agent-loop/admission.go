package agentloop

import "github.com/halter-run/halter/contracts"

// AdmissionStrategy decides whether a reply counts as work or as an answer.
// Any ruling but the zero one ends the turn. The reply's calls have already run.
type AdmissionStrategy interface {
	review(*state, contracts.Reply) ruling
}

// RequireWholeReplies sends back an empty or truncated reply, so many times in a row.
func RequireWholeReplies(retries int) AdmissionStrategy { return requireWholeReplies{retries: retries} }

type requireWholeReplies struct{ retries int }

func (r requireWholeReplies) review(s *state, reply contracts.Reply) ruling {
	if !reply.Truncated && (reply.HasText || len(reply.Calls) > 0) {
		s.unusable = 0
		return ruling{}
	}
	s.unusable++
	switch spent := s.unusable > r.retries; {
	case reply.Truncated && spent:
		return giveUp(contracts.Exhausted, "the model's replies keep running into its output limit; raise that limit, or ask for less at once")
	case reply.Truncated:
		return tell(contracts.NoticeTruncated, "")
	case spent:
		return giveUp(contracts.EmptyReply, "the model keeps sending empty replies; try another model")
	}
	return tell(contracts.NoticeEmptyReply, "")
}
