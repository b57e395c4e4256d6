package stage

import (
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// lineEdits returns the edits that take one text to another. The library gives up after
// about a hundred changed lines, and replaces all that lies between the first and the
// last of them. So a larger diff is tried again in pieces, as a patience diff is.
func lineEdits(before, after string) []udiff.Edit {
	const few = 50
	whole := udiff.Lines(before, after)
	if linesChanged(before, whole) < few {
		return whole
	}
	var (
		pieces []udiff.Edit
		from   anchor
	)
	for _, to := range append(anchors(before, after), anchor{before: len(before), after: len(after)}) {
		if a, b := before[from.before:to.before], after[from.after:to.after]; a != b {
			for _, e := range udiff.Lines(a, b) {
				pieces = append(pieces, udiff.Edit{Start: from.before + e.Start, End: from.before + e.End, New: e.New})
			}
		}
		from = to
	}
	if linesChanged(before, pieces) < linesChanged(before, whole) {
		return pieces
	}
	return whole
}

func linesChanged(before string, edits []udiff.Edit) (count int) {
	for _, e := range edits {
		count += strings.Count(before[e.Start:e.End], "\n") + strings.Count(e.New, "\n")
	}
	return count
}

// anchor is where a line starts in both texts.
type anchor struct{ before, after int }

// anchors returns as many as are in the same order of the lines that each text has just once.
func anchors(before, after string) []anchor {
	inBefore, inAfter := uniqueLines(before), uniqueLines(after)
	var shared []anchor
	for line, at := range inBefore {
		if other, found := inAfter[line]; found && at != repeated && other != repeated {
			shared = append(shared, anchor{at, other})
		}
	}
	slices.SortFunc(shared, func(a, b anchor) int { return a.before - b.before })

	// ends[n] is the anchor that ends the best ascending run of n+1 so far.
	var ends []int
	previous := make([]int, len(shared))
	for i, a := range shared {
		n := sort.Search(len(ends), func(n int) bool { return shared[ends[n]].after > a.after })
		if n > 0 {
			previous[i] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, i)
		}
		ends[n] = i
	}
	longest := make([]anchor, len(ends))
	for n := len(ends) - 1; n >= 0; n-- {
		longest[n] = shared[ends[n]]
		if n > 0 {
			ends[n-1] = previous[ends[n]]
		}
	}
	return longest
}

const repeated = -1

// uniqueLines returns where each line starts, unless it is repeated.
func uniqueLines(text string) map[string]int {
	starts, at := map[string]int{}, 0
	for line := range strings.Lines(text) {
		if _, seen := starts[line]; seen {
			starts[line] = repeated
		} else {
			starts[line] = at
		}
		at += len(line)
	}
	return starts
}
