package governance

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestChangeFallsInTheStrictestZoneThatItTouches(t *testing.T) {
	zones := Zones{"open": Learnable, "watched": Governed, "shut": Protected, "inner": Learnable, "innermost": Learnable}
	facts := func() Facts {
		return Facts{Turns: 3, Modules: map[string]Module{
			"open": {Code: "a"}, "shut": {Code: "c", Shipped: true}, "library": {Code: "d", Shipped: true},
			"watched": {Code: "b", Reaching: []string{"harness-call"}, MakesCode: true, Absorbs: []string{"inner"}},
			"inner":   {Code: "f", Absorbs: []string{"innermost"}}, "innermost": {Code: "g", Absorbs: []string{"inner"}},
		}}
	}
	edit := func(files ...string) func(*Facts) {
		return func(f *Facts) {
			for _, file := range files {
				f.Modules[file] = Module{Code: "new"}
			}
		}
	}
	rewrite := func(m Module) func(*Facts) { return func(f *Facts) { f.Modules["open"] = m } }
	for name, c := range map[string]struct {
		change func(*Facts)
		zone   Zone
	}{
		"nothing":                  {edit(), ""},
		"learnable":                {edit("open"), Learnable},
		"learnable and governed":   {edit("open", "watched"), Governed},
		"all three":                {edit("open", "shut", "watched"), Protected},
		"the library":              {edit("library"), Protected},
		"an unlisted module":       {edit("new"), Protected},
		"dropping the library":     {func(f *Facts) { delete(f.Modules, "library") }, ""},
		"more of the library":      {func(f *Facts) { f.Modules["more"] = Module{Code: "e", Shipped: true} }, ""},
		"dropping a listed module": {func(f *Facts) { delete(f.Modules, "shut") }, Protected},
		"loading a module":         {rewrite(Module{Loads: []string{"shut"}}), Protected},
		"reaching tools":           {rewrite(Module{Reaching: []string{"harness-call"}}), Governed},
		"making code":              {rewrite(Module{MakesCode: true}), Governed},
		"what another absorbs":     {edit("inner"), Governed},
		"and at one remove":        {edit("innermost"), Governed},
		"its budget":               {func(f *Facts) { f.Turns = 30 }, Protected},
	} {
		next := facts()
		c.change(&next)
		assert.Equal(t, c.zone, append(zones.Touches(facts(), next), Touch{})[0].Zone, name)
	}
}
