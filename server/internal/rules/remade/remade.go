// Package remade recognises the ignored files that a tool can make again: dependencies, caches and build output.
// Whatever it does not recognise is someone's work, so a doubtful name counts only beside the file that makes it.
package remade

import (
	"path"
	"slices"
	"strings"
)

// Has reports whether a folder has an entry whose name matches a pattern.
type Has func(pattern string) bool

var (
	dependencies = []string{
		"node_modules", "bower_components", "jspm_packages", ".pnpm-store", ".venv", "__pypackages__", ".tox", ".nox", ".eggs",
		"Pods", ".terraform", ".direnv", ".pixi", "elm-stuff",
	}
	caches = []string{
		"__pycache__", ".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", ".gradle", ".kotlin", ".turbo",
		".parcel-cache", ".sass-cache", ".vite", ".nx", ".angular", ".dart_tool", ".zig-cache", "zig-cache", ".ccls-cache",
		".nyc_output", "htmlcov", "DerivedData", ".vs", ".docusaurus", ".expo",
	}
	outputs = []string{
		"dist", "build", "_build", ".build", ".next", ".nuxt", ".output", ".svelte-kit", ".astro", "zig-out", ".stack-work",
		"dist-newstyle", "storybook-static",
	}
	// makers has the files beside which a folder of a common name is a tool's.
	makers = map[string][]string{
		"target":   {"Cargo.toml", "pom.xml", "build.sbt", "project.clj", "deps.edn"},
		"out":      {"package.json", "tsconfig.json", "build.gradle*", "foundry.toml"},
		"coverage": {"package.json", "Gemfile", "pubspec.yaml"},
		"bin":      {"*.csproj", "*.fsproj", ".classpath"},
		"obj":      {"*.csproj", "*.fsproj"},
		"vendor":   {"go.mod", "composer.json", "Gemfile", "Cargo.toml"},
		"deps":     {"mix.exs"},
		"cache":    {"releases", "install-state.gz"},
		"_":        {"pre-commit", "commit-msg", "pre-push"},
		"_site":    {"_config.yml", "package.json"},
		"site":     {"mkdocs.yml"},
	}
	// marks are the files by which a folder of any name says that it is a cache, an environment or a build.
	marks = []string{"CACHEDIR.TAG", "pyvenv.cfg", "conda-meta", "CMakeCache.txt"}

	files      = []string{".DS_Store", "Thumbs.db", ".coverage", ".eslintcache", ".stylelintcache", ".pnp.cjs", ".pnp.loader.mjs", "install-state.gz"}
	extensions = []string{".pyc", ".pyo", ".pyd", ".o", ".a", ".so", ".dylib", ".dll", ".exe", ".class", ".rlib", ".gcda", ".gcno", ".tsbuildinfo"}
	// programs are how ELF and Mach-O files begin.
	programs = []string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}
)

// Kind is why a folder can be made again.
type Kind int

// The kinds of folder. Work is one that cannot.
const (
	Work Kind = iota
	Dependencies
	Cache
	Output
)

// Folder goes by a folder's name, and by what lies beside it.
func Folder(name string, beside Has) Kind {
	switch made := slices.ContainsFunc(makers[name], beside); {
	case slices.Contains(dependencies, name), made && slices.Contains([]string{"vendor", "deps", "_"}, name):
		return Dependencies
	case slices.Contains(caches, name), made && slices.Contains([]string{"cache", "coverage", "target"}, name):
		return Cache
	case slices.Contains(outputs, name), made, strings.HasSuffix(name, ".egg-info"):
		return Output
	}
	return Work
}

// Marked goes by what a folder holds.
func Marked(inside Has) bool { return slices.ContainsFunc(marks, inside) }

// File goes by a file's name.
func File(name string) bool {
	return slices.Contains(files, name) || slices.Contains(extensions, path.Ext(name))
}

// Program reports whether a file that begins with these bytes is a compiled one.
func Program(start string) bool {
	return slices.ContainsFunc(programs, func(magic string) bool { return strings.HasPrefix(start, magic) })
}
