package loophost

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/halter-run/halter/loop/loop-host/skills"
)

const (
	systemFile    = "SYSTEM.md"
	projectAgents = ".halter/agents"
)

// library is what the user and the project have written for the model.
type library struct {
	system       string
	instructions string
	skills       []skills.Skill
	agents       []skills.Skill
	// troubles tell of skills and agents that were left out.
	troubles []error
}

// openLibrary reads the user's folder, then the project, whose skills and agents win.
func openLibrary(configDir string, project fs.FS) (*library, error) {
	l := &library{}
	var user fs.FS
	if configDir != "" {
		user = os.DirFS(configDir)
	}
	system, systemErr := readOptional(user, systemFile)
	general, generalErr := readOptional(user, "AGENTS.md")
	particular, particularErr := readOptional(project, "AGENTS.md")
	l.system, l.instructions = cmp.Or(system, wording("system.md")), strings.TrimSpace(general+"\n\n"+particular)

	var skillTroubles, agentTroubles []error
	l.skills, skillTroubles = skills.Load(
		skills.Shelf{Files: user, Glob: "skills/*/SKILL.md"},
		skills.Shelf{Files: project, Glob: ".claude/skills/*/SKILL.md"},
		skills.Shelf{Files: project, Glob: ".agents/skills/*/SKILL.md"},
		skills.Shelf{Files: project, Glob: ".halter/skills/*/SKILL.md"})
	l.agents, agentTroubles = skills.Load(
		skills.Shelf{Files: user, Glob: "agents/*.md"},
		skills.Shelf{Files: project, Glob: projectAgents + "/*.md"})
	l.troubles = append(skillTroubles, agentTroubles...)
	return l, errors.Join(systemErr, generalErr, particularErr)
}

func readOptional(files fs.FS, name string) (string, error) {
	if files == nil {
		return "", nil
	}
	text, err := skills.ReadText(files, name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return text, err
}

// SeedSystemPrompt puts the default system prompt in configDir for the user to edit, unless one is there.
func SeedSystemPrompt(configDir string) error {
	path := filepath.Join(configDir, systemFile)
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(configDir, 0o700); err != nil {
		return err
	}
	// Processes that race here write the same bytes, and an empty file reads as the default.
	return os.WriteFile(path, []byte(wording("system.md")+"\n"), 0o600)
}
