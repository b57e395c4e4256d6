package policy

import (
	"fmt"
	"slices"
	"strings"
)

// Diff tells a reviewer which permissions a change of policy widens, and which it narrows.
func Diff(before, after *Policy) string {
	var wider, narrower []string
	sortOut := func(clauses, others []Clause, label string, permissions, restrictions *[]string) {
		for _, c := range clauses {
			if c.Kind&Missing != 0 || slices.ContainsFunc(others, func(o Clause) bool { return o.Text == c.Text }) {
				continue
			}
			into := restrictions
			if c.Kind&Permits != 0 {
				into = permissions
			}
			*into = append(*into, fmt.Sprintf("  %s: %s (%s)\n", label, c.Text, c.File))
		}
	}
	was, is := before.Clauses(), after.Clauses()
	sortOut(is, was, "now", &wider, &narrower)
	sortOut(was, is, "no longer", &narrower, &wider)

	report := "This change widens no permission.\n"
	if len(wider) > 0 {
		report = "This change widens:\n" + strings.Join(wider, "")
	}
	if len(narrower) > 0 {
		report += "\nIt narrows:\n" + strings.Join(narrower, "")
	}
	return report
}
