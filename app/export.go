package halter

import (
	"io"

	"github.com/halter-run/halter/contracts"
)

// Export writes every event of a run, and then of its descendants, as JSON Lines. No known secret is in them.
func (rt *Runtime) Export(id string, w io.Writer) error {
	return rt.kernel.Export(contracts.RunID(id), w)
}
