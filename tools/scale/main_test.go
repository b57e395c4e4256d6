package scale

import (
	"testing"

	"github.com/halter-run/halter/tools/halterbin"
)

func TestMain(m *testing.M) { halterbin.Main(m) }
