package builtin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/tool"
)

const maxEditSize = 64 << 20

type editArguments struct {
	Path string `json:"path" jsonschema:"relative to the workspace"`
	Old  string `json:"old" jsonschema:"exact text to replace, with enough of the lines around it to occur only once"`
	New  string `json:"new" jsonschema:"text to put in its place"`
}

func (f files) edit(ctx context.Context, _ tool.Call, in editArguments) (tool.Result, error) {
	old, replacement := withLF(strings.TrimPrefix(in.Old, byteOrderMark)), withLF(strings.TrimPrefix(in.New, byteOrderMark))
	switch old {
	case "":
		return tool.Result{}, contracts.Failf(contracts.InvalidCall, "old is empty: quote the text to replace, or create the file with write_file")
	case replacement:
		return tool.Result{}, contracts.Failf(contracts.InvalidCall, "old and new are the same, so there is nothing to change")
	}
	return f.at(ctx, "edit_file", in.Path, func(root *os.Root, rel string) (tool.Result, error) {
		content, err := readWhole(root, rel)
		if err != nil {
			return tool.Result{}, err
		}
		text := withLF(content)
		at, err := findOnce(text, old)
		if err != nil {
			return tool.Result{}, fmt.Errorf("%s was not changed: %w", rel, err)
		}
		edited := splice(content, at, old, replacement)
		// Opening for writing makes an overlay copy the file, so it comes last.
		file, _, err := openFile(root, rel, os.O_WRONLY)
		if err != nil {
			return tool.Result{}, err
		}
		_, err = file.WriteString(edited)
		err = errors.Join(err, file.Truncate(int64(len(edited))), file.Close())
		return tool.Result{Text: fmt.Sprintf("Edited %s at line %d.", rel, lineAt(text, at))}, err
	})
}

func readWhole(root *os.Root, rel string) (string, error) {
	file, info, err := openFile(root, rel, os.O_RDONLY)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if info.Size() > maxEditSize {
		return "", fmt.Errorf("%s has %d bytes and the limit is %d; change it with a shell command", rel, info.Size(), maxEditSize)
	}
	content, err := io.ReadAll(io.LimitReader(file, maxEditSize))
	return string(content), err
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

// splice replaces old, which is at an offset in withLF(content). It touches only
// the bytes that differ, and ends new lines as the line that they go into ends.
func splice(content string, at int, old, replacement string) string {
	for old != "" && replacement != "" && old[0] == replacement[0] {
		at, old, replacement = at+1, old[1:], replacement[1:]
	}
	for old != "" && replacement != "" && old[len(old)-1] == replacement[len(replacement)-1] {
		old, replacement = old[:len(old)-1], replacement[:len(replacement)-1]
	}
	start := advance(content, 0, at)
	end := advance(content, start, len(old))
	newline := strings.LastIndexByte(content, '\n')
	if next := strings.IndexByte(content[start:], '\n'); next >= 0 {
		newline = start + next
	}
	if newline > 0 && content[newline-1] == '\r' {
		replacement = strings.ReplaceAll(replacement, "\n", "\r\n")
	}
	return content[:start] + replacement + content[end:]
}

// advance moves an offset on by n bytes, counting CRLF as one.
func advance(content string, offset, n int) int {
	for range n {
		if strings.HasPrefix(content[offset:], "\r\n") {
			offset++
		}
		offset++
	}
	return offset
}

// findOnce returns where old is, or an error from which the next try can succeed.
func findOnce(text, old string) (int, error) {
	first := strings.Index(text, old)
	if first < 0 {
		return 0, errors.New("old does not occur in it. " + explainMiss(text, old))
	}
	const shown = 10
	var lines []string
	for at, step := first, 1; step > 0; at += step {
		if len(lines) == shown {
			lines = append(lines, "and more")
			break
		}
		lines = append(lines, strconv.Itoa(lineAt(text, at)))
		step = strings.Index(text[at+1:], old) + 1
	}
	if len(lines) > 1 {
		return 0, fmt.Errorf("old occurs more than once, at lines %s. Add lines around it until it is unique", strings.Join(lines, ", "))
	}
	return first, nil
}

// explainMiss quotes the passage that shares most lines with old, spacing aside.
func explainMiss(text, old string) string {
	if strings.ContainsRune(old, '\ufffd') {
		return "\ufffd stands for bytes that are not UTF-8: quote text without it, or use a shell command."
	}
	squeeze := func(line string) string { return strings.Join(strings.Fields(line), "") }
	wanted := strings.Split(strings.TrimSuffix(old, "\n"), "\n")
	places := map[string]int{}
	for i, line := range wanted {
		places[squeeze(line)] = i
	}
	delete(places, "")
	lines := strings.Split(strings.TrimPrefix(text, byteOrderMark), "\n")
	best, scores := -1, map[int]int{}
	for i, line := range lines {
		line = squeeze(line)
		if place, ok := places[line]; ok {
			start := max(i-place, 0)
			if scores[start] += len(line); scores[start] > scores[best] {
				best = start
			}
		}
	}
	if best < 0 {
		return "Read the file again and copy the text exactly."
	}
	passage, _ := asText([]byte(strings.Join(lines[best:min(best+len(wanted), len(lines))], "\n")), 4<<10)
	return fmt.Sprintf("The closest text, from line %d, is below; copy it exactly, with its whitespace:\n%s", best+1, passage)
}
