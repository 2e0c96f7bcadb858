//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"lanehand/server/e2e/harness"
	"lanehand/server/proc"
)

var debuggees = map[string]string{
	"go.mod": "module example.com/shop\n\ngo 1.22\n",
	"main.go": `package main

import (
	"fmt"
	"os"
	"strings"
	"time"
)

func total(prices []int) int {
	sum := 0
	for i, price := range prices {
		sum += price * i
	}

	return sum
}

func main() {
	long := strings.Repeat("x", 400)
	fmt.Println("pid", os.Getpid(), os.Getenv("SHOP"), len(long))
	fmt.Println(total([]int{5, 7, 9}))
	for len(os.Args) > 1 {
		time.Sleep(time.Millisecond)
	}
	careful()
	panic("at the end")
}

func careful() {
	defer func() { _ = recover() }()
	panic("caught")
}
`,
	"main_test.go":   "package main\n\nimport \"testing\"\n\nfunc TestTotal(t *testing.T) {\n\tgot, row := total([]int{5, 7}), struct{ theGreatestPriceOfAll, theSmallestPriceOfAll, want int }{7, 5, 12}\n\tif got != row.want {\n\t\tt.Error(\"wrong\")\n\t}\n}\n",
	"broken/main.go": "package main\n\nfunc main() { nothing() }\n",
	"shop.py": `import os, sys, time

def total(prices):
    amount = 0
    for i, price in enumerate(prices):
        amount += price * i

    return amount

if __name__ == "__main__":
    long = "x" * 400
    print("pid", os.getpid(), os.environ.get("SHOP"), len(long))
    print(total([5, 7, 9]))
    while len(sys.argv) > 1:
        time.sleep(0.001)
    try:
        raise ValueError("caught")
    except ValueError:
        pass
    raise KeyError("at the end")
`,
	"asks.py":      "print(input())\n",
	"test_shop.py": "import shop\n\ndef test_total():\n    got = shop.total([5, 7])\n    assert got == 12\n",
	"pytest.ini":   "",
}

func debugProject(t *testing.T, script string) *harness.Project {
	p := harness.NewProject(t, script, debuggees)
	tools := os.Getenv("LANEHAND_TOOLS")
	p.Env = p.Env.With("PATH=" + p.Env.Get("PATH") + ":" + filepath.Join(tools, "delve", "bin"))
	p.Write("../home/.config/lanehand/config.toml", p.Read("../home/.config/lanehand/config.toml")+"[testing]\npython = ['"+filepath.Join(tools, "debugpy", "bin", "python")+"']\n")
	return p
}

// debugClient returns a call of one of the tools of `lanehand mcp`, whose answer must match each pattern.
func debugClient(t *testing.T, p *harness.Project) func(tool, input string, patterns ...string) string {
	server := exec.Command(filepath.Join(harness.Bin, "lanehand"), "mcp")
	server.Dir, server.Env = p.Dir, p.Env
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: server}, nil)
	harness.Must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return func(tool, input string, patterns ...string) string {
		t.Helper()
		arguments := gjson.Parse(input).Value().(map[string]any)
		if arguments["seconds"] == nil && (tool == "debug_start" || tool == "debug_step") {
			arguments["seconds"] = harness.Patience.Seconds()
		}
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
		harness.Must(t, err)
		text := result.Content[0].(*sdk.TextContent).Text
		for _, pattern := range patterns {
			if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
				t.Fatalf("%s %s: nothing matches %s in:\n%s", tool, input, pattern, text)
			}
		}
		return text
	}
}

func pidIn(text string) int {
	pid, _ := strconv.Atoi(regexp.MustCompile(`pid (\d+)`).FindStringSubmatch(text)[1])
	return pid
}

