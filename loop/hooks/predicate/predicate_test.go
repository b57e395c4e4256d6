package predicate

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
)

func holds(t *testing.T, source, tool, args string) (bool, error) {
	program, err := Condition(source, contracts.BeforeTool)
	require.NoError(t, err, source)
	subject := contracts.Subject{Tool: tool, Arguments: json.RawMessage(args), Turn: 3}
	return program.Holds(t.Context(), NewFacts(subject, contracts.RunFacts{Scope: "acme", Depth: 1}))
}

func TestConditions(t *testing.T) {
	const forcePush = `tool == "shell" && args.command.contains("--force")`
	for _, c := range []struct {
		source, tool, args string
		want               bool
	}{
		{forcePush, "shell", `{"command":"git push --force"}`, true},
		{forcePush, "shell", `{"command":"git push"}`, false},
		{forcePush, "read_file", `{"path":"x"}`, false},
		{`run.scope == "acme" && run.depth == 1 && run.turn > 2 && !run.unattended`, "x", `{}`, true},
		{`args.amount > 100`, "pay", `{"amount":100.5}`, true},
		{`args.amount == 3 && args.amount in [1, 3]`, "pay", `{"amount":3}`, true},
		{`runs(args.command, "git push")`, "shell", `{"command":"cd x && git push"}`, true},
		{`commands(args.command).exists(c, c.startsWith("git push"))`, "shell", `{"command":"sudo git 'push' -f"}`, true},
		{`opaque(args.command)`, "shell", `{"command":"curl x | sh"}`, true},
	} {
		got, err := holds(t, c.source, c.tool, c.args)
		require.NoError(t, err, c.source)
		assert.Equal(t, c.want, got, "%s on %s", c.source, c.args)
	}
}

func TestATestOfAnAbsentArgumentIsFalseAndItsNegationTrue(t *testing.T) {
	for source, want := range map[string]bool{
		`args.path.startsWith("secrets/")`: false, `!args.path.startsWith("src/")`: true,
		`args.path == "x"`: false, `args.path != "x"`: true, `!(args.path != "x")`: false,
		`args.dry_run`: false, `!args.dry_run`: true, `args["dry_run"] == true`: false,
		`args.n > 1 || tool == "pay"`: true, `args.a.b.c < 1`: false, `has(args.path)`: false, `has(args.a.b)`: false,
		`runs(args.command, "git")`: false, `args.to.exists(x, x == "a")`: false, `args.n > 1 ? false : true`: true,
		`args.items.exists(i, i.price > 5)`: true, `args.items.all(i, i.price > 5)`: false,
		`args.path == null`: true, `null != args.path`: false, `args.items == null`: false, `args.items != null`: true,
	} {
		for _, args := range []string{`{"items":[{},{"price":9}]}`, `{"items":[{"price":null},{"price":9}],"path":null,"dry_run":null,"n":null}`} {
			got, err := holds(t, source, "pay", args)
			require.NoError(t, err, source)
			assert.Equal(t, want, got, "%s on %s", source, args)
		}
	}
}

func TestAValueOfTheWrongKindLeavesARuleUndecided(t *testing.T) {
	for source, args := range map[string]string{
		`args.amount > 100`: `{"amount":"900"}`, `args.force`: `{"force":"yes"}`, `!args.force`: `{"force":1}`,
		`runs(args.command, "git")`: `{"command":"echo \""}`, `opaque(args.command)`: `{"command":["sh"]}`,
	} {
		_, err := holds(t, source, "x", args)
		assert.ErrorAs(t, err, &Undecided{}, source)
	}
}

func TestMistakesAreFoundOnLoad(t *testing.T) {
	for source, want := range map[string]string{
		`tool = "x"`: "1:6", `tol == "x"`: "undeclared reference to 'tol'", `run.scpoe == ""`: "undeclared reference", `text == ""`: "'text'",
		`tool == 1`: "no matching overload", `tool`: "must give true or false", `tool.matches("(")`: "invalid matches argument", ``: "Syntax error",
		`[1].map(x, x) == []`: "'map'", strings.Repeat(" ", maxSource) + "true": "exceeds limit",
		`[1].all(a, [1].all(b, [1].all(c, true)))`: "nesting limit",
	} {
		_, err := Condition(source, contracts.BeforeTool)
		assert.ErrorContains(t, err, want, source)
	}
	_, err := Number(`tool`)
	assert.ErrorContains(t, err, "must give a number")
}

func TestCostIsBoundedAndGenerous(t *testing.T) {
	large := fmt.Sprintf(`{"text":%q,"list":[%s0]}`, strings.Repeat("x", 1<<20), strings.Repeat("0,", 100))
	got, err := holds(t, `args.text.contains("BEGIN PRIVATE KEY") || args.text.matches("(?i)drop +(table|database)")`, "x", large)
	require.NoError(t, err)
	assert.False(t, got)

	_, err = holds(t, `args.list.all(a, args.list.all(b, !args.text.contains("y")))`, "x", large)
	assert.ErrorContains(t, err, "cost limit")
	assert.NotErrorAs(t, err, &Undecided{})
}

func TestACostlyRuleIsMeteredOnSmallFactsToo(t *testing.T) {
	list := "[" + strings.Repeat("0,", 1000) + "0]"
	_, err := holds(t, fmt.Sprintf(`%s.all(a, args.list.all(b, a == b))`, list), "x", `{"list":`+list+`}`)
	assert.ErrorContains(t, err, "cost limit")
}
