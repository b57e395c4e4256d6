package capability

import (
	"fmt"
	"sync"

	"github.com/halter-run/halter/kernel/schema"
	"github.com/halter-run/halter/kernel/tool"
)

// schemas compiles each tool's schema when the tool is first called.
type schemas struct {
	compiled sync.Map // a schema's text to its *schema.Schema
}

func (s *schemas) check(t tool.Tool, arguments string) error {
	compiled, ok := s.compiled.Load(string(t.Schema))
	if !ok {
		fresh, err := schema.Compile(t.Schema)
		if err != nil {
			return fmt.Errorf("they cannot be checked, because the tool's own schema is %w", err)
		}
		compiled, _ = s.compiled.LoadOrStore(string(t.Schema), fresh)
	}
	return compiled.(*schema.Schema).Check([]byte(arguments))
}
