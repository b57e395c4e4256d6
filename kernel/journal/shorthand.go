package journal

import (
	"bytes"
	"strings"
	"sync"
)

// phrases are most of the JSON around a turn's content. A stored record has one
// control character, which compact JSON never holds, in place of each. This is
// part of the format: an entry may be added, but never changed.
var phrases = map[byte]string{
	0x01: `{"at":`,
	0x02: `,"events":[`,
	0x03: `{"message":{"role":"tool","blocks":[{"kind":"text","text":"`,
	0x04: `{"message":{"role":"assistant","blocks":[{"kind":"`,
	0x05: `call","text":"{\"`,
	0x06: `","call_id":"`,
	0x07: `"}],"call_id":"`,
	0x08: `","tool":"`,
	0x09: `"}],"origin":"`,
	0x0b: `"},"model_ended":{"input":`,
	0x0c: `,"output":`,
	0x0d: `,"unpriced":true}}`,
	0x0e: `,{"step":{"port":"model","ask":`,
	0x0f: `,"result":{"ref":"`,
	0x10: `,"calls":[{"ref":"`,
	0x11: `","print":`,
	0x12: `}]}}},{"call_began":{"call":"`,
	0x13: `"},"call_ended":{"call":"`,
	0x14: `","status":"completed`,
	0x15: `"}},{"step":{"port":"invoke","ask":`,
	0x16: `,"result":[{"result":"`,
	0x17: `}]}},{"step":{"port":"input"}},{"step":{"port":"context","result":{"window":`,
	0x18: `,"used":`,
	0x19: `,"turns":`,
	0x1a: `}}},{"step":{"port":"prompt","result":"`,
	0x1b: `.prompt"}},{"model_began":{"model":"`,
	0x1c: `","if_lost":{"input":`,
}

var replacers = sync.OnceValues(func() (abbreviate, expand *strings.Replacer) {
	var forth, back []string
	for code, phrase := range phrases {
		forth, back = append(forth, phrase, string(code)), append(back, string(code), phrase)
	}
	return strings.NewReplacer(forth...), strings.NewReplacer(back...)
})

func abbreviate(body []byte) []byte {
	replacer, _ := replacers()
	return replace(replacer, body, len(body))
}

func expand(stored []byte) []byte {
	const phrasesOfATurn = 512
	_, replacer := replacers()
	return replace(replacer, stored, len(stored)+phrasesOfATurn)
}

func replace(replacer *strings.Replacer, text []byte, likelySize int) []byte {
	replaced := bytes.NewBuffer(make([]byte, 0, likelySize))
	_, _ = replacer.WriteString(replaced, string(text)) // a buffer takes everything
	return replaced.Bytes()
}
