package loophost

import (
	"context"

	"github.com/halter-run/halter/kernel/tool"
	"github.com/halter-run/halter/loop/loop-host/skills"
)

const skillToolName = "skill"

type skillArguments struct {
	Name string `json:"name"`
	File string `json:"file,omitempty" jsonschema:"a path inside the skill's folder"`
}

func skillTool(known []skills.Skill) tool.Tool {
	return tool.Typed(skillToolName, wording(skillToolName), tool.ReadOnly, func(_ context.Context, _ tool.Call, in skillArguments) (tool.Result, error) {
		skill, err := skills.Find(known, "skill", in.Name)
		if err != nil {
			return tool.Result{}, err
		}
		if in.File == "" {
			return tool.Result{Text: render("loaded_skill", skill)}, nil
		}
		text, err := skill.ReadFile(in.File)
		return tool.Result{Text: text}, err
	})
}
