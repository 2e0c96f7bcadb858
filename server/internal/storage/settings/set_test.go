package settings

import (
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	ext "lanehand/protocol-ext"
	"lanehand/server/atomicfile"
)

func projectWith(t *testing.T, text string) Scope {
	root := t.TempDir()
	scope := Scope{Dir: root, Root: root, Repository: root, Env: []string{"HOME=" + t.TempDir()}}
	rewrite(t, scope, text)
	return scope
}

func rewrite(t *testing.T, scope Scope, text string) {
	if err := atomicfile.Write(scope.ProjectFile(), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func inForce(t *testing.T, scope Scope) Loaded {
	t.Helper()
	loaded, err := Load(scope)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestSetKeepsTheRestOfTheFile(t *testing.T) {
	for _, c := range []struct {
		before, key string
		value       []string
		after       string
	}{
		{"", "permissions.vcs", []string{"true"}, "[permissions]\nvcs = true\n"},
		{"# mine\nagent = 'a'", "permissions.edit", []string{"é b/**"}, "# mine\nagent = 'a'\n\n[permissions]\nedit = [\"é b/**\"]\n"},
		{"[sandbox]\n", "agent", []string{"codex"}, "agent = \"codex\"\n[sandbox]\n"},
		{"\ufeff[permissions] # p\r\nvcs  = false # why\r\n", "permissions.vcs", []string{"true"}, "\ufeff[permissions] # p\r\nvcs  = true # why\r\n"},
		{"[permissions]\r\nvcs = true # why\r\n\r\n# s\r\n[sandbox]\r\n", "permissions.deny", []string{}, "[permissions]\r\nvcs = true # why\r\ndeny = []\r\n\r\n# s\r\n[sandbox]\r\n"},
		{"permissions.vcs = true\n[sandbox]\n", "permissions.edit", []string{"a"}, "permissions.vcs = true\npermissions.edit = [\"a\"]\n[sandbox]\n"},
		{"permissions = { vcs = true } # c\n", "permissions.vcs", []string{"false"}, "permissions = { vcs = false } # c\n"},
		{"[permissions]\n# a\nedit = [\n 'a',\n]\nvcs = true\n", "permissions.edit", nil, "[permissions]\n# a\nvcs = true\n"},
		{
			"[permissions]\nedit = [ # all\n  # first\n  'a#', # A\n  # second\n  'b',\n  # last\n]\n", "permissions.edit", []string{"a#", "c"},
			"[permissions]\nedit = [ # all\n  # first\n  \"a#\", # A\n  \"c\",\n  # second\n  # last\n]\n",
		},
	} {
		scope := projectWith(t, c.before)
		err := Set(scope, ext.SettingChange{Scope: ext.ScopeProject, Key: c.key, Value: c.value})
		if got, _ := os.ReadFile(scope.ProjectFile()); err != nil || string(got) != c.after {
			t.Errorf("%q: got %q, %v", c.before, got, err)
		}
	}
}

func TestSetRefusesWhatWouldBreakTheFile(t *testing.T) {
	const before = "sandbox = { enabled = true }\n"
	scope := projectWith(t, before)
	for key, value := range map[string]string{
		"permissions.vcs": "maybe", "permissions.commands": "a && b", "permissions.edit": "[a", "commit.mode": "never", "mcp": "x", "nothing": "x", "sandbox.writable": "x",
	} {
		err := Set(scope, ext.SettingChange{Scope: ext.ScopeProject, Key: key, Value: []string{value}})
		if got, _ := os.ReadFile(scope.ProjectFile()); err == nil || !strings.Contains(err.Error(), key) || string(got) != before {
			t.Errorf("%s: got %q, %v", key, got, err)
		}
	}
}

func TestSetNamesTheKeyThatWasMeant(t *testing.T) {
	err := Set(projectWith(t, ""), ext.SettingChange{Scope: ext.ScopeProject, Key: "testing.budgt", Value: []string{"5m"}})
	if err == nil || !strings.Contains(err.Error(), `did you mean "testing.budget"?`) {
		t.Errorf("got %v", err)
	}
}

func TestAnyTextSurvivesBeingSet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "[sandbox]\nwritable = [\n  'x', # kept\n]\n"
		for _, list := range rapid.SliceOfN(rapid.SliceOf(rapid.StringN(1, 8, -1)), 1, 3).Draw(t, "lists") {
			text, _ = withKey(text, "sandbox.writable", list)
			if f, err := parse("file", []byte(text)); err != nil || !slices.Equal(f.settings.Sandbox.Writable, list) {
				t.Fatalf("%q: %v", text, err)
			}
		}
	})
}

func TestSetKeepsTrustButDoesNotGiveIt(t *testing.T) {
	change := ext.SettingChange{Scope: ext.ScopeProject, Key: "permissions.vcs", Value: []string{"true"}}
	for text, want := range map[string]bool{"": true, "[mcp.theirs]\ncommand = ['x']\n": false} {
		scope := projectWith(t, text)
		if err := Set(scope, change); err != nil {
			t.Fatal(err)
		}
		form, err := Form(scope, ext.ScopeProject)
		if got := inForce(t, scope).Permissions.VCS; got != want || err != nil || (len(form.Notices) == 0) != want {
			t.Errorf("%q: in force %v, notices %v, %v", text, got, form.Notices, err)
		}
	}
}

func TestPageShowsOnlyRealSettings(t *testing.T) {
	for _, section := range page {
		for _, field := range section.Fields {
			if _, _, ok := lookUp(Settings{}, field.Key); !ok {
				t.Errorf("%s is no setting", field.Key)
			}
		}
	}
}

func TestLiftingADenyRuleNeedsTrust(t *testing.T) {
	scope := projectWith(t, "[permissions]\ndeny = ['make deploy']\n")
	inForce(t, scope)
	inner := scope
	inner.Dir += "/sub"
	if err := atomicfile.Write(inner.Dir+"/"+projectFile, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	rewrite(t, scope, "")
	loaded := inForce(t, scope)
	if want := []string{"make deploy"}; loaded.Trust.Trusted || !slices.Equal(loaded.Permissions.Deny, want) || !slices.Equal(inForce(t, inner).Permissions.Deny, want) {
		t.Fatalf("the rule was lifted: %+v", loaded)
	}
	if err := Grant(scope, loaded.Trust.Digest); err != nil {
		t.Fatal(err)
	}
	if loaded = inForce(t, scope); !loaded.Trust.Trusted || len(loaded.Permissions.Deny) > 0 {
		t.Fatalf("the rule stayed: %+v", loaded)
	}
}

func TestToolsAreChecked(t *testing.T) {
	for text, want := range map[string]string{
		"[mcp.a]":                        "either a command or a url",
		"[mcp.a]\nurl = 'ftp://x'":       "file:2: mcp.a.url",
		"[mcp.'a b']\nurl = 'http://x'":  "must start with a letter",
		"[plugins.a]\ndescription = 'd'": "command is missing",
		"[plugins.a]\ndescription = 'd'\ncommand = ['{x}']\narguments.x = {}": "not as the program",
	} {
		if _, err := parse("file", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
