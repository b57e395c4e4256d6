// Command pupil runs a command with the scripted model of docs/learning.md as its default model.
package main

import (
	"fmt"
	"os"
	"os/exec"

	"github.com/halter-run/halter/tools/fakeprovider"
	"github.com/halter-run/halter/tools/governtest"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: pupil COMMAND [ARGUMENT...]")
		os.Exit(2)
	}
	server := fakeprovider.Start(fakeprovider.Config{Reply: governtest.Pupil})
	command := exec.Command(os.Args[1], os.Args[2:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	command.Env = append(os.Environ(), "OPENAI_BASE_URL="+server.URL, "OPENAI_API_KEY=", "HALTER_MODEL=openai/scripted-pupil")
	if err := command.Run(); command.ProcessState == nil {
		fmt.Fprintln(os.Stderr, "pupil:", err)
	}
	os.Exit(command.ProcessState.ExitCode())
}
