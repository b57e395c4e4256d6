package policy

import (
	"fmt"
	"strconv"
	"strings"
)

// Clause is one thing that a policy says, as a sentence.
type Clause struct {
	Text  string
	Rule  string
	File  string
	Value string // as it stands in File
	Kind  Kind

	table, key string
	entry      *Entry
}

// Kind is a set of facts about a clause.
type Kind int

// The facts.
const (
	// Permits marks a permission. Any other clause is a restriction.
	Permits Kind = 1 << iota
	// mustBeUsed marks a clause that has to match something during a check.
	mustBeUsed
	// NamesPackage marks a value that has to match one of our packages.
	NamesPackage
	// NamesSymbol marks a value that has to be one of our symbols.
	NamesSymbol
	// Missing marks the place of a value without which its rule would check nothing.
	Missing
	required

	exemption = Permits | mustBeUsed
)

// Unused reports whether the clause should have matched something and has not.
func (c Clause) Unused() bool { return c.Kind&mustBeUsed != 0 && !c.entry.used.Load() }

// LineOf returns the line on which a clause stands.
func (p *Policy) LineOf(c Clause) int { return p.Line(c.File, c.table, c.key, strconv.Quote(c.Value)) }

// Clauses returns everything that the policy says. It is the one list behind the
// checks for unused exemptions and missing subjects, and behind [Diff].
func (p *Policy) Clauses() []Clause {
	w := &clauseWriter{file: MatrixFile}
	w.imports(&p.Matrix)
	w.subjects(&p.Matrix)
	for _, m := range p.Modules {
		w.file = m.File()
		w.module(m)
	}
	return w.clauses
}

func (w *clauseWriter) imports(m *Matrix) {
	w.in("layers", "")
	w.one("prefix", m.Prefix, 0, "our modules' paths start with @")
	w.list("ignore", m.Ignore, exemption, "no rule looks at @")
	for _, l := range m.Layers {
		w.in("layers", strconv.Quote(l.Name))
		w.list("dirs", l.Dirs, exemption, "a module in @ may belong to the layer "+l.Name)
		w.list("may_import", l.MayImport, Permits, "the layer "+l.Name+" may import the layer @")
		if l.NeedsRole {
			w.one("needs_role", l.Name, 0, "a module of the layer @ must declare its role")
		}
	}
	w.in("boundaries", "")
	w.list("common", m.Common, Permits, "every package may import @")
	for _, e := range m.SameLayer {
		w.in("samelayer", "from = "+strconv.Quote(e.From))
		w.list("to", e.To, exemption, e.From+" may import @, of its own layer")
		w.reason(e.Reason)
	}
	for _, r := range m.Restricted {
		w.in("placement", "[[restricted]]")
		w.list("packages", r.Packages, NamesPackage|required, "only listed packages may import @")
		w.list("importers", r.Importers, exemption, "@ may import the restricted "+join(r.Packages))
		w.reason(r.Reason)
	}
	for _, pin := range m.Pinned {
		w.in("placement", "[[pinned]]")
		w.list("symbols", pin.Symbols, NamesSymbol|required, "@ must stay where it is")
		w.list("words", pin.Words, required, `no type or package named like "@" may be in `+join(pin.NeverIn))
		w.list("never_in", pin.NeverIn, NamesPackage|required, "@ is closed to what is pinned elsewhere")
		w.reason(pin.Reason)
	}
}

