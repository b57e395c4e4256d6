package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"github.com/danielgtaylor/huma/v2"

	halter "github.com/halter-run/halter/app"
)

const scriptPrefix = "script/"

// RunRequest mirrors the flags of `halter run`.
type RunRequest struct {
	Task        string       `json:"task" minLength:"1"`
	Attachments []Attachment `json:"attachments,omitempty"`
	Thread      string       `json:"thread,omitempty" doc:"Continue the conversation with this id, or start it"`
	Scope       string       `json:"scope,omitempty" maxLength:"128" doc:"A tenant or customer, which keys lists, idempotency keys and daily caps"`

	Model       string            `json:"model,omitempty" doc:"PROVIDER/NAME, script/FILE under the roots, or an example's model"`
	Effort      string            `json:"effort,omitempty"`
	Loop        string            `json:"loop,omitempty" doc:"A loop's name, or FILE.zio under the roots or in loop_sources"`
	LoopSources map[string]string `json:"loop_sources,omitempty" doc:"Zio source text by file name. loop names the entry, unless there is only one"`
	Schema      json.RawMessage   `json:"schema,omitempty" doc:"A JSON Schema that the result must fit"`
	Limits

	Tools      []string `json:"tools,omitempty" doc:"Offer only these tools: names or globs"`
	AllowHosts []string `json:"allow_hosts,omitempty" doc:"Hosts that fetch and commands may reach"`
	AllowTools []string `json:"allow_tools,omitempty" doc:"Tools that run without asking"`
	Unattended bool     `json:"unattended,omitempty" doc:"Deny whatever would ask"`

	NoWorkspace bool     `json:"no_workspace,omitempty" doc:"Run without files or commands"`
	Dir         string   `json:"dir,omitempty" minLength:"1" doc:"The workspace, under the roots: the first root by default. Other relative paths start here"`
	Check       string   `json:"check,omitempty" minLength:"1" doc:"A command that must pass, in the jail, for the run to complete"`
	Protect     []string `json:"protect,omitempty" doc:"Globs of paths that the run cannot complete with changed"`
	Review      bool     `json:"review,omitempty" doc:"Leave the changes staged"`
	Isolation   string   `json:"isolation,omitempty" enum:"auto,namespaces,landlock,none" doc:"No weaker than the configuration's"`
	Env         []string `json:"env,omitempty" doc:"Variables to pass to commands, of those that the server's --env names"`
	Read        []string `json:"read,omitempty" doc:"Paths under the roots to show to commands, read-only"`
}

// Attachment is an image or a text file.
type Attachment struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// Limits bound a run together with its subagents.
type Limits struct {
	MaxTurns  int     `json:"max_turns,omitempty" minimum:"1" doc:"Model calls"`
	MaxCost   float64 `json:"max_cost,omitempty" exclusiveMinimum:"0" doc:"US dollars"`
	MaxTokens int     `json:"max_tokens,omitempty" minimum:"1"`
	Timeout   string  `json:"timeout,omitempty" example:"30m"`
}

func (l Limits) parse() (halter.Limits, error) {
	timeout, err := duration("timeout", l.Timeout)
	if err == nil && l.Timeout != "" && timeout == 0 {
		err = huma.Error400BadRequest("timeout must be above 0")
	}
	return halter.Limits{MaxTurns: l.MaxTurns, MaxCost: l.MaxCost, MaxTokens: l.MaxTokens, Timeout: timeout}, err
}

func duration(field, text string) (time.Duration, error) {
	d, err := time.ParseDuration(cmp.Or(text, "0"))
	if err != nil || d < 0 {
		return 0, huma.Error400BadRequest(fmt.Sprintf("%s: %.40q is not a duration such as 30s or 1h30m", field, text))
	}
	return d, nil
}

