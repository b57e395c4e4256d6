package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTableStaysAlignedPastAnEmptyLastCell(t *testing.T) {
	var text strings.Builder
	(&stream{sink: &text}).table([][]string{{"NAME", "DOES", "SOURCE"}, {"a", "redact", ""}, {"b", "ask", "config.toml"}})
	assert.Equal(t, "NAME  DOES    SOURCE\na     redact\nb     ask     config.toml\n", text.String())
}
