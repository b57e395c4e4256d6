package halter

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/sandbox"
	"github.com/halter-run/halter/kernel/turn"
	loophost "github.com/halter-run/halter/loop/loop-host"
	turnrunner "github.com/halter-run/halter/loop/turn-runner"
)

// Request describes a run. Only Task is required.
type Request struct {
	Task        string
	Attachments []Attachment
	// Thread continues a conversation, or starts one under this id.
	Thread string
	// Scope is a tenant or customer. Children inherit it, tools can read it, and it keys lists and daily caps.
	Scope string
	// IdempotencyKey makes a second Start, in the same scope, return the first run.
	IdempotencyKey string

	// System replaces the default system prompt.
	System string
	Model  string
	// Effort is how hard a reasoning model thinks, in its provider's words.
	Effort string
	// Loop is a family, one of Options.Drivers, a Zio loop's name, or a file that ends in .zio.
	Loop string
	// LoopFiles, if set, holds the file that Loop names and its modules, in place of the host's files.
	LoopFiles fs.FS
	// Schema is a JSON Schema that the result must fit.
	Schema json.RawMessage

	// Tools are the names, or patterns such as "*", of the tools that the run may
	// call. Nil means those of Options.Tools and Options.MCP, and no built-in one.
	Tools []string
	// Grants add to those of the options, for this run and its children.
	Grants []Grant
	// Unattended refuses any call that would wait for a person.
	Unattended bool
	// Workspace is nil for a run without files.
	Workspace *Workspace
	Limits    Limits
}

// Workspace is a folder to work on. Tools change a stage of it, which is applied when the run completes.
type Workspace struct {
	Dir string
	// Check is a shell command that must pass, in the jail, for the run to complete.
	Check string
	// Protect lists globs of paths that the run cannot complete with changed.
	Protect []string
	// Review leaves the changes staged, for Diff and Apply.
	Review    bool
	Isolation Isolation
	// Env names variables of Options.Environ that commands get.
	Env []string
	// Read lists further paths that commands may read.
	Read []string
}

// Attachment is an image, or a text file, that goes with the task.
type Attachment struct {
	Name string
	Data []byte
}

// Limits bound a run together with its children. A zero field takes its default.
type Limits struct {
	// MaxTurns counts model calls: 200 by default.
	MaxTurns int
	// MaxCost is in US dollars. Unset, it is 10 and binds only models with a known price.
	MaxCost   float64
	MaxTokens int
	// Timeout counts the time that the run is driven, not the time that it waits.
	Timeout time.Duration
}

// The defaults of Limits.
const (
	DefaultMaxTurns = 200
	DefaultMaxCost  = 10
)

// DefaultSandboxLimits returns what the zero fields of SandboxLimits stand for.
func DefaultSandboxLimits() SandboxLimits { return sandbox.DefaultLimits() }

const maxAttachments = 32 << 20 // bytes, in all

func (l Limits) or(d Limits) Limits {
	return Limits{cmp.Or(l.MaxTurns, d.MaxTurns), cmp.Or(l.MaxCost, d.MaxCost), cmp.Or(l.MaxTokens, d.MaxTokens), cmp.Or(l.Timeout, d.Timeout)}
}

func (l Limits) stored() (event.Limits, error) {
	const mostCost = 1e9 // event.Money holds a little more
	if !(l.MaxCost >= 0 && l.MaxCost <= mostCost) {
		return event.Limits{}, fmt.Errorf("a cap on cost is from 0 to %.0f dollars, not %v", mostCost, l.MaxCost)
	}
	stored := event.Limits{MaxTurns: l.MaxTurns, MaxTokens: l.MaxTokens, Timeout: l.Timeout}
	if l.MaxCost > 0 {
		stored.MaxCost, stored.NeedsPrices = max(event.Dollars(l.MaxCost), 1), true
	}
	return stored, nil
}

