package gateway

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/wire"
)

// Error is a model call that failed for good.
type Error struct {
	Kind contracts.FailureKind
	// Message is one line, with the fix if there is one. It holds no key.
	Message string
	// RetryAfter is set when the provider asks for a wait too long to sit out.
	RetryAfter time.Duration
	// Tokens is what the failed attempts consumed.
	Tokens contracts.Tokens
}

func (e *Error) Error() string { return e.Message }

func failf(kind contracts.FailureKind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// explain words an attempt's error for a person, and says whether another attempt may work.
func (s *server) explain(model string, err error, reached bool) (failure *Error, transient bool) {
	said, address := s.quote(err.Error()), printable(s.endpoint)
	fault, ok := errors.AsType[*wire.Fault](err)
	if !ok {
		if isUnreachable(err) && !reached {
			return failf(contracts.ProviderUnavailable, "%s: cannot reach %s (%s): check that the server is running, and check %s",
				model, address, said, s.urlSetting), false
		}
		return failf(contracts.ProviderUnavailable, "%s: %s", model, said), true
	}
	if fault.Status != 0 {
		said = fmt.Sprintf("HTTP %d: %s", fault.Status, said)
	}
	const rejected = contracts.ProviderRejected
	switch fault.Cause {
	case wire.Transient:
		failure = failf(contracts.ProviderUnavailable, "%s: %s", model, said)
		failure.RetryAfter = fault.RetryAfter
		return failure, true
	case wire.Overflow:
		return failf(contracts.ContextOverflow, "%s: the prompt does not fit (%s)", model, said), false
	case wire.MalformedCall:
		return failf(contracts.MalformedCall, "%s: the tool call could not be parsed (%s)", model, said), false
	case wire.NoVision:
		return failf(rejected, "%s: the model takes no images (%s): leave them out, or choose another model", model, said), false
	case wire.Unauthorized:
		if s.key == "" {
			return failf(rejected, "%s: the server wants a key (%s): set %s", model, said, s.keySetting), false
		}
		return failf(rejected, "%s: access was denied (%s): check %s", model, said, s.keySetting), false
	case wire.QuotaSpent:
		return failf(rejected, "%s: the account's quota is spent (%s): add credit, or choose another model", model, said), false
	case wire.UnknownModel:
		if s.isOllama() {
			_, name, _ := strings.Cut(model, "/")
			return failf(rejected, "%s: no such model (%s): run `ollama pull %s`", model, said, name), false
		}
		return failf(rejected, "%s: no such model (%s): check the name given to --model; `halter models` lists some", model, said), false
	case wire.NotFound:
		return failf(rejected, "%s: no model API at %s (%s): check %s, which for most servers ends in /v1", model, address, said, s.urlSetting), false
	}
	return failf(rejected, "%s: the request was refused (%s)", model, said), false
}

// isUnreachable reports whether no connection could be made at all.
func isUnreachable(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	operation, ok := errors.AsType[*net.OpError](err)
	return untrusted || notTLS || errors.Is(err, http.ErrSchemeMismatch) ||
		ok && (operation.Op == "dial" || operation.Op == "proxyconnect")
}

const (
	maxQuote = 1000 // characters
	// minKey spares placeholders such as "x", which local servers are given for a key.
	minKey = 4
)

// quote makes a server's words fit for one line of a terminal.
func (s *server) quote(text string) string {
	if len(s.key) >= minKey {
		text = strings.ReplaceAll(text, s.key, "[key]")
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > maxQuote {
		return string(line[:maxQuote]) + "..."
	}
	return string(line)
}

// printable leaves out the parts of an address that may hold a secret.
func printable(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}
