package editor

import (
	"bufio"
	"strings"
)

const (
	ctrlC = "\x03"
	ctrlD = "\x04"
	enter = "\r"
	// paste is the key of any text to insert, typed or pasted.
	paste    = "\x1b[200~"
	pasteEnd = "\x1b[201~"
)

// readKey returns a control key as the terminal spells it, or else paste and some text.
func readKey(in *bufio.Reader) (key, text string, err error) {
	r, _, err := in.ReadRune()
	switch {
	case err != nil:
		return "", "", err
	case r >= ' ' && r != 0x7f, r == '\t':
		return paste, string(r), nil
	case r != '\x1b' || in.Buffered() == 0: // a sequence arrives in one piece, and the Escape key alone
		return string(r), "", nil
	}
	r, _, err = in.ReadRune()
	key = "\x1b" + string(r)
	for more := r == '[' || r == 'O'; more && err == nil; more = r >= ' ' && r < '@' {
		r, _, err = in.ReadRune()
		key += string(r)
	}
	if key == paste {
		text, err = readPaste(in)
	}
	return key, text, err
}

func readPaste(in *bufio.Reader) (string, error) {
	var text strings.Builder
	for !strings.HasSuffix(text.String(), pasteEnd) {
		part, err := in.ReadString('~')
		if err != nil {
			return "", err
		}
		text.WriteString(part)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", pasteEnd, "").Replace(text.String()), nil
}
