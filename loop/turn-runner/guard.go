package turnrunner

import (
	"runtime"
	"sync/atomic"

	"github.com/halter-run/halter/contracts"
)

// patience is how many port calls a loop may make after it has been told to return.
const patience = 100

// guard ends the goroutine of a loop that ignores its signal. The kernel would
// refuse each of its calls anyway; this keeps it from spinning for ever.
type guard struct {
	next    contracts.Host
	ignored atomic.Int32
}

func (g *guard) host() contracts.Host {
	if g.next.PendingSignal() != "" && g.ignored.Add(1) > patience {
		runtime.Goexit()
	}
	return g.next
}

func (g *guard) RunInfo() contracts.RunInfo { return g.host().RunInfo() }

func (g *guard) MeasureContext() (contracts.Context, error) { return g.host().MeasureContext() }

func (g *guard) BuildPrompt(r contracts.PromptRequest) (contracts.Ref, error) {
	return g.host().BuildPrompt(r)
}

func (g *guard) CallModel(r contracts.ModelRequest) (contracts.Reply, error) {
	return g.host().CallModel(r)
}

func (g *guard) OpenCall(r contracts.CallRequest) (contracts.Call, error) {
	return g.host().OpenCall(r)
}

func (g *guard) Invoke(b contracts.Batch) ([]contracts.Outcome, error) { return g.host().Invoke(b) }

func (g *guard) Notify(n contracts.Notice) error { return g.host().Notify(n) }

func (g *guard) ReadText(ref contracts.Ref) (string, error) { return g.host().ReadText(ref) }

func (g *guard) SaveCheckpoint(c contracts.Checkpoint) error { return g.host().SaveCheckpoint(c) }

func (g *guard) LoadCheckpoint() (contracts.Checkpoint, bool) { return g.host().LoadCheckpoint() }

func (g *guard) DrainInput() (contracts.Drained, error) { return g.host().DrainInput() }

func (g *guard) ReportProgress(p contracts.Progress) { g.host().ReportProgress(p) }

func (g *guard) PendingSignal() contracts.Signal { return g.host().PendingSignal() }

func (g *guard) Compact(r contracts.CompactionRequest) (contracts.Context, error) {
	return g.host().Compact(r)
}

func (g *guard) Delegate(d contracts.Delegation) (contracts.Call, error) { return g.host().Delegate(d) }

func (g *guard) ClaimExit(e contracts.Exit) (contracts.Verdict, error) { return g.host().ClaimExit(e) }
