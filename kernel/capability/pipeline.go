// Package capability is the one path by which a tool call takes effect:
// validation, grant, approval, intent, dispatch, redaction, record.
package capability

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/tool"
	"github.com/halter-run/halter/kernel/turn"
)

// maxOverlap is how many calls of a batch may be under way at once.
const maxOverlap = 8

// Pipeline runs one run's calls.
type Pipeline struct {
	run     *turn.Run
	tools   map[string]tool.Tool
	schemas *schemas
}

// Pipeline returns the pipeline through which a run may call these tools and no others.
func (b *Toolbox) Pipeline(run *turn.Run, tools []tool.Tool) *Pipeline {
	p := &Pipeline{run: run, tools: make(map[string]tool.Tool, len(tools)), schemas: &b.schemas}
	for _, t := range tools {
		p.tools[t.Name] = t
	}
	return p
}

// Invoke closes the batch's calls in order. It is called again, with the same
// batch, after a crash or a wait, and then skips those that are closed. Once a
// call has to wait, the later ones only open their gates, so that a person can
// answer them all at once.
func (p *Pipeline) Invoke(batch contracts.Batch) ([]contracts.Outcome, error) {
	calls, err := p.run.Calls(batch.Calls)
	if err != nil {
		return nil, err
	}
	if batch.DenyAsks {
		p.run.ForgoAsking()
	}
	waiting, err := p.closeAll(calls, batch.Parallel)
	if signal := p.run.Signal(); err == nil && signal != "" {
		err = signal
	}
	if err != nil {
		return nil, err
	}
	if waiting {
		return nil, p.run.Park()
	}
	outcomes := make([]contracts.Outcome, len(calls))
	for i, call := range calls {
		outcomes[i] = call.Summary()
	}
	return outcomes, nil
}

func (p *Pipeline) closeAll(calls []*turn.Call, parallel bool) (waiting bool, err error) {
	var (
		running     sync.WaitGroup
		slots       = make(chan struct{}, maxOverlap)
		childParked atomic.Bool
		previous    tool.Effect
	)
	defer func() {
		running.Wait()
		waiting = waiting || childParked.Load()
	}()
	for _, call := range calls {
		if call.Outcome != nil {
			continue
		}
		t := p.tools[call.Tool]
		overlaps := parallel && len(calls) > 1 && (t.Effect == tool.ReadOnly || t.Effect == tool.Delegating)
		if !overlaps || t.Effect != previous {
			running.Wait()
			waiting = waiting || childParked.Load()
		}
		if previous = t.Effect; p.run.Signal() != "" {
			break
		}

		ruling, err := p.rule(call, t, !waiting)
		switch {
		case err != nil:
			return waiting, err
		case ruling.waits || waiting:
			waiting = true
		case ruling.refusal != nil:
			p.refuse(call, ruling)
		default:
			slots <- struct{}{}
			work := func() {
				defer func() { <-slots }()
				if errors.Is(p.dispatch(call, t, ruling), contracts.Parked) {
					childParked.Store(true)
				}
			}
			if overlaps {
				running.Go(work)
			} else {
				work()
			}
		}
	}
	return waiting, nil
}

func (p *Pipeline) refuse(call *turn.Call, r ruling) {
	if call.Began { // "refused" would promise that it never ran
		p.run.EndUnknown(call)
		return
	}
	text := r.refusal.Message
	if !r.denied {
		text = refusalText(r.refusal)
	}
	p.end(call, event.CallEnded{Status: contracts.CallRefused, Refusal: r.refusal.Kind, Denied: r.denied}, tool.Result{Text: text})
}
