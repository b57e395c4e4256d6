// Package schema checks JSON text against a JSON Schema.
package schema

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema is a compiled schema. It is safe for concurrent use.
type Schema struct{ resolved *jsonschema.Resolved }

// Compile reads a schema of draft 7 or 2020-12. It fetches no remote $ref.
func Compile(text []byte) (*Schema, error) {
	var parsed jsonschema.Schema
	if err := json.Unmarshal(text, &parsed); err != nil {
		return nil, fmt.Errorf("not a JSON Schema: %w", err)
	}
	// The library knows one spelling of each draft's address, and refuses other drafts outright.
	if strings.Contains(parsed.Schema, "/draft-0") {
		parsed.Schema = "http://json-schema.org/draft-07/schema#"
	} else {
		parsed.Schema = ""
	}
	resolved, err := parsed.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("not a usable JSON Schema: %w", err)
	}
	return &Schema{resolved}, nil
}

// Check says why text is not a JSON value that fits the schema.
func (s *Schema) Check(text []byte) error {
	var value any
	if err := json.Unmarshal(text, &value); err != nil {
		return fmt.Errorf("not valid JSON: %w", err)
	}
	return s.resolved.Validate(value)
}
