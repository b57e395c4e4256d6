package hooks

import (
	"errors"
	"io"

	"github.com/halter-run/halter/contracts"
)

// Set is an immutable collection of hooks, in the order of their rank and then
// of their installation. A nil Set has none.
type Set struct {
	at      map[contracts.Point][]*entry
	closers []io.Closer
}

// Summary describes a hook to a person.
type Summary struct {
	ID     string          `json:"id"`
	Class  Class           `json:"class"`
	On     contracts.Point `json:"on"`
	Does   string          `json:"does"`
	Source string          `json:"source,omitempty"`
}

// List describes the hooks, point by point, in the order in which they run.
func (s *Set) List() (list []Summary) {
	for _, point := range append(Points(), OnPort) {
		for _, e := range s.at[point] {
			list = append(list, Summary{e.Name, e.class, e.On, e.Does, e.Source})
		}
	}
	return list
}

// Close releases what the hooks hold.
func (s *Set) Close() error {
	if s == nil {
		return nil
	}
	var errs []error
	for _, c := range s.closers {
		errs = append(errs, c.Close())
	}
	return errors.Join(errs...)
}
