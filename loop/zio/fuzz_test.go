package zio_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/loop/zio"
)

// FuzzEval checks that any text is read and run without a crash, and the same way twice.
func FuzzEval(f *testing.F) {
	for _, e := range recordedExpressions(f) {
		f.Add(e.text)
	}
	config := zio.Config{Limits: zio.Limits{Fuel: 30_000, Memory: 1 << 20, Depth: 500, Output: 4096}}
	f.Fuzz(func(t *testing.T, text string) {
		source := zio.Source{File: "fuzz.zio", Text: text}
		forms, _ := zio.Parse(source)
		for _, form := range forms {
			require.Equal(t, text[form.Span.Start.Offset:form.Span.End.Offset], form.Span.Text)
		}
		frame := zio.RunFramed(config, source, "")
		require.False(t, strings.HasPrefix(frame.Error, "internal error"), frame.Error)
		require.NoError(t, json.Unmarshal([]byte(frame.Line()), new(zio.Frame)))
		require.Equal(t, frame, zio.RunFramed(config, source, ""))
	})
}
