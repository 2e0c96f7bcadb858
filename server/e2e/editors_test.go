//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

const (
	brokenGo = "package shop\n\nvar Total = missing\n\nfunc A() {}\n\nfunc B() {}\n\nfunc C() {}\n\nvar Name = \"plain\"\n"
	// The agent fixes line 3, and meddles with line 11.
	meddling = `on undefined: missing
ask sed -i -e s/missing/4242/ -e s/plain/meddled/ shop.go
say Fixed it.
on
say It is a total.
say Nothing else reads it.
`
)

func TestE2ENeovim(t *testing.T) {
	p := shopProject(t)
	p.Write("../home/.config/nvim/init.lua", documented(t, "lua")[0]+"vim.lsp.config('gopls', { cmd = { 'gopls' }, root_markers = { 'go.mod' } })\nvim.lsp.enable('gopls')\n")
	e := startInTerminal(t, p, "nvim")
	e.menu = "gra"
	e.choose = func(lines []string, at int) {
		number, _, _ := strings.Cut(lines[at], ":")
		e.tmux("send-keys", number, "Enter")
	}
	e.wholeLoop(func() {
		e.await("1: Allow")
		e.tmux("send-keys", "1", "Enter")
	})
	if e.await("shop.go"); strings.Contains(e.text(), "[+]") {
		t.Error("the buffer counts as modified")
	}
}

func TestE2EHelix(t *testing.T) {
	p := shopProject(t)
	p.Write("../home/.config/helix/languages.toml", documented(t, "toml")[0])
	p.Write("../home/.config/helix/config.toml", documented(t, "toml")[1])
	e := startInTerminal(t, p, "hx")
	// Helix passes the diagnostics under the cursor, and the one to fix ends its line.
	e.menu = "gl a"
	e.choose = func(_ []string, at int) {
		// The menu opens on the row below the cursor, with its first entry selected.
		cursor, err := strconv.Atoi(strings.TrimSpace(e.tmux("display-message", "-p", "#{cursor_y}")))
		harness.Must(t, err)
		e.tmux(slices.Concat([]string{"send-keys"}, slices.Repeat([]string{"Down"}, at-cursor-1), []string{"Enter"})...)
	}
	e.wholeLoop(func() { e.act(1, "Allow") })

	// As the page says, the buffer counts as modified until it is reloaded.
	e.tmux("send-keys", ":quit", "Enter", ":write", "Enter")
	e.await("modified by an external process")
	e.tmux("send-keys", ":reload", "Enter")
	harness.Until(t, "a clean buffer", func() bool { return !strings.Contains(e.text(), "[+]") })
}

// terminalEditor is a real editor under tmux, with gopls beside Lanehand.
type terminalEditor struct {
	screen
	// menu has the keys that open the code actions, and choose takes the one on a line of the screen.
	menu   string
	choose func(lines []string, at int)
}

func (e terminalEditor) wholeLoop(approve func()) {
	e.act(3, "Fix with agent: undefined: missing")
	approve()
	harness.Call(e.t, e.p.Attach(), ext.SessionWait, ext.Accepted{Session: "S1", Turn: 1})
	e.await("var Total = 4242")
	e.await(`"meddled"`)
	e.act(11, "Reject this change")
	e.await(`var Name = "plain"`)
	e.act(3, "Finish review: commit 1 of 2 changes")
	harness.Until(e.t, "the commit", func() bool { return e.p.Run("git", "rev-list", "--count", "HEAD") == "2\n" })
	want := strings.Replace(brokenGo, "missing", "4242", 1)
	if committed, file := e.p.Run("git", "show", "HEAD:shop.go"), e.p.Read("shop.go"); committed != want || file != want {
		e.t.Errorf("the commit has\n%s\nand the file\n%s", committed, file)
	}
	e.act(3, "Explain with agent")
	e.await("Nothing else reads it.")
}

// act opens the code actions of a line until they have a title, as they may not while a server is still at work.
func (e terminalEditor) act(line int, title string) {
	e.t.Helper()
	entry := regexp.MustCompile(`(^\d+: |  )` + regexp.QuoteMeta(title))
	shown := func() bool { return strings.Contains(e.text(), "Explain with agent") }
	harness.Until(e.t, title+" in the menu", func() bool {
		if !shown() {
			e.tmux("send-keys", "-l", strconv.Itoa(line)+"G"+e.menu)
		}
		// No menu comes before the servers have started.
		asked := time.Now()
		harness.Until(e.t, "the menu", func() bool { return shown() || time.Since(asked) > 3*time.Second })
		lines := strings.Split(e.text(), "\n")
		at := slices.IndexFunc(lines, entry.MatchString)
		if at >= 0 {
			e.choose(lines, at)
		} else {
			e.tmux("send-keys", "Escape")
			// Sent along with the next key, Escape would be read as Alt.
			time.Sleep(200 * time.Millisecond)
		}
		return at >= 0
	})
	// In Neovim an answered menu stays on the screen above the next prompt.
	harness.Until(e.t, "the menu to close", func() bool { return !shown() || strings.Contains(e.text(), "1: Allow") })
}

func shopProject(t *testing.T) *harness.Project {
	t.Parallel()
	return harness.NewProject(t, meddling, map[string]string{"go.mod": "module shop\n\ngo 1.24\n", "shop.go": brokenGo})
}

// documented returns the page's blocks of code in a language.
func documented(t *testing.T, language string) (blocks []string) {
	page, err := os.ReadFile("../../docs/editors.md")
	harness.Must(t, err)
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func startInTerminal(t *testing.T, p *harness.Project, program string) terminalEditor {
	s := screen{t, p, filepath.Join(t.TempDir(), "tmux")}
	s.tmux("new-session", "-d", "-x", "200", "-y", "60", filepath.Join(os.Getenv("LANEHAND_TOOLS"), "editors", "bin", program), "shop.go")
	t.Cleanup(s.close)
	s.await("var Total = missing")
	return terminalEditor{screen: s}
}
