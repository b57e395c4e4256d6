package halter

import (
	"slices"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/authority"
	"github.com/halter-run/halter/kernel/grant"
)

// WouldCover reports whether the gate's Always grant would let such calls go ahead
// without asking. It would not where an ask rule or a hook holds the call.
func (rt *Runtime) WouldCover(gate Gate) bool {
	spec, err := rt.store.Spec(contracts.RunID(gate.Run))
	if err != nil || !strings.HasPrefix(gate.Reason, "no grant covers ") {
		return false
	}
	rules := slices.Concat(rt.options.Grants, spec.Grants, []Grant{gate.Always()})
	return authority.New(rt.store, rules, "", nil).Decide(grant.Request{Tool: gate.Tool, Target: gate.target, Asks: true}).Action == Allow
}
