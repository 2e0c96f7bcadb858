package toolbox

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lanehand/server/internal/storage/settings"
)

var search = settings.Plugin{
	Command: []string{"find", "--max={limit}", "{order}", "{print $1}", "--", "{text}", "in/{folders}"},
	Arguments: map[string]settings.Argument{
		"text": {}, "limit": {Type: "integer", Optional: true}, "folders": {Type: "list", Optional: true},
		"order": {Choices: []string{"-a", "-z"}, Optional: true},
	},
}

func TestArgumentsBecomeWords(t *testing.T) {
	for input, want := range map[string]string{
		`{"text": "-x"}`: "find|{print $1}|--|-x",
		`{"text": "", "limit": 3, "order": "-z", "folders": ["a", "b c"]}`: "find|--max=3|-z|{print $1}|--||in/a|in/b c",
	} {
		if argv, err := argvOf(search, input); err != nil || strings.Join(argv, "|") != want {
			t.Errorf("%s: got %q, %v", input, argv, err)
		}
	}
}

func TestAnyTextStaysOneWord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"{limit}", "{text}", "a b; c"})).Draw(t, "text")
		input, _ := json.Marshal(map[string]string{"text": text})
		if argv, err := argvOf(search, string(input)); err != nil || !slices.Equal(argv, []string{"find", "{print $1}", "--", text}) {
			t.Fatalf("got %q, %v", argv, err)
		}
	})
}

func TestArgumentsThatDoNotFitAreRefused(t *testing.T) {
	tool := pluginTool(search)
	for _, input := range []string{`[]`, `null`, `{}`, `{"text": 1}`, `{"text": "a", "order": "-x"}`, `{"text": "a", "limit": "x", "limit": 1}`} {
		if tool.Check(input) == nil {
			t.Errorf("%s passed", input)
		}
	}
}

func pluginTool(plugin settings.Plugin) (tool Tool) {
	tool.Schema = schemaOf(plugin)
	return tool
}

func TestLongNamesStayApart(t *testing.T) {
	a, b := proxiedName("s", strings.Repeat("x.", 40)+"a"), proxiedName("s", strings.Repeat("x.", 40)+"b")
	if a == b || len(a) > maxName || strings.Contains(a, ".") {
		t.Errorf("got %s and %s", a, b)
	}
}
