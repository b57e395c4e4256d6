// Command halter runs AI agents that can be left alone.
package main

import (
	"os"
	"runtime"

	"github.com/halter-run/halter/app/internal/cli"
)

// version is set by the linker.
var version string

func main() {
	// The live heap is so small that the collector would run every few dozen
	// turns. This counts as heap, but is never touched and so takes no memory.
	ballast := make([]byte, 8<<20)
	status := cli.Main(version)
	runtime.KeepAlive(ballast)
	os.Exit(status)
}
