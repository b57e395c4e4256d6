package shellline

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// word is an argument. It is computed if running the line could change it.
type word struct {
	text     string
	computed bool
}

func words(source string, args []*syntax.Word) []word {
	list := make([]word, 0, len(args))
	for _, arg := range args {
		if w := unquote(source, arg.Parts, bare); strings.Contains(w.text, "{") {
			list = append(list, braces(source, *arg)...)
		} else {
			list = append(list, w)
		}
	}
	return list
}

// braces returns the words that one such as {a,b} stands for.
func braces(source string, arg syntax.Word) (list []word) {
	syntax.SplitBraces(&arg)
	for w, err := range expand.BracesSeq(nil, &arg) {
		if err != nil || len(list) == maxBraces {
			return append(list, word{"{...}", true})
		}
		list = append(list, unquote(source, w.Parts, bare))
	}
	return list
}

// stdin returns a statement's here-document or here-string, if it has one.
func stdin(source string, statement *syntax.Stmt) *word {
	for _, r := range slices.Backward(statement.Redirs) {
		if r.Hdoc != nil {
			return new(unquote(source, r.Hdoc.Parts, quoted))
		} else if r.Op == syntax.WordHdoc {
			return new(unquote(source, r.Word.Parts, bare))
		}
	}
	return nil
}

type quoting bool

const bare, quoted quoting = false, true

func unquote(source string, parts []syntax.WordPart, within quoting) (w word) {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			w.computed = w.computed || within == bare && part.Value != "[" && strings.ContainsAny(part.Value, "*?[")
			for i := 0; i < len(part.Value); i++ {
				if part.Value[i] == '\\' && i+1 < len(part.Value) && (within == bare || strings.IndexByte("$`\"\\", part.Value[i+1]) >= 0) {
					i++
				}
				text.WriteByte(part.Value[i])
			}
		case *syntax.SglQuoted:
			value := part.Value
			if part.Dollar {
				value, _, _ = expand.Format(&expand.Config{}, value, nil) // with no arguments it only reads escapes
			}
			text.WriteString(value)
		case *syntax.DblQuoted:
			inner := unquote(source, part.Parts, quoted)
			text.WriteString(inner.text)
			w.computed = w.computed || inner.computed
		default:
			text.WriteString(source[part.Pos().Offset():part.End().Offset()])
			w.computed = true
		}
	}
	w.text = text.String()
	return w
}
