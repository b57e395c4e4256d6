package skills

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const sample = "---\ndescription: Checks the café's books.\nmodel: fake/small\ntools: look, put\n---\nYou audit.\n\n---\nClosely.\n"

func shelf(files map[string]string) Shelf {
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return Shelf{Files: tree, Glob: "*/SKILL.md"}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	require.NoError(t, err)
	for name, content := range map[string]string{
		"clean":                  sample,
		"a BOM and CRLF":         "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16":                 utf16,
		"blank lines":            "\n\n" + sample + "\n\n",
		"spaces after the fence": strings.Replace(sample, "---", "--- \t", 2),
		"a list of tools":        strings.Replace(sample, "look, put", "\n  - look\n  - put", 1),
		"a folded description":   strings.Replace(sample, "Checks the", ">\n  Checks\n  the", 1),
		"other tools' keys":      strings.Replace(sample, "model:", "license: MIT\nmetadata: {a: b}\nmodel:", 1),
	} {
		found, troubles := Load(shelf(map[string]string{"audit/SKILL.md": content}))
		require.Empty(t, troubles, name)
		found[0].files = nil
		assert.Equal(t, []Skill{{
			Name: "audit", Description: "Checks the café's books.", Model: "fake/small", Tools: []string{"look", "put"},
			Body: "You audit.\n\n---\nClosely.", Dir: "audit",
		}}, found, name)
	}
}

func TestABadFileIsLeftOutWithItsReason(t *testing.T) {
	for content, want := range map[string]string{
		"Only a body.":                  "front matter between two lines",
		"---\ndescription: Unclosed.\n": "front matter between two lines",
		"---\nname: mute\n---\n":        "needs a description",
		"---\ndescription: [\n---\n":    "line 2",
		strings.Repeat("x", maxText+1):  "over the limit",
	} {
		found, troubles := Load(shelf(map[string]string{"bad/SKILL.md": content, "good/SKILL.md": sample}))
		assert.Len(t, found, 1)
		require.Len(t, troubles, 1)
		assert.Regexp(t, "^bad/SKILL.md is left out: .*"+want, troubles[0].Error())
	}
}

func TestALaterShelfReplacesAnEarlierOnesSkill(t *testing.T) {
	found, _ := Load(
		shelf(map[string]string{"b/SKILL.md": sample, "c/SKILL.md": sample}), Shelf{},
		shelf(map[string]string{"a/SKILL.md": "---\nname: c\ndescription: Later.\n---"}))
	skill, err := Find(found, "skill", "c")
	require.NoError(t, err)
	assert.Equal(t, "Later.", skill.Description)
	_, err = Find(found, "skill", "a")
	assert.EqualError(t, err, `there is no skill "a"; those defined are: b, c`)
}

func TestASkillReadsOnlyItsOwnFolder(t *testing.T) {
	found, _ := Load(shelf(map[string]string{"a/SKILL.md": sample, "a/more/steps.txt": "Steps.", "private": "No."}))
	text, err := found[0].ReadFile("./more/steps.txt")
	require.NoError(t, err)
	assert.Equal(t, "Steps.", text)
	for _, name := range []string{"../private", "more/../../private", "/private"} {
		_, err := found[0].ReadFile(name)
		assert.ErrorContains(t, err, "not inside", name)
	}
}

func TestOnlyAnAgentThatSaysNothingOfToolsGetsItsParents(t *testing.T) {
	for line, inherits := range map[string]bool{"": true, "tools: []": false, `tools: ""`: false} {
		found, troubles := Load(shelf(map[string]string{"a/SKILL.md": "---\ndescription: A.\n" + line + "\n---"}))
		require.Empty(t, troubles)
		assert.Equal(t, inherits, found[0].Tools == nil, line)
	}
}
