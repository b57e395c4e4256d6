package wire

import (
	"cmp"
	"encoding/json"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Cause says what can be done about a provider's error.
type Cause int

// The causes.
const (
	Transient     Cause = iota // asking again may work
	Refused                    // the request is at fault
	Unauthorized               // the key is
	QuotaSpent                 // the account is
	UnknownModel               // the model's name is
	NotFound                   // the address is
	Overflow                   // the prompt is too long
	NoVision                   // the model takes no images
	MalformedCall              // the provider could not parse the model's call
)

// Fault is an error that a provider reported.
type Fault struct {
	Cause   Cause
	Status  int    // the HTTP status; 0 inside a successful response
	Message string // the provider's own words, which may quote the key
	// Window is the context window that an overflow's message names, or 0.
	Window int
	// RetryAfter is the wait that the provider asks for, or 0.
	RetryAfter time.Duration
}

func (f *Fault) Error() string { return f.Message }

// ResponseFault classifies a response whose status is not a success.
func ResponseFault(status int, header http.Header, body []byte) *Fault {
	r := describe(body)
	r.Message = cmp.Or(r.Message, http.StatusText(status))
	fault := r.classify(status)
	fault.Status, fault.RetryAfter = status, retryAfter(header)
	return fault
}

// StreamFault classifies an error that came inside a successful response.
func StreamFault(data []byte) *Fault {
	r := describe(data)
	return r.classify(r.Status)
}

// report is what could be read from an error's body.
type report struct {
	Message string
	Codes   string // every type and code, in lower case
	Status  int
	Window  int
}

// describe reads an error in any of the shapes that servers give it.
func describe(body []byte) report {
	var r report
	if !json.Valid(body) {
		text := string(body)
		if strings.HasPrefix(strings.TrimSpace(text), "<") {
			markup := regexp.MustCompile(`(?is)<style.*?</style>|<script.*?</script>|<[^>]*>`)
			text = html.UnescapeString(markup.ReplaceAllString(text, " "))
		}
		r.Message = strings.TrimSpace(text)
		return r
	}
	r.gather(body, 0)
	r.Message = cmp.Or(r.Message, strings.TrimSpace(string(body)))
	return r
}

func (r *report) gather(data json.RawMessage, depth int) {
	var text string
	var list []json.RawMessage
	var fields struct {
		Error, Message, Detail, Msg, Loc, Type, Code, Status json.RawMessage

		Metadata struct{ Raw json.RawMessage } // OpenRouter's copy of the upstream error
		Window   int                           `json:"n_ctx"`
		Failed   string                        `json:"failed_generation"`
	}
	const maxDepth = 8
	switch {
	case !Present(data) || depth > maxDepth:
	case json.Unmarshal(data, &text) == nil:
		r.add(text)
	case json.Unmarshal(data, &list) == nil:
		for _, element := range list {
			r.gather(element, depth+1)
		}
	default:
		_ = json.Unmarshal(data, &fields) // a field of another type is skipped
		for _, part := range []json.RawMessage{fields.Error, fields.Message, fields.Detail, fields.Loc, fields.Msg, fields.Metadata.Raw} {
			r.gather(part, depth+1)
		}
		r.add(fields.Failed)
		r.Window = cmp.Or(r.Window, fields.Window)
		for _, code := range []json.RawMessage{fields.Type, fields.Code, fields.Status} {
			r.Codes += strings.ToLower(string(code))
			if n, _ := strconv.Atoi(strings.Trim(string(code), `"`)); 400 <= n && n < 600 {
				r.Status = n
			}
		}
	}
}

func (r *report) add(text string) {
	if text = strings.TrimSpace(text); text != "" && r.Message != "" {
		r.Message += ": "
	}
	r.Message += text
}

func (r report) classify(status int) *Fault {
	text := strings.ToLower(r.Message) + " " + r.Codes
	fault := &Fault{Message: r.Message}
	switch {
	case status == http.StatusPaymentRequired || containsAny(text, "insufficient_quota", "exceeded_current_quota",
		"credit balance", "insufficient balance", "insufficient credits", "billing_error", "billing_hard_limit",
		"billing_not_active", "spend limit", "spending limit") ||
		// Gemini words a limit per minute the same way, and marks it so.
		strings.Contains(text, "exceeded your current quota") && !strings.Contains(text, "resource_exhausted"):
		fault.Cause = QuotaSpent
	case status == http.StatusUnauthorized || containsAny(text, "authentication_error", "invalid_api_key",
		"api key not valid", "incorrect api key", "valid api key"):
		fault.Cause = Unauthorized
	case status == http.StatusTooManyRequests:
		fault.Cause = Transient
	case containsAny(text, "tool_use_failed", "error parsing tool call", "failed to parse tool call"):
		fault.Cause = MalformedCall
	case containsAny(text, "image input is not supported", "support image", "unknown variant `image_url`",
		"image_url is only supported", "not a multimodal model"):
		fault.Cause = NoVision
	case status == http.StatusRequestEntityTooLarge || isOverflow(text):
		fault.Cause, fault.Window = Overflow, cmp.Or(r.Window, namedWindow(text))
	case status >= 500 && status != http.StatusNotImplemented, status == http.StatusRequestTimeout, status == http.StatusConflict:
		fault.Cause = Transient
	case isUnknownModel(text):
		fault.Cause = UnknownModel
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed || status == http.StatusNotImplemented:
		fault.Cause = NotFound
	case status == http.StatusForbidden || strings.Contains(text, "permission_error"):
		fault.Cause = Unauthorized
	case status != 0 || containsAny(text, "invalid_request", "invalid_prompt"):
		fault.Cause = Refused
	}
	return fault
}

func isOverflow(text string) bool {
	return containsAny(text, "context_length_exceeded", "context_window_exceeded", "exceed_context_size",
		"maximum context length", "available context size", "context size has been exceeded", "prompt is too long",
		"prompt too long", "input is too long", "exceeds the context window", "context window exceed",
		"exceed context limit", "maximum prompt length", "exceeds the maximum number of tokens",
		"reduce the length of the messages", "exceeded model token limit", "greater than the context length",
		"longer than the model's context length", "maximum model length", "context length exceeded",
		"exceeds the context length", "prompt exceeds max length", "range of input length", "request_too_large")
}

func isUnknownModel(text string) bool {
	return containsAny(text, "model_not_found", "invalid_model", "invalid model", "unknown model", "not a valid model", "model not exist") ||
		strings.Contains(text, "model") && containsAny(text, "not found", "not_found", "does not exist")
}

// namedWindow finds the model's limit among the numbers of an overflow's message.
func namedWindow(text string) int {
	pattern := regexp.MustCompile(`(?:(?:context|prompt|model) (?:length|size|window)(?: is| of)?|token limit:|tokens allowed) \(?(\d[\d,]*)` +
		`|\d(?: tokens)? > (\d+)|(\d+) maximum context`)
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	window, _ := strconv.Atoi(strings.ReplaceAll(cmp.Or(match[1:]...), ",", ""))
	return window
}

func retryAfter(header http.Header) time.Duration {
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil {
		return max(wait, 0)
	}
	if wait, err := time.ParseDuration(header.Get("Retry-After") + "s"); err == nil {
		return max(wait, 0)
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
