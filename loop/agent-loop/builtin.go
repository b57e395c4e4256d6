package agentloop

// Builtin returns the families that ship with Halter.
func Builtin() *Registry {
	// A child shares its parent's turns. It wraps up one early, so that the
	// parent has a turn in which to use the answer.
	subagent := DefaultPlanner()
	subagent.Budget = WarnWithTurnsLeft(2)
	subagent.Context = WithholdToolsOnceWarned()

	// Nobody is there to approve a call.
	unbound := DefaultPlanner()
	unbound.Gates = DenyWhatWouldAsk()

	// A program waits for a value, so the last turn is kept for the answer.
	structured := unbound
	structured.Context = WithholdToolsOnceWarned()

	return must(NewRegistry(
		must(NewFamily("default", DefaultPlanner())),
		must(NewFamily("subagent", subagent)),
		must(NewFamily("unbound_default", unbound)),
		must(NewFamily("unbound_structured", structured)),
	))
}

// must is for values fixed in this file, where an error is a bug that every test meets.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
