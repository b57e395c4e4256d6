package zio_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/loop/zio"
)

// The expected values under testdata come from Clojure; see tools/zioconformance.

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func glob(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	return paths
}

type expression struct{ text, want string }

func recordedExpressions(t testing.TB) (all []expression) {
	t.Helper()
	for _, path := range glob(t, "testdata/expressions/*.clj") {
		for line := range strings.Lines(readFile(t, path)) {
			text, want, _ := strings.Cut(strings.TrimSpace(line), " ;=> ")
			all = append(all, expression{text, want})
		}
	}
	return all
}

// show evaluates text and prints its value.
func show(in *zio.Interp, text string) (string, error) {
	v, err := in.Eval(zio.Source{File: "test.zio", Text: text})
	if err != nil {
		return "", err
	}
	return in.Print(v)
}

func TestExpressionsGiveClojuresValues(t *testing.T) {
	all := recordedExpressions(t)
	require.GreaterOrEqual(t, len(all), 500)
	for _, e := range all {
		got, err := show(zio.New(zio.Config{}), e.text)
		if kindOf(err) == zio.KindThrown {
			got = "throws"
		}
		if got != e.want {
			t.Errorf("%s\n got %s\nwant %s\nerror: %v", e.text, got, e.want, err)
		}
	}
}

func TestProgramsPrintClojuresOutput(t *testing.T) {
	paths := glob(t, "testdata/programs/*.clj")
	require.GreaterOrEqual(t, len(paths), 40)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			frame := zio.RunFramed(zio.Config{}, zio.Source{File: path, Text: readFile(t, path)}, "")
			require.Empty(t, frame.Error)
			assert.Equal(t, readFile(t, strings.TrimSuffix(path, ".clj")+".out"), frame.Output)
		})
	}
}
