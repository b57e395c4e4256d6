package turn

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/halter-run/halter/contracts"
)

func TestAnExitIsJudgedByTheHostsEvidence(t *testing.T) {
	const completed = contracts.ExitCompleted
	for name, c := range map[string]struct {
		exit     contracts.ExitKind
		evidence Evidence
		want     contracts.FailureKind
	}{
		"a backed completion":      {completed, Evidence{Backed: true}, ""},
		"a failure needs no proof": {contracts.ExitFailed, Evidence{}, ""},
		"blocked with no gate":     {contracts.ExitBlocked, Evidence{Backed: true}, contracts.ForgedEvidence},
		"cancelled unasked":        {contracts.ExitCancelled, Evidence{Backed: true}, contracts.ForgedEvidence},
		"no such exit":             {"triumphant", Evidence{Backed: true}, contracts.ForgedEvidence},
		"forgery comes first":      {completed, Evidence{OpenCalls: 1}, contracts.ForgedEvidence},
		"an open call":             {completed, Evidence{Backed: true, OpenCalls: 1}, contracts.OpenCalls},
		"unread input":             {completed, Evidence{Backed: true, InputPending: true, SchemaMismatch: "x"}, contracts.InputPending},
		"the wrong shape":          {completed, Evidence{Backed: true, SchemaMismatch: "x"}, contracts.SchemaMismatch},
		"a hook's denial":          {completed, Evidence{Backed: true, HookDenial: "x"}, contracts.HookDenied},
		"a protected path":         {completed, Evidence{Backed: true, Tampered: []string{"a"}, FailedCheck: "x"}, contracts.ProtectedPath},
		"a failed check":           {completed, Evidence{Backed: true, FailedCheck: "x"}, contracts.CheckFailed},
	} {
		var got contracts.FailureKind
		if failure := Judge(contracts.Exit{Kind: c.exit}, c.evidence); failure != nil {
			got = failure.Kind
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestAGlobProtectsWhatItsAuthorMeant(t *testing.T) {
	var changes []contracts.Change
	for _, path := range []string{"a_test.go", "pkg/b_test.go", "pkg/b.go", "pkg/tests/c", "tests/.d", "tests/deep/e", "tests2/f"} {
		changes = append(changes, contracts.Change{Path: path})
	}
	for glob, want := range map[string][]string{
		"*_test.go":         {"a_test.go", "pkg/b_test.go"},
		"**/*_test.go":      {"a_test.go", "pkg/b_test.go"},
		"tests":             {"pkg/tests/c", "tests/.d", "tests/deep/e"},
		"tests/":            {"pkg/tests/c", "tests/.d", "tests/deep/e"},
		"tests/*":           {"tests/.d", "tests/deep/e"},
		"./tests/**":        {"tests/.d", "tests/deep/e"},
		"/project/pkg/b.go": {"pkg/b.go"},
		"/tests":            {"tests/.d", "tests/deep/e"},
		"./tests":           {"tests/.d", "tests/deep/e"},
		"/project/tests":    {"tests/.d", "tests/deep/e"},
		"/*_test.go":        {"a_test.go"},
		"pkg/{b.go,none}":   {"pkg/b.go"},
		"test":              nil,
	} {
		assert.Equal(t, want, tampered([]string{relativeGlob("/project", glob)}, changes), glob)
	}
	assert.Len(t, tampered([]string{relativeGlob("/project", "."), "tests"}, changes), len(changes))
	for _, outside := range []string{"", "../x", "/etc/x", "/../x", "a/../../x"} {
		assert.Empty(t, relativeGlob("/project", outside), outside)
	}
}
