//go:build e2e

package analysis

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/proc"
)

type fixture struct {
	*Service
	t     *testing.T
	place Place
}

func newFixture(t *testing.T, files map[string]string) fixture {
	t.Parallel()
	root := filepath.Join(Real(t.TempDir()), "my projét")
	env := proc.Env(nil).With("PATH=" + os.Getenv("PATH") + ":" + os.Getenv("LANEHAND_TOOLS") + "/language-servers/node_modules/.bin")
	f := fixture{Service: &Service{Log: zap.NewNop()}, t: t, place: Place{
		Workspace: workspace.Workspace{
			Scope: settings.Scope{Dir: root, Root: root, Env: env}, Settings: settings.Loaded{ProjectDir: root}, Policy: workspace.User(),
		},
		Repo: git.Open(git.Place{Root: root}, env),
	}}
	t.Cleanup(f.Close)
	for name, text := range files {
		f.write(name, text)
	}
	harness.Must(t, proc.Run(t.Context(), proc.Cmd{Argv: []string{"git", "init", "-q"}, Dir: root}))
	return f
}

func (f fixture) write(name, text string) {
	path := filepath.Join(f.place.Root, name)
	harness.Must(f.t, os.MkdirAll(filepath.Dir(path), 0o755))
	harness.Must(f.t, os.WriteFile(path, []byte(text), 0o644))
}

// says checks an answer or its error. A part that starts with "!" must be absent.
func says[P any](f fixture, tool func(context.Context, Place, P) (string, error), query P, parts ...string) {
	f.t.Helper()
	text, err := tool(f.t.Context(), f.place, query)
	if err != nil {
		text = "failed: " + err.Error()
	}
	f.t.Logf("%v:\n%s", query, text)
	for _, part := range parts {
		if part, absent := strings.CutPrefix(part, "!"); strings.Contains(text, part) == absent {
			f.t.Errorf("%v: wrong about %q", query, part)
		}
	}
}

func TestE2ELanguages(t *testing.T) {
	// In each, lines 4 to 6 of lib are Cart.total, and line 3 of user calls it.
	for name, c := range map[string]struct {
		manifest, settings, lib, libText, user, userText, library string
	}{
		"go": {
			"go.mod", "module shop\n\ngo 1.24\n",
			"lib.go", "package shop\n\ntype Cart struct{ n int }\nfunc (c *Cart) total() int {\n\treturn c.n\n}\n",
			"user.go", "package shop\n\nfunc Pay(c *Cart) int { return c.total() }\n", "",
		},
		"python": {
			"pyrightconfig.json", "{}",
			"lib.py", "class Cart:\n    n = 1\n\n    def total(self) -> int:\n        local = self.n\n        return local\n",
			"user.py", "from lib import Cart\ndef Pay(c: Cart) -> int:\n    return c.total()\nimport json\nprint('😀😀😀😀😀😀', json.dumps(1))\n", "json.dumps",
		},
		"typescript": {
			"tsconfig.json", `{"compilerOptions": {"lib": ["es5"], "types": []}}`,
			"lib.ts", "export class Cart {\n  n = 1;\n\n  total(): number {\n    return this.n;\n  }\n}\n",
			"user.ts", "import { Cart } from './lib';\nexport function Pay(c: Cart) {\n  return c.total();\n}\nexport const s = '😀😀😀😀😀😀' + Math.max(1);\n", "Math.max",
		},
	} {
		t.Run(name, func(t *testing.T) {
			saved := "\ufeff" + strings.ReplaceAll(c.libText, "\n", "\r\n")
			f := newFixture(t, map[string]string{c.manifest: c.settings, c.lib: saved, c.user: c.userText})
			user := ext.CodePath{Path: c.user}
			says(f, f.Problems, user, "No errors or warnings in 1 file")

			// The file that changes is not the one asked about, and keeps its size.
			f.write(c.lib, strings.ReplaceAll(saved, "total", "tally"))
			says(f, f.Problems, user, c.user+":3: error:", "total")
			f.write(c.lib, saved)
			says(f, f.Problems, ext.CodePath{}, "No errors or warnings in 2 file")

			says(f, f.Outline, ext.CodePath{Path: c.lib}, "Cart", "4-6 ", "total(", "!local", "!\r")
			says(f, f.Lookup, ext.CodeName{Name: "Cart.total"}, "Cart.total at "+c.lib+":4-6", "return ", "Uses: 1\n"+c.user+":3: ")
			says(f, f.Lookup, ext.CodeName{Name: "absent"}, "no source file defines or uses absent")
			if c.library != "" {
				says(f, f.Lookup, ext.CodeName{Name: c.library}, c.library+" at /", c.user+":5: ")
			}

			unsaved := "\n\n" + c.libText
			for line, buffer := range map[int]*string{5: nil, 7: &unsaved} {
				found, err := f.Enclosing(t.Context(), f.place, c.lib, buffer, line, line)
				if err != nil || found == nil || fmt.Sprint(found.Name, found.Kind, found.StartLine, found.EndLine) != fmt.Sprint("Cart.total", "function", line-1, line+1) {
					t.Errorf("line %d is in %+v: %v", line, found, err)
				}
			}

			harness.Must(t, os.Remove(filepath.Join(f.place.Root, c.lib)))
			says(f, f.Problems, user, c.user+":", "!No errors", "!failed")
		})
	}
}

