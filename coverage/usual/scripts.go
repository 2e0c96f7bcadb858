package usual

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const packageManifest = "package.json"

var (
	// stub is a script that only says something, as the one that "npm init" writes does.
	stub = regexp.MustCompile(`^\s*(echo\b[^&;|]*)?((&&|;)?\s*exit \d+)?\s*$`)
	// delegates is a script that runs those of a workspace's members.
	delegates = regexp.MustCompile(`\b(workspaces?|turbo|lerna|nx)\b|\b(p?npm|bun)\b.* (-r|-ws|--recursive|--filter)\b`)
	// watches is an option that CI=true does not overrule.
	watches = regexp.MustCompile(`--watch(All)?(=true)?(\s|$)`)
)

// locks tell a package manager by its lock file.
var locks = []struct{ file, manager string }{
	{"pnpm-lock.yaml", "pnpm"}, {"yarn.lock", "yarn"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"},
	{"package-lock.json", "npm"},
}

func (c Checkout) scripts() []Suite {
	manifests := slices.DeleteFunc(c.manifests(packageManifest), func(manifest string) bool {
		return stub.MatchString(c.script(manifest)) || c.recorded(manifest)
	})
	member := func(outer, _ string) bool { return delegates.MatchString(c.script(outer)) }
	var suites []Suite
	for _, manifest := range roots(manifests, member) {
		s := Suite{Tool: "script", Manifest: manifest, Argv: []string{c.manager(manifest), "test"}}
		if s.Argv[0] == "bun" {
			// "bun test" is its own runner.
			s.Argv = []string{"bun", "run", "test"}
		}
		switch {
		case watches.MatchString(c.script(manifest)):
			s.Obstacle = "its script watches for changes, and so never ends; set command under [testing]"
		case c.lacksPackages(manifest):
			s.Obstacle = "its packages are not installed; run " + s.Argv[0] + " install"
		}
		suites = append(suites, s)
	}
	return suites
}

func (c Checkout) script(manifest string) string {
	return gjson.Get(c.Read(manifest), "scripts.test").Str
}

// recorded reports whether vitest or jest already runs some of what a package's script would.
func (c Checkout) recorded(manifest string) bool {
	dir := path.Dir(manifest)
	return slices.ContainsFunc(c.Recorded, func(r Recorded) bool {
		if below(dir, r.Dir) && r.Dir != dir {
			return delegates.MatchString(c.script(manifest))
		}
		return r.Dir == dir || slices.ContainsFunc(r.TestFiles, func(file string) bool { return below(dir, file) })
	})
}

func (c Checkout) manager(manifest string) string {
	for _, dir := range foldersOf(manifest) {
		declared := gjson.Get(c.Read(path.Join(dir, packageManifest)), "packageManager").Str
		name, _, _ := strings.Cut(declared, "@")
		if slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, name) {
			return name
		}
		for _, lock := range locks {
			if c.Exists(path.Join(dir, lock.file)) {
				return lock.manager
			}
		}
	}
	return "npm"
}

func (c Checkout) lacksPackages(manifest string) bool {
	text := c.Read(manifest)
	needs := len(gjson.Get(text, "dependencies").Map())+len(gjson.Get(text, "devDependencies").Map()) > 0
	return needs && !slices.ContainsFunc(foldersOf(manifest), func(dir string) bool {
		return c.Exists(path.Join(dir, "node_modules")) || c.Exists(path.Join(dir, ".pnp.cjs"))
	})
}

// foldersOf returns a file's folder and those above it, up to the root.
func foldersOf(file string) []string {
	var folders []string
	for file != "." {
		file = path.Dir(file)
		folders = append(folders, file)
	}
	return folders
}