func TestE2EDebugGo(t *testing.T) {
	t.Parallel()
	p := debugProject(t, "")
	call := debugClient(t, p)
	call("debug_start", `{"program": ".", "env": {"SHOP": "open"}, "stop_on_entry": true, "breakpoints": ["main.go:15", "main.go:13 if i == 2", "main.go:16 log sum is {sum}"]}`,
		`Stopped at main.go:19 in main.main`, `main.go:15 is not set`)
	call("debug_step", `{"action": "continue"}`, `^> 13 \s+sum \+=`, `i = 2`, `sum = 7`, `#1 main.go:22 in main.main`)
	call("debug_eval", `{"expression": "prices[i] + 1"}`, `\] 10$`)
	call("debug_eval", `{"expression": "len(long)", "frame": 1}`, `\] 400$`)
	call("debug_eval", `{"expression": "nothing"}`, `nothing`)
	call("debug_break", `{"remove": ["main.go:13", "main.go:15"], "add": ["main.go:26"], "exceptions": "always"}`, `Breakpoints: main.go:16 log .*; main.go:26\.`)
	call("debug_step", `{"action": "continue"}`, `main.go:26`, `sum is 25`, `long = "x+.*cut`)
	call("debug_step", `{"action": "into"}`, `main.go:30 in main.careful`)
	call("debug_step", `{"action": "over"}`, `main.go:31`)
	call("debug_step", `{"action": "continue"}`, `main.go:32 in main.careful \(panic\)`)
	call("debug_break", `{"exceptions": "uncaught"}`)
	call("debug_step", `{"action": "continue"}`, `main.go:27 in main.main \(.*at the end`)
	call("debug_stop", `{}`)
	call("debug_start", `{"program": "main.go", "exceptions": "never"}`, `has ended`, `panic: at the end`)
	call("debug_start", `{"program": "broken"}`, `undefined: nothing`)

	// A program that never stops, beside a second session.
	call("debug_start", `{"program": ".", "args": ["forever"], "breakpoints": ["main.total"]}`, `^\[B4\].* in main.total`)
	call("debug_step", `{"action": "out"}`, `main.go:22 in main.main`)
	call("debug_step", `{"action": "continue", "seconds": 0.3}`, `has not stopped`)
	call("debug_start", `{"test": "TestTotal"}`, `main_test.go:8 .*the test fails`, `Locals:\n  got = 7\n  row = {theGreatestPriceOfAll: 7, theSmallestPriceOfAll: 5, want: 12}`)
	call("debug_step", `{"id": "B4", "action": "pause"}`, `^\[B4\]`, `topped`)
	call("test_run", `{"tests": ["TestTotal"]}`, `with debug set`)
	call("test_run", `{"tests": ["TestTotal"], "debug": true}`, `1 failed`, `got = 7`)

	// Nothing outlives the daemon, even when that is killed.
	running := pidIn(call("debug_start", `{"program": ".", "args": ["forever"], "env": {"SHOP": "open"}, "breakpoints": ["main.go:24"]}`, `pid \d+ open`))
	kill(t, int(gjson.Get(p.Run("lanehand", "daemon", "status", "--json"), "pid").Int()))
	awaitEnd(t, running)
}

// Two checkouts are stopped at once, at a function, and each runs its own code.
func TestE2EDebugInTwoCheckouts(t *testing.T) {
	t.Parallel()
	for program, function := range map[string]string{"main.go": "main.total", "shop.py": "total"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			p := debugProject(t, "")
			other := *p
			other.Dir = filepath.Join(p.Work, "second")
			p.Run("git", "worktree", "add", "-q", "--detach", other.Dir)
			other.Write(program, strings.Replace(p.Read(program), "5, 7", "6, 7", 1))
			here, there := debugClient(t, p), debugClient(t, &other)
			start := `{"program": "` + program + `", "breakpoints": ["` + function + `"]}`
			here("debug_start", start, `in `+function)
			there("debug_start", start, `in `+function)
			here("debug_eval", `{"id": "B1", "expression": "prices[0]"}`, `\] 5$`)
			there("debug_eval", `{"id": "B2", "expression": "prices[0]"}`, `\] 6$`)
		})
	}
}

