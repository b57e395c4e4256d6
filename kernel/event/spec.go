package event

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/grant"
)

// Spec is what was fixed when a run was admitted. It holds no secret: keys and
// variables' values come from the process that drives the run.
type Spec struct {
	Thread contracts.ThreadID `json:"thread"`
	Scope  string             `json:"scope,omitempty"`
	// RefSpace begins every ref of this run, which makes another run's refs foreign.
	RefSpace string `json:"ref_space"`

	// Parent, Depth and Agent are set for a child.
	Parent contracts.RunID `json:"parent,omitempty"`
	Depth  int             `json:"depth,omitempty"`
	Agent  string          `json:"agent,omitempty"`

	Fork *Fork `json:"fork,omitempty"`

	Loop    string   `json:"loop"`
	Program *Program `json:"program,omitempty"` // if the loop is one
	Models  Models   `json:"models"`
	System  string   `json:"system,omitempty"`
	// Tools are names, or patterns of names, of the tools that the run may call.
	Tools  []string        `json:"tools,omitempty"`
	Schema json.RawMessage `json:"schema,omitempty"`

	Workspace  *Workspace   `json:"workspace,omitempty"`
	Grants     []grant.Rule `json:"grants,omitempty"`
	Unattended bool         `json:"unattended,omitempty"`
	Limits     Limits       `json:"limits"`
}

// Program is a Zio loop with every module that it names, by file.
type Program struct {
	Entry   string            `json:"entry"`
	Sources map[string]string `json:"sources"`
}

// Fork says that a run begins as another was after its event Seq.
type Fork struct {
	Run contracts.RunID `json:"run"`
	Seq int             `json:"seq"`
	// Loop is the digest of a loop that was found to take the shared steps as they were recorded.
	Loop Digest `json:"loop,omitempty"`
}

// Models are the models that a run may call, each as PROVIDER/NAME.
type Models struct {
	Main      string   `json:"main"`
	Fallbacks []string `json:"fallbacks,omitempty"`
	// Compaction and Subagent are slots; empty, they take Main.
	Compaction string `json:"compaction,omitempty"`
	Subagent   string `json:"subagent,omitempty"`
	Effort     string `json:"effort,omitempty"`
}

// All returns each model once.
func (m Models) All() []string {
	all := slices.Compact(slices.Sorted(slices.Values(append([]string{m.Main, m.Compaction, m.Subagent}, m.Fallbacks...))))
	return slices.DeleteFunc(all, func(model string) bool { return model == "" })
}

// Workspace is the folder that a run works on, and the terms of changing it.
type Workspace struct {
	Dir       string   `json:"dir"`
	Check     string   `json:"check,omitempty"`
	Protect   []string `json:"protect,omitempty"`
	Review    bool     `json:"review,omitempty"`
	Isolation string   `json:"isolation,omitempty"`
	Env       []string `json:"env,omitempty"` // names only
	Read      []string `json:"read,omitempty"`
}

// Limits bound a run together with its children. Zero means no bound.
type Limits struct {
	MaxTurns  int           `json:"max_turns,omitempty"`
	MaxTokens int           `json:"max_tokens,omitempty"`
	MaxCost   Money         `json:"max_cost,omitempty"`
	Timeout   time.Duration `json:"timeout,omitempty"`
	// NeedsPrices is set when a person chose MaxCost, so that a model with no
	// known price must not get round it.
	NeedsPrices bool `json:"needs_prices,omitempty"`
}