// request translates what a client asks for, with every path resolved under the roots.
func (s *Server) request(in RunRequest) (r halter.Request, err error) {
	r = halter.Request{
		Task: in.Task, Thread: in.Thread, Scope: in.Scope, Effort: in.Effort, Schema: in.Schema, Tools: in.Tools, Unattended: in.Unattended,
	}
	if r.Tools == nil {
		r.Tools = []string{"*"}
	}
	for _, a := range in.Attachments {
		r.Attachments = append(r.Attachments, halter.Attachment(a))
	}
	if slices.Contains(in.AllowHosts, "") || slices.Contains(in.AllowTools, "") {
		return r, huma.Error400BadRequest("allow_hosts and allow_tools cannot hold an empty name")
	}
	for _, host := range in.AllowHosts {
		r.Grants = append(r.Grants, halter.Grant{Action: halter.Allow, Host: host, Source: "allow_hosts"})
	}
	for _, tool := range in.AllowTools {
		r.Grants = append(r.Grants, halter.Grant{Action: halter.Allow, Tool: tool, Source: "allow_tools"})
	}
	if r.Limits, err = in.parse(); err != nil {
		return r, err
	}
	if r.Workspace, err = s.workspace(in); err != nil {
		return r, err
	}
	if r.Model, err = s.model(dirOf(r.Workspace), in.Model); err != nil {
		return r, err
	}
	if in.LoopSources == nil {
		r.Loop, err = s.loop(dirOf(r.Workspace), in.Loop)
		return r, err
	}
	files := fstest.MapFS{}
	for name, text := range in.LoopSources {
		files[name], r.Loop = &fstest.MapFile{Data: []byte(text)}, cmp.Or(in.Loop, name)
	}
	if r.LoopFiles = files; files[r.Loop] == nil || in.Loop == "" && len(files) > 1 {
		return r, huma.Error400BadRequest("loop must name the entry file among loop_sources")
	}
	return r, nil
}

func dirOf(w *halter.Workspace) string { return cmp.Or(w, &halter.Workspace{}).Dir }

func (s *Server) workspace(in RunRequest) (w *halter.Workspace, err error) {
	if in.NoWorkspace {
		if in.Dir+in.Check+in.Isolation != "" || in.Review || len(in.Protect)+len(in.Env)+len(in.Read) > 0 {
			return nil, huma.Error400BadRequest("no_workspace cannot go with dir, check, protect, review, isolation, env or read")
		}
		return nil, nil
	}
	w = &halter.Workspace{Check: in.Check, Protect: in.Protect, Review: in.Review, Isolation: halter.Isolation(in.Isolation), Env: in.Env}
	if w.Dir, err = s.roots.workspace(in.Dir); err != nil {
		return nil, err
	}
	w.Read, err = s.readable(w.Dir, in.Read)
	return w, err
}

func (s *Server) readable(dir string, paths []string) (resolved []string, err error) {
	resolved = make([]string, len(paths))
	for i, path := range paths {
		if resolved[i], err = s.roots.resolve("read", dir, path); err != nil {
			return nil, err
		}
	}
	return resolved, nil
}

func (s *Server) model(dir, model string) (string, error) {
	if name, found := strings.CutPrefix(model, examplePrefix); found {
		return s.exampleModel(name)
	}
	script, found := strings.CutPrefix(model, scriptPrefix)
	if !found {
		return model, nil
	}
	script, err := s.roots.file("model", cmp.Or(dir, s.roots.dirs[0]), script)
	return scriptPrefix + script, err
}

func (s *Server) loop(dir, loop string) (string, error) {
	if !strings.HasSuffix(loop, ".zio") {
		return loop, nil
	}
	return s.roots.file("loop", cmp.Or(dir, s.roots.dirs[0]), loop)
}

// checkSandbox refuses the two settings that would give a client more than the
// roots: a weaker jail, whose commands it could approve itself, and the server's variables.
func (s *Server) checkSandbox(asked *halter.Workspace, in *workspace) error {
	if asked == nil {
		return nil
	}
	strength := map[string]int{"none": 0, "landlock": 1, "auto": 1, "": 1, "namespaces": 2}
	if configured := in.settings.Sandbox.Isolation; asked.Isolation != "" && strength[string(asked.Isolation)] < strength[configured] {
		return huma.Error403Forbidden(fmt.Sprintf("isolation: %s is weaker than %s, and only the configuration can choose that", asked.Isolation, cmp.Or(configured, "auto")))
	}
	for _, name := range asked.Env {
		if !slices.Contains(s.config.Env, name) {
			return huma.Error403Forbidden(fmt.Sprintf("env: this server does not offer %.40q; `halter serve --env NAME` offers a variable", strings.Split(name, "=")[0]))
		}
	}
	return nil
}
