package tool

import "unicode/utf8"

// PageSize is the most text, in bytes, that a model is shown at once.
const PageSize = 32 << 10

// Ends returns text whole, as head, if it fits a page. Otherwise it returns a
// page's worth of its start and its end, where errors usually are.
func Ends(text string) (head, tail string) {
	if len(text) <= PageSize {
		return text, ""
	}
	const share = PageSize/2 - 256 // leaves room for a marker
	return text[:RuneStart(text, share)], text[RuneStart(text, len(text)-share):]
}

// RuneStart moves an offset back to the start of the character that it is in.
func RuneStart(text string, offset int) int {
	for offset > 0 && offset < len(text) && !utf8.RuneStart(text[offset]) {
		offset--
	}
	return offset
}
