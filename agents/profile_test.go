package agents_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"lanehand/agents"
	"lanehand/server/proc"
)

// bare is an environment in which nothing of this machine's is found.
func bare(t *testing.T) (env proc.Env, home string) {
	home = filepath.Join(t.TempDir(), "a home")
	return proc.Env{"HOME=" + home, "PATH=" + filepath.Join(home, "path"), "NPM_CONFIG_PREFIX=" + home, "HOMEBREW_PREFIX=" + home}, home
}

func TestProfilesPinTheVersionsThatAreTested(t *testing.T) {
	tested := gjson.Get(readFile(t, "../.ci/tools/agents/package.json"), "dependencies").Map()
	for _, profile := range agents.Profiles() {
		if profile.Support == agents.Documented {
			contains(t, profile.Install, "Install")
			continue
		}
		at := strings.LastIndex(profile.Package, "@")
		equal(t, profile.ID, profile.Package[at+1:], tested[profile.Package[:at]].Str)
	}
}

func TestFind(t *testing.T) {
	env, home := bare(t)
	goose, _ := agents.Lookup("goose")
	_, err := goose.Find(env, "")
	failsWith(t, err, agents.ErrNotFound, "lanehand setup --agent goose --install")
	_, err = agents.Detect(env)
	failsWith(t, err, agents.ErrNotFound, "lanehand setup")

	// Each place wins over those before it.
	for _, folder := range []string{".nvm/versions/node/v22.1.0/bin", ".local/bin", ".local/share/lanehand/agents/goose/node_modules/.bin", "path"} {
		path := filepath.Join(home, folder, "goose")
		writeFile(t, path, "")
		argv, err := goose.Find(env, "")
		must(t, err)
		equal(t, "argv", argv, []string{path, "acp"})
	}
	detected, err := agents.Detect(env)
	must(t, err)
	equal(t, "detected", detected.ID, "goose")
}

func TestResolve(t *testing.T) {
	env, home := bare(t)
	_, err := agents.Resolve("clod", nil)
	failsWith(t, err, agents.ErrNotFound, "claude, codex", "[agents.clod]")

	own, err := agents.Resolve("goose", []string{"~/my goose", "--flag"})
	must(t, err)
	_, err = own.Find(env, "")
	failsWith(t, err, agents.ErrNotFound, "my goose is missing", "[agents.goose]")
	writeFile(t, filepath.Join(home, "my goose"), "")
	argv, err := own.Find(env, "")
	must(t, err)
	equal(t, "argv", argv, []string{filepath.Join(home, "my goose"), "--flag"})
}

func TestStateFoldersFollowTheEnvironment(t *testing.T) {
	env, home := bare(t)
	copilot, _ := agents.Lookup("copilot")
	equal(t, "folders", copilot.Needs(env.With("COPILOT_HOME=/moved")).State, []string{"/moved", filepath.Join(home, ".cache/copilot")})
}

func TestTerminalCommandsKeepTextAsText(t *testing.T) {
	env, home := bare(t)
	const odd = "a \"quoted\" $word\nand a line"
	opening := agents.Opening{
		Mark: "the-mark", Instructions: "Be good.", InstructionsFile: "/x y/our.instructions.md", Tools: []string{odd, "mcp"}, Variables: []string{"A"},
		Rules: agents.Rules{AllowCommands: []string{odd}, DenyFiles: []string{odd}},
	}
	for _, profile := range agents.Profiles() {
		launch := agents.Launch{Profile: profile, Env: env}
		if profile.Terminal.Commands == nil {
			_, err := agents.TerminalCommand(launch, opening)
			failsWith(t, err, agents.ErrUnsupported, "lanehand run")
			continue
		}
		writeFile(t, filepath.Join(home, "path", profile.Terminal.Commands[0][0]), "")
		cmd, err := agents.TerminalCommand(launch, opening)
		must(t, err)
		for _, part := range append(cmd.Argv[1:], cmd.Env...) {
			if _, value, _ := strings.Cut(part, "="); strings.HasPrefix(part, "and a line") || strings.HasPrefix(value, "{") && !json.Valid([]byte(value)) {
				t.Errorf("%s gets %s", profile.ID, part)
			}
		}
	}
}

func TestFindConversation(t *testing.T) {
	env, home := bare(t)
	codex, _ := agents.Lookup("codex")
	began := time.Now().Add(-time.Hour)
	record := func(digit, text string, age time.Duration) string {
		id := strings.Repeat(digit, 36)
		path := filepath.Join(home, ".codex/sessions/2027/01/01/rollout-10-00-"+id+".jsonl")
		writeFile(t, path, text)
		must(t, os.Chtimes(path, time.Time{}, began.Add(age)))
		return id
	}
	record("1", "another session", 3*time.Minute)
	equal(t, "none yet", codex.FindConversation(env, "the-mark", began), "")
	newest := record("2", "with the-mark", 2*time.Minute)
	record("3", "with the-mark", time.Minute)
	equal(t, "found", codex.FindConversation(env, "the-mark", began), newest)
}
