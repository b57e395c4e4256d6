package loophost

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/tool"
	"github.com/halter-run/halter/kernel/turn"
)

// Past either of these, a model chooses worse and every call costs more.
const (
	maxListedTools  = 32
	maxListedTokens = 12_000
)

const (
	searchTools  = "search_tools"
	describeTool = "describe_tool"
	maxFound     = 15
)

func tooMany(tools []tool.Tool) bool {
	bytes := 0
	for _, t := range tools {
		bytes += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	return len(tools) > maxListedTools || turn.SizeOf(bytes).Likely > maxListedTokens
}

type searchArguments struct {
	Query string `json:"query"`
}

type describeArguments struct {
	Name string `json:"name"`
}

func disclosureTools(tools []tool.Tool) []tool.Tool {
	search := func(_ context.Context, _ tool.Call, in searchArguments) (tool.Result, error) {
		var list strings.Builder
		for _, t := range rank(tools, in.Query) {
			fmt.Fprintf(&list, "%s: %.160s\n", t.Name, strings.Join(strings.Fields(t.Description), " "))
		}
		return tool.Result{Text: cmp.Or(list.String(), "No tool matches.")}, nil
	}
	describe := func(_ context.Context, _ tool.Call, in describeArguments) (tool.Result, error) {
		t, found := named(tools, in.Name)
		if !found {
			return tool.Result{}, contracts.Failf(contracts.InvalidCall, "there is no unlisted tool %.80q", in.Name)
		}
		return tool.Result{Text: fmt.Sprintf("%s: %s\n%s", t.Name, t.Description, t.Schema)}, nil
	}
	return []tool.Tool{
		tool.Typed(searchTools, wording(searchTools), tool.ReadOnly, search),
		tool.Typed(describeTool, wording(describeTool), tool.ReadOnly, describe),
	}
}

func named(tools []tool.Tool, name string) (tool.Tool, bool) {
	i := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == name })
	if i < 0 {
		return tool.Tool{}, false
	}
	return tools[i], true
}

// rank returns the best matches first. A word counts for more in a name than in
// a description, and for more the fewer tools have it.
func rank(tools []tool.Tool, query string) []tool.Tool {
	scores := map[string]float64{}
	for _, word := range strings.FieldsFunc(strings.ToLower(query), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		weights := map[string]float64{}
		for _, t := range tools {
			if strings.Contains(strings.ToLower(t.Name), word) {
				weights[t.Name] = 3
			} else if strings.Contains(strings.ToLower(t.Description), word) {
				weights[t.Name] = 1
			}
		}
		for name, weight := range weights {
			scores[name] += weight / float64(len(weights))
		}
	}
	found := slices.DeleteFunc(slices.Clone(tools), func(t tool.Tool) bool { return scores[t.Name] == 0 })
	slices.SortStableFunc(found, func(a, b tool.Tool) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
	return found[:min(len(found), maxFound)]
}

// described returns the tools that the model has asked about, in that order.
// It reads them off the transcript, so that a resumed run lists the same ones.
func described(transcript []*contracts.Message, undisclosed []tool.Tool) (tools []tool.Tool) {
	if len(undisclosed) == 0 {
		return nil
	}
	for _, m := range transcript {
		for _, block := range m.Blocks {
			if block.Kind != contracts.BlockCall || block.Tool != describeTool {
				continue
			}
			var in describeArguments // on the heap, so not made for every block of every turn
			if json.Unmarshal([]byte(block.Text), &in) != nil {
				continue
			}
			_, already := named(tools, in.Name)
			if t, found := named(undisclosed, in.Name); found && !already {
				tools = append(tools, t)
			}
		}
	}
	return tools
}
