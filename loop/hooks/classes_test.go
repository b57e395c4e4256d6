package hooks

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPowerThatAClassLacksDoesNotCompile(t *testing.T) {
	source, err := os.ReadFile("testdata/classes/classes.go")
	require.NoError(t, err)
	output, err := exec.CommandContext(t.Context(), "go", "build", "-gcflags=-e", "./testdata/classes").CombinedOutput()
	require.Error(t, err)
	for i, line := range strings.Split(string(source), "\n") {
		place := fmt.Sprintf("classes.go:%d:", i+1)
		if _, want, rejected := strings.Cut(line, "// error: "); rejected {
			assert.Regexp(t, place+".*"+want, string(output), line)
		} else {
			assert.NotContains(t, string(output), place, line)
		}
	}
}
