package settings

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"lanehand/server/generated"
)

// reference gathers the page of all settings, and their JSON Schema.
type reference struct {
	t         *testing.T
	described map[string]string
	rows      []string
}

type schema = map[string]any

func TestTheReferenceIsCurrent(t *testing.T) {
	r := reference{t: t, described: map[string]string{}}
	for line := range strings.Lines(generated.Read(t, "described.txt")) {
		if key, text, found := strings.Cut(strings.TrimSpace(line), ": "); found {
			r.described[key] = text
		}
	}
	top := r.describe(reflect.ValueOf(defaults()), "", reflect.StructField{}, false)
	top["$schema"], top["title"] = "http://json-schema.org/draft-07/schema#", "Lanehand's config.toml"
	encoded, err := json.MarshalIndent(top, "", " ")
	if err != nil || len(r.described) > 0 {
		t.Fatal(err, "these are described, and are no settings: ", r.described)
	}
	generated.Check(t, "../../../../docs/reference/config.schema.json", string(encoded)+"\n")
	generated.Check(t, "../../../../docs/reference/settings.md", `# All settings

This page is generated. [Settings](../settings.md) says where the files are. A setting that is marked under Trust is ignored in a project's
file until you run `+"`lanehand trust`"+`.

| Key | Type | Default | Trust | Means |
|---|---|---|---|---|
`+strings.Join(r.rows, ""))
}

// describe returns the schema of a value, and adds a row for each setting in it.
func (r *reference) describe(value reflect.Value, key string, field reflect.StructField, trust bool) schema {
	trust = trust || field.Tag.Get("trust") != ""
	switch kind := value.Type(); {
	case kind.Kind() == reflect.Pointer:
		return r.describe(reflect.Zero(kind.Elem()), key, field, trust)
	case kind.Kind() == reflect.Struct:
		properties := schema{}
		for member, inner := range value.Fields() {
			name := member.Tag.Get("toml")
			properties[name] = r.describe(inner, strings.TrimPrefix(key+"."+name, "."), member, trust)
		}
		return schema{"type": "object", "properties": properties, "additionalProperties": false}
	case kind.Kind() == reflect.Map && kind.Elem().Kind() == reflect.Struct:
		return schema{"type": "object", "additionalProperties": r.describe(reflect.Zero(kind.Elem()), key+".NAME", field, trust)}
	case kind.Kind() == reflect.Slice && kind.Elem().Kind() == reflect.Struct:
		return schema{"type": "array", "items": r.describe(reflect.Zero(kind.Elem()), key+"[]", field, trust)}
	default:
		return r.describeOne(value, key, choices(field), trust)
	}
}

func (r *reference) describeOne(value reflect.Value, key string, choices []string, trust bool) schema {
	text := r.described[key]
	if text == "" {
		r.t.Errorf("described.txt has no line for %s", key)
	}
	delete(r.described, key)
	one, usual := schemaOf(value.Type(), choices), ""
	one["description"] = text
	if !value.IsZero() || value.Kind() == reflect.Bool {
		one["default"], usual = value.Interface(), fmt.Sprintf("`%#v`", value.Interface())
	}
	if len(choices) > 0 {
		text += " It takes `" + strings.Join(choices, "`, `") + "`."
	}
	kind := strings.NewReplacer("array", "list", "object", "table").Replace(one["type"].(string))
	r.rows = append(r.rows, fmt.Sprintf("| `%s` | %s | %s | %s | %s |\n", key, kind, usual, map[bool]string{true: "yes"}[trust], text))
	return one
}

func schemaOf(kind reflect.Type, choices []string) schema {
	switch kind.Kind() {
	case reflect.Slice:
		return schema{"type": "array", "items": schemaOf(kind.Elem(), choices)}
	case reflect.Map:
		return schema{"type": "object", "additionalProperties": schemaOf(kind.Elem(), nil)}
	case reflect.Interface:
		return schema{}
	}
	one := schema{"type": map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Float64: "number"}[kind.Kind()]}
	if len(choices) > 0 {
		one["enum"] = choices
	}
	return one
}
