package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/halter-run/halter/contracts"
)

// entry is a hook of any class and kind, bound to its sink.
type entry struct {
	Binding
	class    Class
	observer bool
	// pure marks a hook with no effects and a bounded cost. Its passes need no record.
	pure bool
	call func(context.Context, *occasion, *draft) error
}

// identity is what makes a finding a hook's own.
type identity struct{ class, name, version string }

func (e *entry) identity() identity { return identity{string(e.class), e.Name, e.Version} }

func author(f contracts.Finding) identity { return identity{f.Class, f.Hook, f.Version} }

func (e *entry) finding(action contracts.Action, reason string) contracts.Finding {
	return contracts.Finding{
		Hook: e.Name, Class: string(e.class), Version: e.Version, Action: action, Reason: reason,
		Untrusted: e.untrusted(),
	}
}

func (e *entry) untrusted() bool { return e.class == Installed || e.class == SelfAuthored }

// rank puts observers last, and the more trusted first.
func (e *entry) rank() int {
	classes := []Class{Builtin, Trusted, Installed}
	if e.observer {
		return len(classes) + slices.Index(classes, e.class)
	}
	return slices.Index(classes, e.class)
}

// run calls a hook, and returns what it has said by its end.
func (e *entry) run(ctx context.Context, o *occasion) (answer, error) {
	d := &draft{point: o.Point, text: o.Text}
	call := e.timed
	if e.pure && !e.untrusted() { // a stranger's rule is timed too, since CEL charges for an operation once it is done
		call = e.contained
	}
	err := call(ctx, o, d)
	a := d.settle()
	return a, cmp.Or(err, a.misuse)
}

func (e *entry) contained(ctx context.Context, o *occasion, d *draft) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it panicked: %v", cause)
		}
	}()
	return e.call(ctx, o, d)
}

// timed leaves behind a hook that ignores its context.
func (e *entry) timed(ctx context.Context, o *occasion, d *draft) (err error) {
	ctx, cancel := context.WithTimeout(ctx, e.Timeout)
	defer cancel()
	done, snapshot := make(chan error, 1), *o
	go func() {
		err := errors.New("it ended its goroutine")
		defer func() { done <- err }()
		err = e.contained(ctx, &snapshot, d)
	}()
	select {
	case err = <-done:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return fmt.Errorf("it took over %s", e.Timeout)
	}
	return err
}
