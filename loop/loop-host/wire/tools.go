package wire

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

const (
	maxToolName  = 64
	digestLength = 8
)

// ToolName returns the name under which a tool goes on the wire. A name that
// some API would refuse is respelled, with a digest to keep it distinct.
func ToolName(name string) string {
	safe := strings.Map(func(r rune) rune {
		if isAlphanumeric(r) || r == '-' {
			return r
		}
		return '_'
	}, name)
	if safe == name && name != "" && len(name) <= maxToolName {
		return name
	}
	return safe[:min(len(safe), maxToolName-digestLength-1)] + "_" + digest(name, digestLength)
}

type object = map[string]json.RawMessage

// looseSchema returns a schema whose root is a plain object with properties,
// as the APIs demand. It may accept more than the original, against which
// arguments are still validated.
func looseSchema(schema json.RawMessage) json.RawMessage {
	var root, properties object
	_ = json.Unmarshal(schema, &root) // what is not an object constrains nothing
	_ = json.Unmarshal(root["properties"], &properties)
	refused := []string{"anyOf", "oneOf", "allOf", "not", "enum", "const"}
	if string(root["type"]) == `"object"` && properties != nil &&
		!slices.ContainsFunc(refused, func(keyword string) bool { return root[keyword] != nil }) {
		return schema
	}

	merged, loose := branchProperties(root), object{}
	maps.Copy(merged, properties)
	maps.Copy(loose, root)
	for _, keyword := range refused {
		delete(loose, keyword)
	}
	loose["type"], loose["properties"] = json.RawMessage(`"object"`), mustMarshal(merged)
	return mustMarshal(loose)
}

// branchProperties gathers the properties of a schema's alternatives. One that
// they define in different ways may take any of them.
func branchProperties(root object) object {
	variants := map[string][]json.RawMessage{}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		var branches []struct {
			Properties object `json:"properties"`
		}
		_ = json.Unmarshal(root[keyword], &branches)
		for _, branch := range branches {
			for name, schema := range branch.Properties {
				if !slices.ContainsFunc(variants[name], func(s json.RawMessage) bool { return slices.Equal(s, schema) }) {
					variants[name] = append(variants[name], schema)
				}
			}
		}
	}
	properties := object{}
	for name, schemas := range variants {
		properties[name] = schemas[0]
		if len(schemas) > 1 {
			properties[name] = mustMarshal(object{"anyOf": mustMarshal(schemas)})
		}
	}
	return properties
}

// mustMarshal encodes parts that have just been decoded, which cannot fail.
func mustMarshal[T object | []json.RawMessage](parts T) json.RawMessage {
	encoded, _ := json.Marshal(parts)
	return encoded
}
