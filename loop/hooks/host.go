// Package hooks is the outermost decorator of every port. It never imports the
// kernel, so a hook can only narrow what the kernel would allow.
package hooks

import "github.com/halter-run/halter/contracts"

// Host is the host that a loop is given.
type Host struct {
	contracts.Host
}

// Wrap puts the hooks around a host.
func Wrap(next contracts.Host) *Host { return &Host{next} }
