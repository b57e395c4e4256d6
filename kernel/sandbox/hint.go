package sandbox

import (
	"slices"
	"strings"
)

// hint explains what would have gone differently outside the sandbox.
func (r *running) hint(script string, result Result) string {
	if r.workspace != "" && r.dir != r.workspace && strings.Contains(strings.ReplaceAll(script, r.dir, ""), r.workspace) {
		return "Here commands start in a copy of the workspace, and " + r.workspace + " is not that copy. Use relative paths."
	}
	if result.ExitCode == 0 {
		return ""
	}
	mentions := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool {
			return strings.Contains(result.Output, phrase) || strings.Contains(result.Stderr, phrase)
		})
	}
	switch {
	case r.overlay && mentions("cross-device link", "Cross-device link", "EXDEV"):
		return "In this sandbox only mv can rename a folder that existed before the run. " +
			"After `mv DIR DIR.tmp && mv DIR.tmp DIR`, any program can."
	case r.tier != None && mentions("Could not resolve host", "failure in name resolution", "EAI_AGAIN", "dial tcp: lookup"):
		return "Commands reach only the hosts that the user has granted with --allow-host, through the proxy in HTTPS_PROXY."
	}
	return ""
}