func (rt *Runtime) spec(r Request) (spec event.Spec, err error) {
	spec = event.Spec{
		Thread: contracts.ThreadID(r.Thread), Scope: r.Scope, System: r.System, Schema: r.Schema,
		Tools: r.Tools, Grants: r.Grants, Unattended: r.Unattended,
	}
	if spec.Loop = r.Loop; r.LoopFiles != nil {
		spec.Program, err = turnrunner.PinProgram(r.LoopFiles, r.Loop)
	} else {
		err = rt.setLoop(&spec, cmp.Or(r.Loop, turnrunner.DefaultLoop(spec)))
	}
	if err != nil {
		return spec, err
	}
	if spec.Limits, err = r.Limits.or(rt.options.Limits).stored(); err != nil {
		return spec, err
	}
	spec.Limits.MaxTurns = cmp.Or(spec.Limits.MaxTurns, DefaultMaxTurns)
	if spec.Program != nil && r.Limits.MaxTurns == 0 {
		spec.Limits.MaxTurns = min(spec.Limits.MaxTurns, cmp.Or(turnrunner.DefaultMaxTurns(spec.Program), spec.Limits.MaxTurns))
	}
	spec.Limits.MaxCost = cmp.Or(spec.Limits.MaxCost, event.Dollars(DefaultMaxCost))
	if w := r.Workspace; w != nil {
		spec.Workspace = &event.Workspace{Dir: w.Dir, Check: w.Check, Protect: w.Protect, Review: w.Review, Isolation: string(w.Isolation), Env: w.Env, Read: w.Read}
	}
	if r.Tools == nil {
		for _, t := range rt.options.Tools {
			spec.Tools = append(spec.Tools, t.tool.Name)
		}
		for _, server := range rt.options.MCP {
			spec.Tools = append(spec.Tools, server.Name+"__*")
		}
	}
	spec.Models, err = rt.models(r)
	return spec, err
}

// models spells each model so that it means the same from any folder.
func (rt *Runtime) models(r Request) (m event.Models, err error) {
	o := &rt.options
	m = event.Models{Main: cmp.Or(r.Model, o.Model), Fallbacks: slices.Clone(o.Fallbacks), Compaction: o.CompactionModel, Subagent: o.SubagentModel, Effort: r.Effort}
	if m.Main == "" {
		if m.Main, err = rt.hosts.Gateway.DefaultModel(); err != nil {
			return m, err
		}
	}
	type use struct {
		role string
		name *string
	}
	uses := []use{{"", &m.Main}, {"compaction", &m.Compaction}, {"subagent", &m.Subagent}}
	for i := range m.Fallbacks {
		uses = append(uses, use{"fallback", &m.Fallbacks[i]})
	}
	for _, u := range uses {
		if *u.name == "" {
			continue
		}
		route, err := rt.hosts.Gateway.Route(*u.name)
		if err != nil {
			if u.role != "" {
				err = fmt.Errorf("the %s model %s: %w", u.role, *u.name, err)
			}
			return m, err
		}
		*u.name = route.ID()
	}
	return m, nil
}

func (r Request) message() (*contracts.Message, error) {
	if err := turn.CheckInput("task", r.Task); err != nil {
		return nil, err
	}
	message, size := contracts.TextMessage(contracts.RoleUser, r.Task), 0
	for _, a := range r.Attachments {
		if size += len(a.Data); size > maxAttachments {
			return nil, fmt.Errorf("the attachments are over the limit of %d MiB", maxAttachments>>20)
		}
		block := contracts.Block{Kind: contracts.BlockText}
		switch mediaType := http.DetectContentType(a.Data); {
		case contracts.IsImage(mediaType):
			block = contracts.Block{Kind: contracts.BlockImage, MediaType: mediaType, Text: base64.StdEncoding.EncodeToString(a.Data)}
		case utf8.Valid(a.Data) && !slices.Contains(a.Data, 0):
			block.Text = loophost.Attached(a.Name, string(a.Data))
		default:
			return nil, errors.New(a.Name + " cannot be attached: give a PNG, JPEG, GIF or WebP image, or UTF-8 text")
		}
		message.Blocks = append(message.Blocks, block)
	}
	return message, nil
}
