package turn

import (
	"errors"
)

// ErrInvalid is wrapped by the error for a request that is wrong in itself.
var ErrInvalid = errors.New("invalid request")

type invalid struct{ error }

func (e invalid) Unwrap() []error { return []error{e.error, ErrInvalid} }

// Invalid marks err, unless it is nil, as the requester's to fix.
func Invalid(err error) error {
	if err == nil {
		return nil
	}
	return invalid{err}
}
