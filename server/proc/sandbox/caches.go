package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"lanehand/server/proc"
	"lanehand/server/realpath"
)

// cache is a folder that a build tool fills. Its variable, if set, replaces the default.
type cache struct{ program, variable, standard string }

// caches leaves out the rest of ~/.cache, where shells keep scripts that they run at start.
var caches = []cache{
	{"go", "GOCACHE", "$cache/go-build"}, {"go", "GOMODCACHE", "$gopath/pkg/mod"}, {"go", "", "$gopath/pkg/sumdb"},
	{"gopls", "GOPLSCACHE", "$cache/gopls"}, {"golangci-lint", "GOLANGCI_LINT_CACHE", "$cache/golangci-lint"},
	{"staticcheck", "STATICCHECK_CACHE", "$cache/staticcheck"},
	{"npm", "npm_config_cache", "$home/.npm"}, {"node-gyp", "", "$cache/node-gyp"}, {"corepack", "COREPACK_HOME", "$cache/node/corepack"},
	{"pnpm", "", "$cache/pnpm"}, {"pnpm", "", "$data/pnpm/store"}, {"yarn", "YARN_CACHE_FOLDER", "$cache/yarn"}, {"yarn", "", "$home/.yarn/berry"},
	{"bun", "BUN_INSTALL_CACHE_DIR", "$home/.bun/install/cache"}, {"deno", "DENO_DIR", "$cache/deno"},
	{"pip", "PIP_CACHE_DIR", "$cache/pip"}, {"uv", "UV_CACHE_DIR", "$cache/uv"}, {"poetry", "POETRY_CACHE_DIR", "$cache/pypoetry"},
	{"pre-commit", "PRE_COMMIT_HOME", "$cache/pre-commit"},
	{"cargo", "", "$cargo/registry"}, {"cargo", "", "$cargo/git"}, {"", "CARGO_TARGET_DIR", ""},
	{"ccache", "CCACHE_DIR", "$cache/ccache"}, {"sccache", "SCCACHE_DIR", "$cache/sccache"}, {"zig", "ZIG_GLOBAL_CACHE_DIR", "$cache/zig"},
	{"gradle", "GRADLE_USER_HOME", "$home/.gradle"}, {"mvn", "", "$home/.m2/repository"}, {"sbt", "", "$cache/coursier"},
	{"dotnet", "NUGET_PACKAGES", "$home/.nuget/packages"}, {"bazel", "", "$cache/bazel"}, {"composer", "", "$cache/composer"},
}

// Caches returns a layer, with no store yet, for each folder that builds write to. Those of installed tools are created,
// as nothing inside could do it.
func Caches(env proc.Env) (layers []Layer) {
	home := env.Get("HOME")
	if home == "" {
		return nil
	}
	gopath, _, _ := strings.Cut(env.Get("GOPATH"), string(os.PathListSeparator))
	bases := map[string]string{
		"home":   home,
		"cache":  cmp.Or(env.Get("XDG_CACHE_HOME"), home+"/.cache"),
		"data":   cmp.Or(env.Get("XDG_DATA_HOME"), home+"/.local/share"),
		"gopath": cmp.Or(gopath, home+"/go"),
		"cargo":  cmp.Or(env.Get("CARGO_HOME"), home+"/.cargo"),
	}
	for _, c := range caches {
		folder := cmp.Or(env.Get(c.variable), os.Expand(c.standard, func(name string) string { return bases[name] }))
		if !filepath.IsAbs(folder) {
			continue
		}
		if _, err := env.LookPath(c.program, ""); c.program != "" && err == nil {
			// A cache that cannot be made is one that the tool could not have made either.
			_ = os.MkdirAll(folder, 0o755)
		}
		if isFolder(folder) {
			layers = append(layers, Layer{At: realpath.Of(folder), Fallback: StartEmpty, Variable: c.variable})
		}
	}
	return layers
}
