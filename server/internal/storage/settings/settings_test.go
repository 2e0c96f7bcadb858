package settings

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"lanehand/server/proc"
)

func scopeWith(t *testing.T, user, project string) Scope {
	t.Helper()
	root := t.TempDir()
	scope := Scope{Dir: root, Root: root, Repository: root, Env: proc.Env{"HOME=" + t.TempDir()}}
	writeSettings(t, scope.UserFile(), user)
	writeSettings(t, scope.ProjectFile(), project)
	return scope
}

func writeSettings(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func mustLoad(t *testing.T, scope Scope) Loaded {
	t.Helper()
	loaded, err := Load(scope)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestErrorsNameFileLineAndFix(t *testing.T) {
	for text, want := range map[string]string{
		"\nagnet = 'x'":                                                `:2: unknown key "agnet"; did you mean "agent"?`,
		"Agent = 'x'":                                                  `:1: unknown key "Agent"; did you mean "agent"?`,
		"[permissiosn]\nvcs = true":                                    `:1: unknown key "permissiosn"; did you mean "permissions"?`,
		"[commit]\nmode = 'confirm'\nagent = 'x'":                      `:3: unknown key "commit.agent"; did you mean "agent"?`,
		"regimen = 'none'":                                             `:1: unknown key "regimen"; did you mean "testing.regimen"?`,
		"[agents.a]\n\ncomand = ['x']":                                 `:3: unknown key "agents.a.comand"; did you mean "agents.a.command"?`,
		"\ncommit = { mode = 'confrim' }":                              `:2: commit.mode cannot be "confrim"; did you mean "confirm"?`,
		"[permissions]\nvcs = 'yes'":                                   `:2: permissions.vcs must be true or false, not text in quotes`,
		"[agents.a]\ncommand = 'a --acp'":                              `:2: agents.a.command must be a list in brackets`,
		"[agents.a]\ncommand = []":                                     `:2: agents.a.command must name a program`,
		"[permissions]\nedit = ['src/[']":                              `:2: permissions.edit.0 has the malformed pattern`,
		"[[actions]]\ntitle='a'\nprompt='b'\n\n[[actions]]\ntitle='c'": `:5: actions.1.prompt is missing`,
		"agent = 'a'\nagent = 'b'":                                     `:2: `,
		"\n\nagent = claude":                                           `:3: `,
		"# " + strings.Repeat("x", maxFileBytes):                       `at most 1 MiB`,
	} {
		scope := scopeWith(t, text, "")
		if _, err := Load(scope); err == nil || !strings.Contains(err.Error(), scope.UserFile()) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const text = "# Réglages\nagent = \"é\"\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), strings.TrimSpace(text), utf16} {
		if got := mustLoad(t, scopeWith(t, saved, "")).Agent; got != "é" {
			t.Errorf("%q gives the agent %q", saved, got)
		}
	}
}

func TestProjectAddsToUserOnceTrusted(t *testing.T) {
	scope := scopeWith(t,
		"agents.a.command = ['a']\n[permissions]\ncommands = ['u']\ndeny = ['du']\nvcs = true",
		"agents.b.command = ['b']\npermissions = { commands = ['p'], deny = ['dp'], vcs = false }\ncommit.mode = 'after-task'")
	before := mustLoad(t, scope)
	if p := before.Permissions; len(before.Agents) != 1 || !slices.Equal(p.Commands, []string{"u"}) || !slices.Equal(p.Deny, []string{"du", "dp"}) || before.Commit.Mode != "on-request" {
		t.Errorf("before trust: %+v", before)
	}
	if err := Grant(scope, "what was shown earlier"); err == nil {
		t.Error("settings that the user has not seen were trusted")
	}
	if err := Grant(scope, before.Trust.Digest); err != nil {
		t.Fatal(err)
	}
	after := mustLoad(t, scope)
	if p := after.Permissions; len(after.Agents) != 2 || !slices.Equal(p.Commands, []string{"u", "p"}) || p.VCS || after.Commit.Mode != "after-task" {
		t.Errorf("after trust: %+v", after)
	}
}

func TestNearestProjectFileHasItsOwnTrust(t *testing.T) {
	scope := scopeWith(t, "", "agent = 'same'")
	if err := Grant(scope, mustLoad(t, scope).Trust.Digest); err != nil {
		t.Fatal(err)
	}
	part := filepath.Join(scope.Root, "part")
	writeSettings(t, filepath.Join(part, projectFile), "agent = 'same'")
	scope.Dir = filepath.Join(part, "deep")
	if loaded := mustLoad(t, scope); loaded.ProjectDir != part || loaded.Trust.Trusted {
		t.Errorf("got %+v", loaded)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("agent = 'a'\n[agents.'b.c']\ncommand = ['x']\n[[actions]]\ntitle = 't'\nprompt = \"\"\"\np\"\"\"\n")
	f.Add("permissions = { edit = [1979-05-27], a.b = { c = 1.5 } }")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parse("config.toml", []byte(text)); err != nil && !strings.HasPrefix(err.Error(), "config.toml:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
