package settings

import (
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
)

// Setting a key gives it that value, and changes no other.
func FuzzEditing(f *testing.F) {
	f.Add("# mine\nagent = 'a' # why\n[permissions]\ndeny = [\n  'x', # one\n  # two\n  \"y\",\n]\n", "y", uint8(0))
	f.Add("commit.mode = 'confirm'\r\n[[actions]]\r\ntitle = 't'\r\nprompt = \"\"\"\r\n[commit]\"\"\"", "\x7f\"", uint8(1))
	f.Add("permissions = { deny = [] }\n[agents.'a.b']\ncommand = ['c']", "", uint8(6))
	f.Fuzz(func(t *testing.T, text, word string, choice uint8) {
		_, err := parse("config.toml", []byte(text))
		if err != nil && !regexp.MustCompile(`^config.toml:[1-9]\d*: `).MatchString(err.Error()) {
			t.Fatalf("the refusal names no line: %v", err)
		}
		if err != nil || !utf8.ValidString(word) {
			return
		}
		key := []string{"permissions.deny", "commit.mode", "agent"}[choice%3]
		var value, stored any = word, word
		if choice%3 == 0 {
			value, stored = []string{word, "x"}, []any{word, "x"}
		}
		if choice&4 != 0 {
			value, stored = nil, nil
		}
		edited, err := withKey(text, key, value)
		if err != nil {
			if !strings.Contains(text, "{") {
				t.Fatal(err)
			}
			return
		}
		want := flat(t, text)
		if want[key] = stored; stored == nil {
			delete(want, key)
		}
		if got := flat(t, edited); !reflect.DeepEqual(got, want) {
			t.Fatalf("%q gives %v, not %v", edited, got, want)
		}
	})
}

// flat returns a file's values by their dotted keys.
func flat(t *testing.T, text string) map[string]any {
	var table map[string]any
	if err := toml.Unmarshal([]byte(text), &table); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	values := map[string]any{}
	var walk func(above string, table map[string]any)
	walk = func(above string, table map[string]any) {
		for key, value := range table {
			if below, ok := value.(map[string]any); ok {
				walk(join(above, key), below)
			} else {
				values[join(above, key)] = value
			}
		}
	}
	walk("", table)
	return values
}
