package main

import (
	"encoding/json"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
)

// jsonSchema describes each message as {method, params, result}, with the types under $defs.
func (a *api) jsonSchema() (string, error) {
	root := &jsonschema.Schema{
		Schema: "https://json-schema.org/draft/2020-12/schema",
		Title:  "Lanehand's methods and events",
		Defs:   map[string]*jsonschema.Schema{},
	}
	for _, spec := range append(a.methods[:len(a.methods):len(a.methods)], a.events...) {
		properties := map[string]*jsonschema.Schema{"method": {Const: new(any(spec.Name))}, "params": a.schemaOf(spec.Params)}
		if spec.Result != nil {
			properties["result"] = a.schemaOf(spec.Result)
		}
		root.OneOf = append(root.OneOf, &jsonschema.Schema{
			Description: a.docs[spec.Name], Type: "object", Properties: properties, Required: []string{"method"},
		})
	}
	for _, t := range a.types {
		def := &jsonschema.Schema{Description: a.docs[t.Name()], Type: primitive(t)}
		for _, literal := range a.literals(t) {
			def.Enum = append(def.Enum, json.RawMessage(literal))
		}
		for _, f := range a.fields(t) {
			if def.Properties == nil {
				def.Properties = map[string]*jsonschema.Schema{}
			}
			def.Properties[f.name] = a.schemaOf(f.typ)
			def.Properties[f.name].Description = f.doc
			if !f.optional {
				def.Required = append(def.Required, f.name)
			}
		}
		root.Defs[t.Name()] = def
	}
	text, err := json.MarshalIndent(root, "", " ")
	return string(text) + "\n", err
}

func (a *api) schemaOf(t reflect.Type) *jsonschema.Schema {
	switch kind := t.Kind(); {
	case a.named(t):
		return &jsonschema.Schema{Ref: "#/$defs/" + t.Name()}
	case kind == reflect.Pointer:
		return a.schemaOf(t.Elem())
	case primitive(t) == "array":
		return &jsonschema.Schema{Type: "array", Items: a.schemaOf(t.Elem())}
	case kind == reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: a.schemaOf(t.Elem())}
	default:
		return &jsonschema.Schema{Type: primitive(t)}
	}
}

// primitive is the JSON type that t is encoded as. Bytes are base64 text.
func primitive(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.String || kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return "string"
	case kind == reflect.Slice:
		return "array"
	case kind == reflect.Struct || kind == reflect.Map:
		return "object"
	case kind == reflect.Bool:
		return "boolean"
	case kind == reflect.Float64:
		return "number"
	case kind == reflect.Interface:
		return ""
	default:
		return "integer"
	}
}
