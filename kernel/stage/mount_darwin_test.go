package stage

import (
	"errors"
	"os/exec"
	"testing"
)

func inUserNamespace(cmd *exec.Cmd) *exec.Cmd { return cmd }

func mountAndRun(_, _, _ string) error { return errors.ErrUnsupported }

func requireOverlay(t *testing.T) { t.Skip("macOS has no overlays") }
