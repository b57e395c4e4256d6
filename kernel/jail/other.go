//go:build !linux

package jail

import (
	"fmt"
	"os"
	"os/exec"
)

const adoptsOrphans = false

var errNotLinux = fmt.Errorf("%w: it needs Linux", ErrUnavailable)

// LandlockGap names a promise of Namespaces that Landlock would not keep on this host.
func LandlockGap() (gap string, err error) { return "", errNotLinux }

// HoldsMounts reports whether anything is mounted below dir, which an overlay would leave out.
func HoldsMounts(string) bool { return false }

func executable() string {
	path, _ := os.Executable() // Starting "" fails in its turn.
	return path
}

func startInit(init *exec.Cmd, tier Tier) error {
	if tier != None {
		return errNotLinux
	}
	return init.Start()
}

func lendTrees(Spec) ([]string, []*os.File, error) { return nil, nil, nil }
func enterNamespaces(setup, []*os.File) error      { return errNotLinux }
func actAsCommands() (restore func())              { return func() {} }
func confine(Spec) error                           { return nil }
func confineThread(Spec) error                     { return nil }
func killFamily(int)                               {}