func TestE2EDebugPython(t *testing.T) {
	t.Parallel()
	p := debugProject(t, "")
	call := debugClient(t, p)
	call("debug_start", `{"program": "shop.py", "env": {"SHOP": "open"}, "stop_on_entry": true, "breakpoints": ["shop.py:6 if i == 2", "shop.py:8 log amount is {amount}"]}`, `Stopped at shop.py:1 `)
	call("debug_step", `{"action": "continue"}`, `^> 6 `, `i = 2`, `amount = 7`, `#1 shop.py:13`)
	call("debug_eval", `{"expression": "len(long), os.environ['SHOP']", "frame": 1}`, `400, 'open'`)
	call("debug_step", `{"action": "over"}`, `shop.py:5`, `amount = 25`)
	call("debug_break", `{"remove": ["all"], "exceptions": "always"}`, `Breakpoints: none`)
	call("debug_step", `{"action": "out"}`, `shop.py:13 in <module>`, `long = 'x+.*cut`)
	call("debug_step", `{"action": "continue"}`, `shop.py:17 .*ValueError: caught`)
	call("debug_break", `{"exceptions": "uncaught"}`)
	call("debug_step", `{"action": "continue"}`, `shop.py:20 .*KeyError`)
	call("debug_stop", `{}`)
	call("debug_start", `{"program": "shop.py", "exceptions": "never", "breakpoints": ["shop.py:8 log amount is {amount}"]}`, `ended, with status 1`, `amount is 25`)

	// A revised function is tried in the live process.
	call("debug_start", `{"test": "test_total", "breakpoints": ["shop.py:7"], "stop_on_entry": true}`, `test_shop.py:[34] in test_total`, `shop.py:7 has no code`)
	call("debug_break", `{"remove": ["all"]}`)
	call("debug_step", `{"action": "continue"}`, `test_shop.py:5 .*AssertionError`, `got = 7`)
	call("debug_eval", `{"expression": "def total(prices):\n    return sum(prices)\nshop.total = total"}`)
	call("debug_eval", `{"expression": "shop.total([5, 7])"}`, `\] 12$`)

	call("debug_start", `{"program": "shop.py", "args": ["forever"], "breakpoints": ["shop.py:13"]}`, `shop.py:13`)
	call("debug_step", `{"action": "into"}`, `shop.py:4 in total`)
	call("debug_step", `{"action": "continue", "seconds": 0.3}`, `has not stopped`)
	call("debug_step", `{"action": "pause"}`, `shop.py:1[45]`)
	running, _ := strconv.Atoi(strings.Fields(call("debug_eval", `{"expression": "os.getpid()"}`))[1])
	call("debug_stop", `{}`)
	awaitEnd(t, running)
	call("debug_start", `{"program": "asks.py", "seconds": 8}`, `EOFError|has not stopped`)
	wantIn(t, p.Run("lanehand", "debug", "test_total", "--seconds", "120"), "got = 7")

	// Any other adapter, by setting; and the install command of one that is missing.
	p.Write("tool.shop", "value = 41\nprint(value)\n")
	call("debug_start", `{"program": "tool.shop"}`, `no debugger is set up`)
	p.Write("../home/.config/lanehand/config.toml", "[debug.shop]\nextensions = ['.shop']\nlaunch = { console = 'internalConsole' }\ncommand = ['"+
		filepath.Join(os.Getenv("LANEHAND_TOOLS"), "debugpy", "bin", "python")+"', '-m', 'debugpy.adapter']\n[testing]\npython = ['"+
		filepath.Join(os.Getenv("LANEHAND_TOOLS"), "python-oldest", "bin", "python")+"']\n")
	call("debug_start", `{"program": "tool.shop", "breakpoints": ["tool.shop:2"]}`, `value = 41`)
	call("debug_start", `{"program": "shop.py"}`, `pip install debugpy`)
}

// TestE2EDebugByRealAgent has goose find a wrong value in its sandbox. The program ends with the session.
func TestE2EDebugByRealAgent(t *testing.T) {
	t.Parallel()
	p := debugProject(t, "on wrong value\nmcp debug_start {\"program\": \".\", \"breakpoints\": [\"main.go:16\"], \"seconds\": 120}\nsay-result\n")
	p.StartModel("goose")

	found := p.Run("lanehand", "run", "--agent", "goose", "--mode", "auto", "Find the wrong value")
	wantIn(t, found, "sum = 25")
	link := gjson.Get(p.Run("lanehand", "session", "show", "S1", "--json"), `entries.#(tool.name=="debug_start").tool.links.0`)
	if link.Get("line").Int() != 16 || link.Get("path").Str != filepath.Join(p.Dir, "main.go") {
		t.Errorf("the card links to %s", link)
	}
	// In the sandbox the program has another id than it has here.
	daemon := int(gjson.Get(p.Run("lanehand", "daemon", "status", "--json"), "pid").Int())
	isProgram := func(pid int) bool { return harness.Program(pid) == "program.exe" }
	if !slices.ContainsFunc(proc.Descendants(daemon), isProgram) {
		t.Fatal("the program is not stopped at its breakpoint")
	}
	p.Run("lanehand", "session", "close", "S1")
	harness.Until(t, "the end of the program", func() bool { return !slices.ContainsFunc(proc.Descendants(daemon), isProgram) })
	if refused := p.Run("lanehand", "run", "--agent", "goose", "--mode", "chat", "Find the wrong value", "--json"); strings.Contains(refused, "sum = 25") {
		t.Errorf("it debugged in chat mode: %s", refused)
	}
}
