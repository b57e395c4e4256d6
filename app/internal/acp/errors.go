package acp

import (
	"errors"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"

	halter "github.com/halter-run/halter/app"
)

// The protocol's error codes.
const (
	codeInvalid  = -32602
	codeInternal = -32603
	codeNotFound = -32002
)

func invalidf(format string, args ...any) error {
	return sdk.NewRequestError(codeInvalid, fmt.Sprintf(format, args...), nil)
}

// wireError puts the cause in the message, which is the part that editors show.
func wireError(err error) error {
	if known, ok := errors.AsType[*sdk.RequestError](err); ok {
		return known
	}
	code := codeInternal
	switch {
	case err == nil:
		return nil
	case errors.Is(err, halter.ErrNotFound):
		code = codeNotFound
	case errors.Is(err, halter.ErrInvalid):
		code = codeInvalid
	}
	return sdk.NewRequestError(code, err.Error(), nil)
}
