// Command halter runs AI agents that can be left alone.
package main

import (
	"os"

	"github.com/halter-run/halter/app/internal/cli"
)

// version is set by the linker.
var version string

func main() { os.Exit(cli.Main(version)) }
