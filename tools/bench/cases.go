package main

import "github.com/halter-run/halter/tools/bench/contestant"

// work is what each entrant of a case does in a round.
type work struct {
	runs, turns int
	mutating    bool
	commands    bool // a command line's tool is its shell
	window      int  // in tokens; with none, nothing is compacted
}

type benchCase struct {
	name, title string
	work
	rounds   int
	entrants []entrant
}

var (
	halterAPI  = entrant{"halter", inWorker(halterProgram, contestant.Setup{})}
	halterCLI  = entrant{"halter-cli", enterHalterCLI}
	resumed    = entrant{"halter-resume", enterResumed}
	floor      = entrant{"floor", inWorker("floor", contestant.Setup{})}
	eino       = entrant{"eino", inWorker("eino", contestant.Setup{})}
	dbos       = entrant{"dbos", inWorker("dbos", contestant.Setup{})}
	dbosSynced = entrant{"dbos-synced", inWorker("dbos", contestant.Setup{Synced: true})}
	codex      = entrant{"codex", enterCodex}
)

var cases = []benchCase{
	{"many", "100 runs at once, of 20 turns each, with a read-only tool", work{runs: 100, turns: 20}, 7,
		[]entrant{halterAPI, floor, eino, dbos, dbosSynced}},
	{"short", "one run of 20 turns, with a mutating tool", work{runs: 1, turns: 20, mutating: true}, 51,
		[]entrant{halterAPI, floor, eino, dbos, dbosSynced}},
	{"long", "one run of 200 turns, with a read-only tool", work{runs: 1, turns: 200}, 11,
		[]entrant{halterAPI, halterCLI, floor, eino, dbos, dbosSynced}},
	{"answer", "a plain answer on the command line", work{runs: 1}, 21,
		[]entrant{halterCLI, codex}},
	{"commands", "20 sandboxed commands on the command line", work{runs: 1, turns: 20, commands: true}, 7,
		[]entrant{halterCLI, codex}},
	{"resume", "resuming a killed run of 10,000 turns, beside 1,000 live turns", work{runs: 1, turns: 1000, window: 32_000}, 5,
		[]entrant{resumed, halterAPI}},
}

// A target is met when the peer's measure is at least factor times ours.
type target struct {
	caseName   string
	ours, peer entrant
	measure    measure
	factor     float64
}

var targets = []target{
	{"many", halterAPI, dbos, wallTime, 3},
	{"many", halterAPI, eino, wallTime, 1},
	{"short", halterAPI, dbosSynced, wallTime, 2},
	{"long", halterAPI, eino, wallTime, 2},
	{"long", halterCLI, eino, wallTime, 2},
	{"answer", halterCLI, codex, wallTime, 5},
	{"answer", halterCLI, codex, peakMemory, 3},
	{"commands", halterCLI, codex, wallTime, 10},
	{"commands", halterCLI, codex, peakMemory, 3},
	{"resume", resumed, halterAPI, wallTime, 1},
}
