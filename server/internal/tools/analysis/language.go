package analysis

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/proc"
)

type object = map[string]any

// language says how to run one server.
type language struct {
	name    string
	command []string
	install string
	// ids has the language id of each extension.
	ids map[string]string
	// manifests are patterns for the names of the other files that the server reads.
	manifests []string
	options   object
	// restarts is true for a server that learns late of new, deleted and configuration files, even when told.
	restarts bool
	// announces is true for a server that says when it has read the project.
	announces bool
	// diagnose replaces the standard ways to get a file's diagnostics.
	diagnose func(ctx context.Context, s *server, path string) ([]ext.Diagnostic, error)
	// adapt fits the plan to a project.
	adapt func(ctx context.Context, place Place, p *plan) error
}

var builtIn = []language{{
	name: "go", command: []string{"gopls"}, install: "go install golang.org/x/tools/gopls@latest",
	ids: map[string]string{".go": "go"}, manifests: []string{"go.mod", "go.sum", "go.work"},
	options: object{"pullDiagnostics": true, "symbolMatcher": "caseSensitive", "symbolScope": "workspace", "linksInHover": false},
}, {
	name: "python", command: []string{"pyright-langserver", "--stdio"}, install: "npm install --global pyright",
	ids: map[string]string{".py": "python", ".pyi": "python"}, manifests: []string{"pyrightconfig.json", "pyproject.toml"},
	restarts: true, adapt: adaptPython,
}, {
	name: "typescript", command: []string{"typescript-language-server", "--stdio"}, install: "npm install --global typescript-language-server typescript@5",
	ids: map[string]string{
		".ts": "typescript", ".mts": "typescript", ".cts": "typescript", ".tsx": "typescriptreact",
		".js": "javascript", ".mjs": "javascript", ".cjs": "javascript", ".jsx": "javascriptreact",
	},
	manifests: []string{"[tj]sconfig*.json", "package.json", "*lock*"}, options: object{"disableAutomaticTypingAcquisition": true},
	restarts: true, diagnose: askTSServer, adapt: adaptTypeScript,
}, rust}

// languages has the user's own first, so that they win an extension.
func (p Place) languages() []language {
	all := slices.Clone(builtIn)
	for _, name := range slices.Sorted(maps.Keys(p.Settings.Servers)) {
		own, lang := p.Settings.Servers[name], language{name: name}
		if at := slices.IndexFunc(all, func(known language) bool { return known.name == name }); at >= 0 {
			lang = all[at]
			all = slices.Delete(all, at, at+1)
		}
		if lang.ids, lang.options = merged(lang.ids, nil), merged(lang.options, own.Options); len(own.Command) > 0 {
			lang.command, lang.install = own.Command, ""
		}
		for _, extension := range own.Extensions {
			lang.ids[extension] = cmp.Or(lang.ids[extension], name)
		}
		if len(lang.command) > 0 {
			all = slices.Insert(all, 0, lang)
		}
	}
	return all
}

func merged[V any](base, more map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, base)
	maps.Copy(all, more)
	return all
}

func (l language) reads(path string) bool { return l.ids[filepath.Ext(path)] != "" }

func (p Place) languageOf(path string) (language, error) {
	for _, lang := range p.languages() {
		if lang.reads(path) {
			return lang, nil
		}
	}
	return language{}, ext.Errorf(ext.NeedsSetup,
		"no language server is set up for %s; Go, Python, Rust, TypeScript and JavaScript are built in, and the user can add any other under [servers.NAME]", filepath.Base(path))
}

// plan is how one server runs in one checkout.
type plan struct {
	language
	cmd  proc.Cmd
	root string
	// sections answer its requests for configuration.
	sections object
	// packages are the folders of installed libraries, which git does not list.
	packages []string
}

// key is the same for callers who can share a server. The command holds the sandbox.
func (p plan) key() string {
	return fmt.Sprintf("%q %q %v %v %v", p.root, p.cmd.Argv, p.ids, p.options, p.sections)
}