func (w *clauseWriter) subjects(m *Matrix) {
	w.in("purity", "[purity]")
	w.list("packages", m.Purity.Packages, NamesPackage|required, "@ must be pure")
	w.list("imports", m.Purity.Imports, Permits, "pure code may import @")
	w.list("inert", m.Purity.Inert, exemption, "pure code may name @, and nothing else of its package")
	w.list("banned", m.Purity.Banned, 0, "pure code may not use @")
	w.list("unordered", m.Purity.Unordered, 0, "pure code must sort what @ yields")
	w.list("sorters", m.Purity.Sorters, Permits, "@ counts as sorting")
	w.list("sentinels", m.Purity.Sentinels, Permits, "pure code may keep the result of @ in a package variable")
	for _, r := range m.Purity.ReadOnly {
		w.list("vars", r.Vars, exemption, "the package variable @ is taken to be read-only")
		w.reason(r.Reason)
	}

	w.in("ports", "[ports]")
	w.one("host", m.Ports.Host, NamesSymbol|required, "the ports are the interfaces that @ embeds")
	w.one("suffix", m.Ports.Suffix, required, `only a port's name may end in "@"`)
	w.list("chain", m.Ports.Chain, exemption|required, "@ may implement ports")
	w.one("chain", strings.Join(m.Ports.Chain.Texts(), " -> "), 0, "a port call travels @")
	w.in("placement", "[ports]")
	w.list("handles", m.Ports.Handles, NamesPackage|required, "the opaque types of @ count as kernel handles")
	w.list("over_kernel", m.Ports.OverKernel, exemption, "@ may implement a port over a kernel handle")

	w.in("prompts", "[prompts]")
	w.list("root", m.Prompts.Root, NamesPackage|required, "@ may hold no prompt text")
	w.list("except", m.Prompts.Except, exemption, "@ is no part of the root, and may hold prompts")
	w.list("sinks", m.Prompts.Sinks, NamesSymbol|required, "text given to @ counts as a prompt")
	w.list("carriers", m.Prompts.Carriers, 0, "text is followed through @")
	w.list("for_people", m.Prompts.ForPeople, Permits, "text given to @ may read like a prompt")
	w.list("pages", m.Prompts.Pages, Permits, "an embedded @ file may read like a prompt")
	w.list("phrases", m.Prompts.Phrases, 0, `text with "@" reads like a prompt`)

	w.in("strategies", "[strategies]")
	w.one("executor", m.Strategies.Executor, NamesSymbol|required, "@ may not branch on a family or strategy")
	w.one("family", m.Strategies.Family, NamesSymbol|required, "the executor may take only the planner from @")
	w.one("planner", m.Strategies.Planner, NamesSymbol|required, "the strategies of @ must be sealed")

	w.in("state", "[state]")
	w.list("types", m.State.Types, NamesSymbol|required, "@ may hold only refs, cursors, counters and versions")
	w.list("leaves", m.State.Leaves, exemption, "checkpoint state may hold @")
}

func (w *clauseWriter) module(m *Module) {
	w.in("layers", "")
	w.one("layer", m.Layer, Permits, m.Dir+" has the rights of the layer @")
	w.one("outside_workspace", m.OutsideWorkspace, Permits, m.Dir+" may stay out of go.work (@)")
	w.in("ports", "")
	w.list("doubles", m.Doubles, exemption, "@ may implement ports, as a test double")
	w.allowlist("[imports]", m.Dir, m.Imports)
	w.allowlist("[tests]", "the tests of "+m.Dir, m.Tests)
	for _, n := range m.Narrow {
		w.allowlist("[[narrow]]", join(n.Packages), n.Allowlist)
		w.list("packages", n.Packages, NamesPackage|required, "@ has a narrower list than its module")
		w.reason(n.Reason)
	}
}

func (w *clauseWriter) allowlist(table, who string, a Allowlist) {
	w.in("boundaries", table)
	w.list("std", a.Std, exemption, who+" may import @ from the standard library")
	w.list("third_party", a.ThirdParty, exemption, who+" may import the third-party @")
	w.list("own", a.Own, exemption, who+" may import our @")
	w.list("trusted", a.Trusted, exemption, who+" may reach anything through @")
}

type clauseWriter struct {
	file, rule, table string
	clauses           []Clause
}

func (w *clauseWriter) in(rule, table string) { w.rule, w.table = rule, table }

// list adds a clause for each entry. In the sentence, "@" stands for the entry.
func (w *clauseWriter) list(key string, entries List, kind Kind, sentence string) {
	c := Clause{Rule: w.rule, File: w.file, Kind: kind, table: w.table, key: key}
	if len(entries) == 0 && kind&required != 0 {
		c.Text, c.Kind = fmt.Sprintf("the key %s is missing under %s", key, w.table), Missing
		w.clauses = append(w.clauses, c)
	}
	for _, e := range entries {
		name := e.Text
		if name == "..." {
			name = "any package"
		}
		c.Text, c.Value, c.entry = strings.Replace(sentence, "@", name, 1), e.Text, e
		w.clauses = append(w.clauses, c)
	}
}

func (w *clauseWriter) one(key, value string, kind Kind, sentence string) {
	var entries List
	if value != "" {
		entries = List{{Text: value}}
	}
	w.list(key, entries, kind, sentence)
}

func (w *clauseWriter) reason(reason string) {
	if strings.TrimSpace(reason) == "" {
		w.list("reason", nil, required, "")
	}
}

func join(l List) string { return strings.Join(l.Texts(), ", ") }
