package predicate

import (
	"strings"
	"sync/atomic"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/halter-run/halter/loop/hooks/shellline"
)

type parsedLine struct {
	text string
	line *shellline.Line
	err  error
}

// lastLine spares parsing a call's line again for each rule.
var lastLine atomic.Pointer[parsedLine]

func overLine(text ref.Val, read func(*shellline.Line) ref.Val) ref.Val {
	parsed := lastLine.Load()
	if text := string(text.(types.String)); parsed == nil || parsed.text != text {
		parsed = &parsedLine{text: text}
		parsed.line, parsed.err = shellline.Parse(text)
		lastLine.Store(parsed)
	}
	if parsed.err != nil {
		return types.WrapErr(parsed.err)
	}
	return read(parsed.line)
}

func commandTexts(line *shellline.Line) ref.Val {
	texts := make([]string, len(line.Commands))
	for i, command := range line.Commands {
		texts[i] = strings.Join(command, " ")
	}
	return types.NewStringList(types.DefaultTypeAdapter, texts)
}
