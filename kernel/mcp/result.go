package mcp

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/tool"
)

// resultOf keeps what a model can read, and names what it cannot.
func resultOf(answer *sdk.CallToolResult) (tool.Result, error) {
	if answer.NeedsInput() {
		return tool.Result{}, errors.New("the tool asked for more input in the middle of the call, which Halter does not give")
	}
	result := tool.Result{Failed: answer.IsError}
	var parts []string
	addBinary := func(mediaType string, data []byte) {
		if contracts.IsImage(mediaType) {
			image := contracts.Block{Kind: contracts.BlockImage, MediaType: mediaType, Text: base64.StdEncoding.EncodeToString(data)}
			result.Images = append(result.Images, image)
		} else {
			parts = append(parts, fmt.Sprintf("[%d bytes of %q, not shown]", len(data), mediaType))
		}
	}
	for _, content := range answer.Content {
		switch content := content.(type) {
		case *sdk.TextContent:
			parts = append(parts, content.Text)
		case *sdk.ImageContent:
			addBinary(content.MIMEType, content.Data)
		case *sdk.AudioContent:
			addBinary(content.MIMEType, content.Data)
		case *sdk.ResourceLink:
			parts = append(parts, strings.TrimSpace(fmt.Sprintf("[link %s] %s %s", content.URI, content.Name, content.Description)))
		case *sdk.EmbeddedResource:
			resource := content.Resource
			if resource == nil {
				continue
			}
			parts = append(parts, "[resource "+resource.URI+"]")
			if resource.Blob == nil || strings.HasPrefix(resource.MIMEType, "text/") {
				parts = append(parts, resource.Text+strings.ToValidUTF8(string(resource.Blob), "\uFFFD"))
			} else {
				addBinary(resource.MIMEType, resource.Blob)
			}
		}
	}
	if value := answer.StructuredContent; value != nil && !slices.ContainsFunc(parts, func(text string) bool { return repeats(text, value) }) {
		structured, err := json.Marshal(value)
		if err != nil {
			return tool.Result{}, err
		}
		parts = append(parts, string(structured))
	}
	result.Text = strings.Join(parts, "\n")
	return result, nil
}

// repeats reports whether a text already says what the structured content does.
// Servers commonly send both: the same JSON, or the text wrapped in one field.
func repeats(text string, structured any) bool {
	var decoded any
	isJSON := json.Unmarshal([]byte(text), &decoded) == nil
	same := func(value any) bool { return value == text || isJSON && reflect.DeepEqual(value, decoded) }
	if fields, _ := structured.(map[string]any); len(fields) == 1 {
		for _, only := range fields {
			if same(only) {
				return true
			}
		}
	}
	return same(structured)
}