func TestE2EServerThatOnlyPublishes(t *testing.T) {
	// With this option, gopls only publishes its diagnostics.
	files := map[string]string{"go.mod": "module shop\n\ngo 1.24\n", "a.go": "package shop\n\nfunc Wide() int { return missing }\n"}
	for i := range maxOutlined + 1 {
		files[fmt.Sprintf("use%d.go", i)] = "package shop\n\nvar _ = Wide()\n"
	}
	f := newFixture(t, files)
	f.place.Settings.Servers = map[string]settings.LanguageServer{"go": {Options: object{"pullDiagnostics": false}}}
	says(f, f.Problems, ext.CodePath{Path: "a.go"}, "a.go:3: error: undefined: missing")
	f.write("a.go", "package shop\n\nfunc Wide() int { return 1 }\n")
	says(f, f.Problems, ext.CodePath{Path: "a.go"}, "No errors")

	f.place.Denied = func(path string) bool { return filepath.Base(path) == "use0.go" }
	says(f, f.Lookup, ext.CodeName{Name: "Wide"}, "Wide at a.go:3", "Uses: 30", "… and 10 more", "!use0.go")
	says(f, f.Outline, ext.CodePath{Path: "use0.go"}, "a deny rule covers use0.go")

	running := func() (p *proc.Piped) {
		harness.Must(t, f.withFile(t.Context(), f.place, "a.go", func(_ context.Context, s *server, _ string) error {
			p = s.process
			return nil
		}))
		return p
	}
	first := running()
	first.Stop()
	harness.Until(t, "a new server", func() bool { return running() != first })
	f.Idle = time.Millisecond
	last := running()
	harness.Until(t, "the idle server's end", func() bool { return !harness.Running(last.PID()) })
}

func TestE2EBadInput(t *testing.T) {
	f := newFixture(t, map[string]string{"a.py": "x = 1\n", "a.txt": "", "a.rs": "", "a.zig": ""})
	f.place.Env = f.place.Env.With("PATH=/usr/bin:/bin")
	f.place.Settings.Servers = map[string]settings.LanguageServer{
		"rust": {Command: []string{"no-such-analyzer"}, Extensions: []string{".rs"}},
		"zig":  {Command: []string{"sh", "-c", "echo out of order >&2"}, Extensions: []string{".zig"}},
	}
	for path, want := range map[string]string{
		"a.py": "npm install --global pyright", "a.txt": "[servers.NAME]", "a.rs": "[servers.rust]", "a.zig": "out of order",
		"../a.py": "outside the checkout", "gone.py": "no source file at gone.py",
	} {
		says(f, f.Problems, ext.CodePath{Path: path}, "failed: ", want)
	}
}
