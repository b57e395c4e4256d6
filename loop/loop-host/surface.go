package loophost

import (
	"cmp"
	"slices"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/capability"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/tool"
	"github.com/halter-run/halter/kernel/turn"
	"github.com/halter-run/halter/loop/loop-host/skills"
)

// surface is what a model is shown before the transcript. It changes as seldom
// as it can, since a provider's cache holds only while the prefix is the same.
type surface struct {
	base        *Base
	listed      []tool.Tool
	undisclosed []tool.Tool
	paging      tool.Tool

	requested contracts.PromptRequest
	current   *turn.Preamble
	extras    []string // the tools in current beyond those listed
}

func newSurface(b *Base, wiring Wiring) *surface {
	s := &surface{base: b, listed: slices.Clone(b.kit.Builtin), paging: capability.ReadResult(b.run)}
	if capability.Selects(b.run.Spec.Tools, SpawnTool) && b.run.Spec.Depth < turn.MaxDepth {
		s.listed = append(s.listed, b.spawnTool(wiring.Spawn))
	}
	if capability.Selects(b.run.Spec.Tools, restrictToolName) {
		s.listed = append(s.listed, restrictTool(wiring.Restrict))
	}
	if len(b.library.skills) > 0 {
		s.listed = append(s.listed, skillTool(b.library.skills))
	}
	switch all := slices.Concat(s.listed, b.kit.Functions, b.kit.Remote); {
	case b.factory.ShowAllTools || !tooMany(all):
		s.listed = all
	case !tooMany(all[:len(all)-len(b.kit.Remote)]):
		s.listed, s.undisclosed = append(s.listed, b.kit.Functions...), b.kit.Remote
	default:
		s.undisclosed = all[len(s.listed):]
	}
	if len(s.undisclosed) > 0 {
		s.listed = append(s.listed, disclosureTools(s.undisclosed)...)
	}
	return s
}

// callable returns all that the run may call. What it is shown does not limit that.
func (s *surface) callable() []tool.Tool {
	tools := slices.Concat(s.listed, s.undisclosed, []tool.Tool{s.paging})
	if run := s.base.run; run.Spec.Program != nil {
		tools = append(tools, executeTool(run))
	}
	return tools
}

func (s *surface) preamble(request contracts.PromptRequest) (*turn.Preamble, error) {
	run := s.base.run
	extras := described(run.Transcript(), s.undisclosed)
	// A host program that offers only its own tools gets no other until a result has been cut.
	if len(s.base.kit.Builtin)+len(s.base.kit.Remote) > 0 || run.HasWhole() {
		extras = slices.Insert(extras, 0, s.paging)
	}
	if s.current != nil && request == s.requested && slices.Equal(names(extras), s.extras) {
		return s.current, nil
	}

	var specs []contracts.ToolSpec
	if !request.NoTools {
		for _, t := range slices.Concat(s.listed, extras) {
			specs = append(specs, t.ToolSpec)
		}
	}
	var err error
	s.requested, s.extras = request, names(extras)
	s.current, err = run.NewPreamble(s.systemPrompt(), specs)
	return s.current, err
}

func (s *surface) systemPrompt() string {
	spec, library := &s.base.run.Spec, s.base.library
	return render("situation.md", struct {
		Base, Instructions, Schema string
		Workspace                  *event.Workspace
		Judged                     bool
		Skills                     []skills.Skill
		Undisclosed                int
		Troubles                   []error
	}{
		Base: cmp.Or(spec.System, library.system), Instructions: library.instructions, Schema: string(spec.Schema),
		Workspace: spec.Workspace, Judged: spec.Parent == "",
		Skills: library.skills, Undisclosed: len(s.undisclosed), Troubles: s.base.kit.Troubles,
	})
}

func names(tools []tool.Tool) []string {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Name
	}
	return names
}

// ReservedTools returns the names that Halter's own tools have.
func ReservedTools() []string {
	return append(capability.WorkspaceTools(), "fetch", SpawnTool, restrictToolName, contracts.ExecuteTool, capability.ReadResultName, skillToolName, searchTools, describeTool)
}
