package agentloop

// Planner picks one strategy of each kind. Start from [DefaultPlanner], replace
// what should differ, and give the result to [NewFamily].
type Planner struct {
	Input      InputStrategy
	Compaction CompactionStrategy
	Budget     BudgetStrategy
	Context    ContextStrategy
	Model      ModelStrategy
	Recovery   RecoveryStrategy
	Batch      BatchStrategy
	Gates      GateStrategy
	Admission  AdmissionStrategy
	Stop       StopStrategy
}

// DefaultPlanner returns the strategies of the family "default".
func DefaultPlanner() Planner {
	return Planner{
		Input:      FreshStartOnInput(),
		Compaction: CompactAt(80, 20),
		Budget:     WarnWithTurnsLeft(1),
		Context:    AlwaysOfferTools(),
		Model:      FallBackInOrder(),
		Recovery:   RetryMistakes(3),
		Batch:      OverlapReads(),
		Gates:      WaitForApproval(),
		Admission:  RequireWholeReplies(3),
		Stop:       StopWhenStuck(3, 6, 3),
	}
}

// slot is a field of a planner, for checking and describing it.
type slot struct {
	name     string
	strategy any
}

func (p Planner) slots() []slot {
	return []slot{
		{"Input", p.Input}, {"Compaction", p.Compaction}, {"Budget", p.Budget},
		{"Context", p.Context}, {"Model", p.Model}, {"Recovery", p.Recovery},
		{"Batch", p.Batch}, {"Gates", p.Gates}, {"Admission", p.Admission}, {"Stop", p.Stop},
	}
}
