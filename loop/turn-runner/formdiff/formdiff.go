// Package formdiff compares Zio programs form by form, blind to layout and comments.
package formdiff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/loop/zio"
)

// Edit is the smallest form that differs. It has no Old if it was added, and no New if it was removed.
type Edit struct {
	// Path names the forms around it, from the outermost.
	Path []string `json:"path"`
	Old  *Piece   `json:"old,omitempty"`
	New  *Piece   `json:"new,omitempty"`
}

// Piece is a form as it was written, and where.
type Piece struct {
	zio.Span
	Text string `json:"text"`
}

// node is a form with a digest of its code.
type node struct {
	*zio.Form
	code  event.Digest
	items []node
}

func nodeOf(form *zio.Form) node {
	n, spelt := node{Form: form}, fmt.Appendf(nil, "%s %q", form.Kind, form.Atom)
	for i := range form.Items {
		n.items = append(n.items, nodeOf(&form.Items[i]))
		spelt = append(spelt, n.items[i].code...)
	}
	n.code = event.DigestOf(spelt)
	return n
}

// Digest is the same for two sources exactly if Compare finds no edit between them.
func Digest(forms []zio.Form) event.Digest { return nodeOf(&zio.Form{Items: forms}).code }

// Compare returns the edits that turn one source into another, in order.
func Compare(from, to []zio.Form) []Edit {
	return compare([]string{}, nodeOf(&zio.Form{Items: from}).items, nodeOf(&zio.Form{Items: to}).items)
}

// compare first pairs the forms that are the same, then those between them that
// begin alike, which it goes down into. What is left has been replaced.
func compare(path []string, from, to []node) (edits []Edit) {
	replace := func(from, to []node) {
		for i := range max(len(from), len(to)) {
			edits = append(edits, Edit{path, pieceAt(from, i), pieceAt(to, i)})
		}
	}
	descend := func(a, b node) {
		if a.code == b.code {
			return
		}
		inner := path
		if a.Kind == zio.FormList {
			inner = append(slices.Clip(path), a.head())
		}
		edits = append(edits, compare(inner, a.items, b.items)...)
	}
	align(from, to, func(n node) string { return string(n.code) }, descend, func(from, to []node) {
		align(from, to, func(n node) string { return fmt.Sprintf("%s %q %s", n.Kind, n.Atom, n.head()) }, descend, replace)
	})
	return edits
}

// head is a list's operator and, for a definition, the name that it defines.
func (n node) head() string {
	switch {
	case n.Kind != zio.FormList || len(n.Items) == 0:
		return ""
	case strings.HasPrefix(n.Items[0].Atom, "def") && len(n.Items) > 1:
		return n.Items[0].Atom + " " + n.Items[1].Atom
	case n.Items[0].Kind == zio.FormSymbol || n.Items[0].Kind == zio.FormKeyword:
		return n.Items[0].Atom
	}
	return "…"
}

func pieceAt(nodes []node, i int) *Piece {
	if i >= len(nodes) {
		return nil
	}
	return &Piece{nodes[i].Span, nodes[i].Span.Text}
}

// maxTable bounds the work of aligning. Longer stretches are reported as replaced.
const maxTable = 1 << 22

// align walks a longest common subsequence, by key, and the gaps in it.
func align(from, to []node, key func(node) string, pair func(a, b node), gap func(from, to []node)) {
	for len(from) > 0 && len(to) > 0 && key(from[0]) == key(to[0]) {
		pair(from[0], to[0])
		from, to = from[1:], to[1:]
	}
	n, m := len(from), len(to)
	for n > 0 && m > 0 && key(from[n-1]) == key(to[m-1]) {
		n, m = n-1, m-1
	}
	i, j := 0, 0
	if n*m <= maxTable {
		for _, match := range common(keys(from[:n], key), keys(to[:m], key)) {
			gap(from[i:match[0]], to[j:match[1]])
			pair(from[match[0]], to[match[1]])
			i, j = match[0]+1, match[1]+1
		}
	}
	gap(from[i:n], to[j:m])
	for k := range from[n:] {
		pair(from[n+k], to[m+k])
	}
}

func keys(nodes []node, key func(node) string) (all []string) {
	for _, n := range nodes {
		all = append(all, key(n))
	}
	return all
}

// common returns the places in a and b of a longest common subsequence.
func common(a, b []string) (matches [][2]int) {
	width := len(b) + 1
	longest := make([]int32, (len(a)+1)*width) // of a[i:] and b[j:]
	for i := range slices.Backward(a) {
		for j := range slices.Backward(b) {
			if at := i*width + j; a[i] == b[j] {
				longest[at] = longest[at+width+1] + 1
			} else {
				longest[at] = max(longest[at+width], longest[at+1])
			}
		}
	}
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch at := i*width + j; {
		case a[i] == b[j]:
			matches, i, j = append(matches, [2]int{i, j}), i+1, j+1
		case longest[at+width] >= longest[at+1]:
			i++
		default:
			j++
		}
	}
	return matches
}
