// Package loops holds the loop programs that ship with Halter, and their library.
package loops

import "embed"

//go:embed *.zio libs
var shipped embed.FS

// Names returns the shipped loops. The program of each is NAME.zio.
func Names() []string { return []string{"revise", "until-green"} }

// Source returns a shipped file, such as "revise.zio" or "libs/loom/agent.zio".
func Source(file string) (text string, found bool) {
	data, err := shipped.ReadFile(file)
	return string(data), err == nil
}
