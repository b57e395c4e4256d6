package halter

import (
	"fmt"
	"io"
	"os"

	"github.com/halter-run/halter/kernel/jail"
	loophost "github.com/halter-run/halter/loop/loop-host"
	"github.com/halter-run/halter/loop/zio"
)

// The jail, and the runner of a Zio candidate inside it, are this same program
// started again. Taking those roles here means that they work in any program
// that imports this package.
func init() {
	jail.Main()
	if len(os.Args) == 2 && os.Args[1] == loophost.CandidateRole {
		os.Exit(runCandidate())
	}
}

func runCandidate() int {
	source, err := io.ReadAll(os.Stdin)
	if err == nil {
		// Escaped, the output and the result must both fit what the jail passes out.
		config := zio.Config{Limits: zio.Limits{Output: 128 << 10}}
		_, err = io.WriteString(os.Stdout, zio.RunFramed(config, zio.Source{File: "candidate.zio", Text: string(source)}, "").Line())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}
