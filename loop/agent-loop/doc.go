// Package agentloop is Halter's family of tool-calling loops.
//
// There is one executor, [Execute]. It carries each turn through fixed stages,
// makes every port call, and leaves every decision to a strategy. A [Planner]
// picks one strategy of each kind, a [Family] is a planner with a name, and a
// [Registry] holds the families that a run can ask for.
//
// Strategies are sealed: other packages can compose them but not write them.
// A strategy is a value that holds only its parameters. What it must remember
// goes into the run's state, which a checkpoint saves.
//
// The package has no I/O, clock, randomness or concurrency. A run is a function
// of what its host returns, so it can be resumed and replayed.
package agentloop
