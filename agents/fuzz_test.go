package agents

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"

	"github.com/tidwall/gjson"
)

// Under any profile, any update gives well-formed events, and a tool call that is sent twice is the same call.
func FuzzUpdates(f *testing.F) {
	for _, seed := range []string{
		`{"sessionUpdate":"tool_call","toolCallId":"1","kind":"execute","title":"ls","rawInput":{"command":["sh","-c","ls"]},"locations":[{"path":"a","line":2}]}`,
		`{"sessionUpdate":"tool_call_update","toolCallId":"1","status":"completed","content":[{"type":"diff","path":"../b","newText":"x"},{"content":{"type":"text","text":"t"}}]}`,
		`{"sessionUpdate":"tool_call","name":"TodoWrite","rawInput":{"todos":[{"content":"a","status":"pending"}]}}`,
		`{"sessionUpdate":"plan","entries":[{"content":"a","status":"completed"},7]}`,
		`{"sessionUpdate":"usage_update","used":1,"size":-2,"cost":{"amount":0.5,"currency":"USD"}}`,
		`{"sessionUpdate":"config_option_update","configOptions":[{"id":"m","category":"model","options":[{"value":"a"},{"options":[{}]}]}]}`,
		`{"sessionUpdate":"agent_message_chunk","content":{"type":"resource","resource":{"uri":"u"}}}`,
	} {
		f.Add(seed)
	}
	dir, profiles, names := f.TempDir(), Profiles(), map[string]*regexp.Regexp{}
	for _, profile := range profiles {
		names[profile.ID] = profile.Tools.mcpPattern([]MCPServer{{Name: "lanehand"}})
	}
	f.Fuzz(func(t *testing.T, update string) {
		if !json.Valid([]byte(update)) {
			return
		}
		params := gjson.Parse(`{"update":` + update + `}`)
		for _, profile := range profiles {
			a := &Agent{profile: profile, launch: Launch{Dir: dir}, session: session{calls: map[string]*call{}, mcpName: names[profile.ID]}}
			first, second := a.update(params), a.update(params)
			for i, event := range first {
				if _, err := json.Marshal(event); err != nil {
					t.Fatalf("%s: %+v cannot be stored: %v", profile.ID, event, err)
				}
				made, ok := event.(ToolCall)
				if ok && !params.Get("update._meta").Exists() && !reflect.DeepEqual(made, second[i]) {
					t.Fatalf("%s: %+v, and then %+v", profile.ID, made, second[i])
				}
			}
			for _, path := range a.permissionFor(params.Get("update")).Paths {
				if !filepath.IsAbs(path) {
					t.Fatalf("%s: the rules would get the relative path %q", profile.ID, path)
				}
			}
		}
	})
}
