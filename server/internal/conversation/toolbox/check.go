package toolbox

import (
	"encoding/json"

	"github.com/google/jsonschema-go/jsonschema"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/policy"
)

// Check refuses arguments that do not fit the tool. An MCP server is left to judge what is in its own.
func (t Tool) Check(input string) error {
	var arguments map[string]any
	if err := ext.Unmarshal([]byte(input), &arguments); err != nil || arguments == nil {
		return ext.Errorf(ext.Invalid, "the arguments of %s must be one JSON object, with each name once", t.Name)
	}
	if t.Kind == policy.Query || t.Kind == policy.Call {
		return nil
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(t.Schema), &schema); err != nil {
		return err
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}
	if err := resolved.Validate(arguments); err != nil {
		return ext.Errorf(ext.Invalid, "the arguments do not fit %s: %v", t.Name, err)
	}
	return nil
}