func (l language) plan(ctx context.Context, place Place) (p plan, err error) {
	folders := []string{place.Env.Get("PATH"), place.Env.Get("GOBIN"), filepath.Join(cmp.Or(place.Env.Get("GOPATH"), filepath.Join(place.Env.Get("HOME"), "go")), "bin")}
	if project := place.Settings.ProjectDir; place.Sandboxed() {
		folders = slices.Insert(folders, 0, filepath.Join(project, "node_modules", ".bin"), filepath.Join(project, ".venv", "bin"))
	}
	program, err := place.Env.With("PATH="+strings.Join(folders, string(os.PathListSeparator))).LookPath(l.command[0], place.Settings.ProjectDir)
	if err != nil {
		return p, l.missing(l.command[0])
	}
	p = plan{language: l, root: place.Root, cmd: proc.Cmd{
		Argv: append([]string{program}, l.command[1:]...), Dir: place.Root, Env: place.Env.Without(ext.TokenVariable).With("PYTHONDONTWRITEBYTECODE=1"),
	}}
	if l.adapt != nil {
		err = l.adapt(ctx, place, &p)
	}
	if err == nil {
		p.cmd, err = place.Wrap(p.cmd)
	}
	return p, err
}

func (l language) missing(program string) error {
	if l.install == "" {
		return ext.Errorf(ext.NeedsSetup, "%s is not installed; install it, or correct the command under [servers.%s]", program, l.name)
	}
	return ext.Errorf(ext.NeedsSetup, "%s is not installed; install it with `%s`", program, l.install)
}

// adaptPython shows pyright the project's libraries. It runs an interpreter that it is given, so with no sandbox it gets only their folders.
func adaptPython(ctx context.Context, place Place, p *plan) error {
	project := place.Settings.ProjectDir
	environments := []string{filepath.Join(project, ".venv"), filepath.Join(project, "venv")}
	python := object{}
	if place.Sandboxed() {
		if argv, err := place.Python(ctx); err == nil && len(argv) == 1 && filepath.IsAbs(argv[0]) {
			python["pythonPath"], environments = argv[0], []string{filepath.Dir(filepath.Dir(argv[0]))}
		}
	}
	for _, environment := range environments {
		for _, pattern := range []string{"lib/python*/site-packages", "Lib/site-packages"} {
			found, _ := fs.Glob(os.DirFS(environment), pattern)
			for _, folder := range found {
				p.packages = append(p.packages, filepath.Join(environment, folder))
			}
		}
	}
	analysis := object{"autoSearchPaths": true}
	if python["pythonPath"] == nil && p.packages != nil {
		analysis["extraPaths"] = p.packages
	}
	p.sections = object{"python": python, "python.analysis": analysis}
	return nil
}

// adaptTypeScript has one process answer everything, since the second answers from single files while the project loads.
// With no sandbox that is the TypeScript beside the server, and never the project's.
func adaptTypeScript(_ context.Context, place Place, p *plan) error {
	tsserver := object{"useSyntaxServer": "never"}
	if !place.Sandboxed() {
		program := p.cmd.Argv[0]
		// npm links to the server's script, or on Windows puts a wrapper beside node_modules.
		modules := []string{filepath.Join(Real(program), "..", "..", ".."), filepath.Join(program, "..", "node_modules")}
		for _, folder := range modules {
			if script := filepath.Join(folder, "typescript", "lib", "tsserver.js"); isFile(script) {
				tsserver["path"] = script
			}
		}
		if tsserver["path"] == nil && p.options["tsserver"] == nil {
			return p.missing("typescript")
		}
	}
	p.options = merged(object{"tsserver": tsserver}, p.options)
	p.packages = []string{filepath.Join(place.Settings.ProjectDir, "node_modules")}
	return nil
}
