package settings

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/bmatcuk/doublestar/v4"

	"lanehand/server/internal/rules/policy"

	"lanehand/coverage/all"
)

// checks are the values of the check tag. Each returns what is wrong with a value, or "".
var checks = map[string]func(value any) string{
	"argv": func(value any) string {
		if argv, ok := value.([]any); ok && (len(argv) == 0 || argv[0] == "") {
			return `must name a program, as in ["program", "--flag"]`
		}
		return ""
	},
	"glob": func(value any) string {
		if pattern, ok := value.(string); ok && !doublestar.ValidatePattern(pattern) {
			return "has the malformed pattern " + strconv.Quote(pattern)
		}
		return ""
	},
	"source": func(value any) string {
		if source, ok := value.(string); ok && source != "keychain" && !strings.HasPrefix(source, "$") {
			return `must be "keychain" or "$VARIABLE", never the key itself; ` + "`lanehand setup` stores one safely"
		}
		return ""
	},
	"variable": func(value any) string {
		if name, ok := value.(string); ok && !strings.HasPrefix(name, "$") {
			return `must be "$VARIABLE", never the secret itself`
		}
		return ""
	},
	"loopback": func(value any) string {
		if address, err := url.Parse(fmt.Sprint(value)); err != nil || address.Scheme != "http" || address.Port() == "" || !policy.IsLocal(address.Host) {
			return `must be an address on this machine, as in "http://localhost:8765/callback"`
		}
		return ""
	},
	"web": func(value any) string {
		if address, err := url.Parse(fmt.Sprint(value)); err != nil || !strings.HasPrefix(address.Scheme, "http") || address.Host == "" || address.User != nil {
			return `must be a web address with no password in it, as in "https://git.example.com"`
		}
		return ""
	},
	"command": checkRule(policy.CheckCommand),
	"host":    checkRule(policy.CheckHost),
	"ban":     checkRule(policy.CheckBan),
	"count": func(value any) string {
		if n, _ := value.(int64); n < 0 {
			return "must not be negative"
		}
		return ""
	},
	"positive": func(value any) string {
		if n, _ := value.(int64); n < 1 {
			return "must be at least 1"
		}
		return ""
	},
	"duration": func(value any) string {
		if d, err := time.ParseDuration(fmt.Sprint(value)); err != nil || d <= 0 {
			return `must be a length of time, as in "20m"`
		}
		return ""
	},
	"required": func(value any) string {
		if value == "" {
			return "must not be empty"
		}
		return ""
	},
}

// check compares a decoded value with the field that it is for.
func (f *file) check(key string, value any, field reflect.StructField) error {
	if field.Type.Kind() == reflect.Interface {
		return nil
	}
	if field.Type.Kind() == reflect.Pointer {
		field.Type = field.Type.Elem()
	}
	if want, got := describe(field.Type), describe(reflect.TypeOf(value)); want != got && (want != "a number" || got != "a whole number") {
		return f.errorAt(key, "%s must be %s, not %s", key, want, got)
	}
	if rule := checks[field.Tag.Get("check")]; rule != nil && rule(value) != "" {
		return f.errorAt(key, "%s %s", key, rule(value))
	}
	switch value := value.(type) {
	case string:
		if allowed := choices(field); len(allowed) > 0 && !slices.Contains(allowed, value) {
			return f.errorAt(key, "%s cannot be %q; did you mean %q? It is one of: %s", key, value, nearest(value, allowed), strings.Join(allowed, ", "))
		}
	case []any:
		for i, item := range value {
			if err := f.check(join(key, strconv.Itoa(i)), item, reflect.StructField{Type: field.Type.Elem(), Tag: field.Tag}); err != nil {
				return err
			}
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if allowed := choices(field); len(allowed) > 0 && !slices.Contains(allowed, name) {
				return f.errorAt(join(key, name), "unknown key %q; did you mean %q?", join(key, name), join(key, nearest(name, allowed)))
			}
		}
		return f.checkTable(key, value, field.Type)
	}
	return nil
}

// choices returns the values that a field allows, or for a table its keys. None means any.
func choices(field reflect.StructField) []string {
	if field.Tag.Get("names") == "frameworks" {
		return all.Frameworks()
	}
	return strings.Fields(field.Tag.Get("oneof"))
}

func (f *file) checkTable(key string, table map[string]any, t reflect.Type) error {
	fields := map[string]reflect.StructField{}
	if t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			fields[field.Tag.Get("toml")] = field
		}
	}
	byLine := func(a, b string) int {
		return cmp.Or(cmp.Compare(f.lines[join(key, a)], f.lines[join(key, b)]), cmp.Compare(a, b))
	}
	for _, name := range slices.SortedFunc(maps.Keys(table), byLine) {
		field, known := fields[name]
		if t.Kind() == reflect.Map {
			field.Type = t.Elem()
		} else if !known {
			return f.errorAt(join(key, name), "unknown key %q; did you mean %q?", join(key, name), suggest(key, name, fields))
		}
		if err := f.check(join(key, name), table[name], field); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if fields[name].Tag.Get("check") == "required" && table[name] == nil {
			return f.errorAt(key, "%s is missing", join(key, name))
		}
	}
	return nil
}

// suggest prefers a key of that very name in another table: a line added at the end of a file lands in the last table.
func suggest(table, name string, siblings map[string]reflect.StructField) string {
	for top := range reflect.TypeFor[Settings]().Fields() {
		section := top.Tag.Get("toml")
		if section == name {
			return name
		}
		if top.Type.Kind() != reflect.Struct {
			continue
		}
		for field := range top.Type.Fields() {
			if field.Tag.Get("toml") == name {
				return join(section, name)
			}
		}
	}
	return join(table, nearest(name, slices.Sorted(maps.Keys(siblings))))
}

func nearest(word string, candidates []string) string {
	word = strings.ToLower(word[:min(len(word), 64)])
	return slices.MinFunc(candidates, func(a, b string) int {
		return levenshtein.ComputeDistance(word, a) - levenshtein.ComputeDistance(word, b)
	})
}

func describe(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.String:
		return "text in quotes"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Slice:
		return "a list in brackets"
	case kind == reflect.Float64:
		return "a number"
	case kind == reflect.Int || kind == reflect.Int64:
		return "a whole number"
	case kind == reflect.Map || t.PkgPath() == reflect.TypeFor[Settings]().PkgPath():
		return "a table"
	default:
		return "a date or time"
	}
}
