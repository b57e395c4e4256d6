// Package skills reads Markdown files with YAML front matter: skills in the
// Agent Skills format, and the definitions of subagents, which look the same.
// It sees only the files that it is handed.
package skills

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxDescription = 1024 // characters, as the Agent Skills format has it

// Skill is one file.
type Skill struct {
	Name, Description string
	// Model and Tools matter for an agent. Nil Tools means its parent's.
	Model string
	Tools []string
	Body  string
	// Dir is the folder that the file is in.
	Dir string

	files fs.FS
}

// Shelf is a place to look. One with no Files is empty.
type Shelf struct {
	Files fs.FS
	Glob  string
}

// Load returns the shelves' files by name, a later shelf's replacing an
// earlier one's, and an error for each file that it had to leave out.
func Load(shelves ...Shelf) (found []Skill, troubles []error) {
	byName := map[string]Skill{}
	for _, shelf := range shelves {
		if shelf.Files == nil {
			continue
		}
		files, _ := fs.Glob(shelf.Files, shelf.Glob) // it fails only on a bad pattern
		for _, file := range files {
			if skill, err := read(shelf.Files, file); err != nil {
				troubles = append(troubles, fmt.Errorf("%s is left out: %w", file, err))
			} else {
				byName[skill.Name] = skill
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Skill) int { return cmp.Compare(a.Name, b.Name) }), troubles
}

func read(files fs.FS, file string) (Skill, error) {
	text, err := ReadText(files, file)
	if err != nil {
		return Skill{}, err
	}
	parts := fence.Split(text, 3)
	if len(parts) < 3 || parts[0] != "" {
		return Skill{}, errors.New("it must begin with front matter between two lines of ---")
	}
	var front struct {
		Name, Description, Model string
		Tools                    nameList
	}
	if err := yaml.Unmarshal([]byte(parts[1]), &front); err != nil {
		return Skill{}, fmt.Errorf(`%s (quote any value that holds ": ")`, strings.Join(strings.Fields(err.Error()), " "))
	}
	if strings.TrimSpace(front.Description) == "" {
		return Skill{}, errors.New("its front matter needs a description")
	}

	defaultName := strings.TrimSuffix(path.Base(file), ".md")
	if defaultName == "SKILL" {
		defaultName = path.Base(path.Dir(file))
	}
	return Skill{
		Name:        cmp.Or(front.Name, defaultName),
		Description: fmt.Sprintf("%.*s", maxDescription, strings.Join(strings.Fields(front.Description), " ")),
		Model:       front.Model, Tools: front.Tools,
		Body: strings.TrimSpace(parts[2]), Dir: path.Dir(file), files: files,
	}, nil
}

var fence = regexp.MustCompile(`(?m)^---[ \t]*$`)

// nameList is a YAML list, or one line of names with commas between them.
type nameList []string

func (l *nameList) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = strings.Fields(strings.ReplaceAll(node.Value, ",", " "))
		return nil
	}
	return node.Decode((*[]string)(l))
}

// Find returns the one with the given name, or an error that lists them as what they are.
func Find(among []Skill, what, name string) (Skill, error) {
	var names []string
	for _, skill := range among {
		if skill.Name == name {
			return skill, nil
		}
		names = append(names, skill.Name)
	}
	return Skill{}, fmt.Errorf("there is no %s %.80q; those defined are: %s", what, name, cmp.Or(strings.Join(names, ", "), "none"))
}

// ReadFile returns a file in the skill's folder.
func (s Skill) ReadFile(name string) (string, error) {
	if name = path.Clean(name); !fs.ValidPath(name) {
		return "", fmt.Errorf("%.80q is not inside the skill's folder", name)
	}
	return ReadText(s.files, path.Join(s.Dir, name))
}
