package windows

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/windows"

	"lanehand/agents"
	"lanehand/server/e2e/harness"
	"lanehand/server/proc"
)

const repeat = "console.log(JSON.stringify(process.argv.slice(2)))"

// install has npm install a program, as `lanehand setup` does for an agent, and returns the folder with its launchers.
func install(t *testing.T, prefix, name, source string) string {
	t.Helper()
	pack := scratch(t)
	write(t, filepath.Join(pack, "package.json"), fmt.Sprintf(`{"name": %q, "version": "1.0.0", "bin": "main.js"}`, name))
	write(t, filepath.Join(pack, "main.js"), "#!/usr/bin/env node\n"+source)
	harness.Must(t, proc.Run(t.Context(), proc.Cmd{Argv: []string{"npm", "install", "--offline", "--install-links", "--prefix", prefix, pack}}))
	// npm leaves the batch file by a jump that fails, after which Wine's cmd.exe drops the rest of the line.
	launcher := filepath.Join(prefix, "node_modules", ".bin", name+".cmd")
	text, err := os.ReadFile(launcher)
	harness.Must(t, err)
	write(t, launcher, strings.Replace(string(text), "endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & ", "", 1))
	return filepath.Dir(launcher)
}

// scratch is t.TempDir, which fails a test under Wine because os.RemoveAll does not work there.
func scratch(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "lanehand")
	harness.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func write(t *testing.T, path, text string) {
	t.Helper()
	harness.Must(t, os.WriteFile(path, []byte(text), 0o600))
}

func TestArgumentsStayText(t *testing.T) {
	bin := install(t, filepath.Join(scratch(t), "my tools (x86)"), "repeat", repeat)
	env := proc.Env(nil).With("Path="+bin+";"+os.Getenv("PATH"), "SECRET=expanded")
	dir := scratch(t)

	lists := [][]string{
		{"--acp", "", "two words", "café 日本", `C:\my folder\`, `a\\"b`},
		{"a&echo>made", `"&echo>made&"`, "a|b", "<in", "^", "(a)", "a,b;c=d"},
		{"!SECRET!", "a\tb"},
		{`--settings={"deny": ["Bash(git push * && echo \"done\" > made)"]}`},
	}
	random, pieces := rand.New(rand.NewPCG(1, 2)), strings.Split(`" \ ^ & | < > ( ) ! = a SECRET`, " ")
	pieces = append(pieces, " ")
	for range 5 {
		list := make([]string, 40)
		for i := range 6 * len(list) {
			list[i%len(list)] += pieces[random.IntN(len(pieces))]
		}
		lists = append(lists, list)
	}
	for _, want := range lists {
		out, err := proc.Output(t.Context(), proc.Cmd{Argv: append([]string{"repeat"}, want...), Dir: dir, Env: env})
		var got []string
		if err = errors.Join(err, json.Unmarshal(out, &got)); err != nil || !slices.Equal(got, want) {
			t.Errorf("passed %q\ngot    %q: %v", want, got, err)
		}
	}
	if made, _ := os.ReadDir(dir); len(made) > 0 {
		t.Errorf("an argument ran as a command, and made %v", made)
	}

	for _, arg := range []string{"one\ntwo", "%SECRET%"} {
		out, err := proc.Output(t.Context(), proc.Cmd{Argv: []string{"repeat", arg}, Env: env})
		if err == nil || !strings.Contains(err.Error(), filepath.Join(bin, "repeat.cmd")+" is a batch file") {
			t.Errorf("%q gave %s: %v", arg, out, err)
		}
	}
}

func TestATerminalSessionGetsItsRules(t *testing.T) {
	bin := install(t, scratch(t), "claude", repeat)
	profile, err := agents.Resolve("claude", nil)
	harness.Must(t, err)
	rules := agents.Rules{AllowCommands: []string{`date "+%Y %m" && echo *`}}
	launch := agents.Launch{Profile: profile, Env: proc.Env(nil).With("PATH=" + bin + ";" + os.Getenv("PATH"))}
	cmd, err := agents.TerminalCommand(launch, agents.Opening{Tools: []string{`C:\Program Files\lanehand.exe`, "mcp"}, Rules: rules})
	harness.Must(t, err)
	out, err := proc.Output(t.Context(), cmd)
	harness.Must(t, err)

	option := func(name string) gjson.Result {
		return gjson.Parse(strings.TrimPrefix(gjson.GetBytes(out, `#(%"`+name+`*")`).Str, name))
	}
	if option("--settings=").Get("permissions.allow.0").Str != "Bash("+rules.AllowCommands[0]+")" ||
		option("--mcp-config=").Get("mcpServers.lanehand.command").Str != `C:\Program Files\lanehand.exe` {
		t.Errorf("the agent got %s", out)
	}
}

func TestAProgramEndsWithItsLauncher(t *testing.T) {
	bin := install(t, scratch(t), "linger", "console.log(process.pid); setTimeout(() => {}, 600000)")
	for name, run := range map[string]func(context.Context, proc.Cmd) error{
		"Run": proc.Run,
		"Start": func(ctx context.Context, cmd proc.Cmd) error {
			process, err := proc.Start(cmd)
			if err != nil {
				return err
			}
			return process.Wait(ctx)
		},
	} {
		t.Run(name, func(t *testing.T) {
			out, stdout, err := os.Pipe()
			harness.Must(t, err)
			defer out.Close()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			ended := make(chan error, 1)
			go func() {
				defer stdout.Close()
				ended <- run(ctx, proc.Cmd{Argv: []string{filepath.Join(bin, "linger")}, Stdout: stdout})
			}()

			line, _ := bufio.NewReader(out).ReadString('\n')
			pid, err := strconv.Atoi(strings.TrimSpace(line))
			harness.Must(t, err)
			program, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
			harness.Must(t, err)
			cancel()
			if err := <-ended; !errors.Is(err, context.Canceled) {
				t.Errorf("ended with %v", err)
			}
			if state, err := windows.WaitForSingleObject(program, uint32(harness.Patience.Milliseconds())); state != windows.WAIT_OBJECT_0 {
				t.Errorf("the program outlived its launcher: %v", err)
			}
		})
	}
}

func TestAnAgentRunsThroughItsLauncher(t *testing.T) {
	dir := filepath.Join(scratch(t), "my café")
	env := proc.Env(nil).With("USERPROFILE=" + dir)
	script := filepath.Join(dir, "a script & more")
	profile, err := agents.Resolve("mine", []string{"my-agent", script})
	harness.Must(t, err)
	install(t, profile.InstallFolder(env), "my-agent",
		`require("child_process").spawnSync("scripted-agent", process.argv.slice(2), { stdio: "inherit" })`)
	write(t, script, "on\n  write made.txt Hello\n")

	agent, err := agents.Start(t.Context(), agents.Launch{Profile: profile, Dir: dir, Env: env})
	harness.Must(t, err)
	defer agent.Close()
	harness.Must(t, agent.NewSession(t.Context(), nil))
	agent.Attach(allowing{})
	_, err = agent.Prompt(t.Context(), agents.Prompt{Text: "Write."})
	harness.Must(t, err)
	if made, err := os.ReadFile(filepath.Join(dir, "made.txt")); strings.TrimSpace(string(made)) != "Hello" {
		t.Errorf("the agent wrote %q: %v", made, err)
	}
}

type allowing struct{}

func (allowing) Event(agents.Event) {}

func (allowing) Ask(context.Context, agents.Question) string { return "" }

func (allowing) Permit(context.Context, agents.Permission) agents.Decision { return agents.Allow }
