package zioconformance

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "record Clojure's answers in loop/zio/testdata")

const separator = " ;=> "

func conformanceData(t *testing.T) string {
	t.Helper()
	dir := os.Getenv("HALTER_CONFORMANCE_DATA")
	if dir == "" {
		t.Skip("HALTER_CONFORMANCE_DATA is not set")
	}
	return dir
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func recordedCases(t *testing.T, folder string) []string {
	t.Helper()
	conformanceData(t)
	if _, err := exec.LookPath("clojure"); err != nil {
		t.Skip("clojure is not installed")
	}
	paths, err := filepath.Glob(filepath.Join("../../loop/zio/testdata", folder, "*.clj"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

// ask returns Clojure's answer to each text.
func ask(t *testing.T, kind string, texts []string) []string {
	t.Helper()
	var input, stderr strings.Builder
	for _, text := range texts {
		fmt.Fprintf(&input, "[:%s %q]\n", kind, text)
	}
	cmd := exec.CommandContext(t.Context(), "clojure", "testdata/oracle.clj")
	cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8")
	cmd.Stdin, cmd.Stderr = strings.NewReader(input.String()), &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	answers := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
	require.Len(t, answers, len(texts))
	return answers
}

func compare(t *testing.T, path, fromClojure string) {
	t.Helper()
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(fromClojure), 0o644))
	}
	assert.Equal(t, fromClojure, read(t, path), path)
}

func TestRecordedValuesAreClojures(t *testing.T) {
	for _, path := range recordedCases(t, "expressions") {
		var expressions []string
		for line := range strings.Lines(read(t, path)) {
			expression, _, _ := strings.Cut(strings.TrimSpace(line), separator)
			expressions = append(expressions, expression)
		}
		var want strings.Builder
		for i, answer := range ask(t, "expression", expressions) {
			want.WriteString(expressions[i] + separator + answer + "\n")
		}
		compare(t, path, want.String())
	}
}

func TestRecordedOutputsAreClojures(t *testing.T) {
	paths := recordedCases(t, "programs")
	var programs []string
	for _, path := range paths {
		programs = append(programs, read(t, path))
	}
	for i, output := range ask(t, "program", programs) {
		compare(t, strings.TrimSuffix(paths[i], ".clj")+".out", output)
	}
}
