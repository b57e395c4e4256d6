package feed

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/kernel/journal"
)

func newBoard(t *testing.T) *Board {
	store, err := journal.Open(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return New(store).Board("run")
}

func TestAFollowerWhoFallsBehindStillLearnsOfARetraction(t *testing.T) {
	var seen []LiveKind
	follower := &reader{board: newBoard(t), cursor: 5, yield: func(item Item, _ error) bool {
		seen = append(seen, item.Live.Kind)
		return true
	}}
	follower.board.Post(Live{Kind: Delta, Text: "wrong", After: 5})
	follower.yieldLive()
	follower.board.Post(Live{Kind: Retraction, After: 5})
	follower.board.Post(Live{Kind: Delta, Text: "right", After: 5})
	follower.board.Post(Live{Kind: Delta, Text: "the next reply", After: 9})
	follower.yieldLive()
	assert.Equal(t, []LiveKind{Delta, Retraction}, seen)
}

func TestABoardDoesNotGrowWithItsRun(t *testing.T) {
	board := newBoard(t)
	for after := range 5000 {
		for _, kind := range []LiveKind{Delta, Retraction, Note, Delta} {
			board.Post(Live{Kind: kind, After: after})
		}
	}
	assert.Less(t, len(board.items), 2*keptNotes)
	board.Close()
	assert.Empty(t, board.feed.boards)
}
