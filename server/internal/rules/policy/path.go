package policy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	ext "lanehand/protocol-ext"
)

// controls are the files that say what git, Lanehand or an agent runs and allows. No rule covers an edit to one.
var controls = []string{
	"**/{.git,.lanehand}", "**/{.git,.lanehand,.husky,.githooks}/**", "**/.mcp.json", "**/opencode.{json,jsonc}",
	"**/{.claude,.codex,.cursor,.gemini,.goose,.opencode,.qwen,.copilot,.vscode}/{settings,config,mcp,cli,hooks,tasks}*",
	"**/{.claude,.codex,.gemini,.opencode,.github}/{hooks,rules,policies,plugin,plugins}/**",
}

func (j Judge) edit(paths []string) Verdict {
	var g grounds
	if len(paths) == 0 {
		g.askEveryTime("the agent does not say which files it edits")
	}
	for _, name := range paths {
		name = j.Real(name)
		rule, approved := j.matchPath(j.Rules.Edit, name)
		relative, inside := within(j.Project, name)
		switch {
		case j.isControl(name):
			g.askEveryTime("%s says what agents and tools may run", j.show(name))
		case j.isUnkept(name) && j.Contained:
			return verdict(Deny, "the sandbox: "+unkeptText+"; the user can list it under [sandbox] writable", j.show(name))
		case j.isUnkept(name):
			g.askEveryTime(unkeptText, j.show(name))
		case approved:
			g.allow("the rule `%s`", Rule{EditFiles, rule})
		case j.Mode == ext.ModeAuto && j.inBounds(name):
			g.allow("auto mode")
		case inside:
			g.ask(Rule{EditFiles, folderGlob(relative)}, "no rule allows editing %s", relative)
		case j.Contained && !j.inBounds(name):
			g.askEveryTime("%s is outside the checkout; the sandbox lets a write through only to the folders under [sandbox] writable", name)
		default:
			g.askEveryTime("%s is outside the project", name)
		}
	}
	return g.verdict()
}

// read passes on an agent's doubt about a file elsewhere, such as a key in the home folder.
func (j Judge) read(paths []string) Verdict {
	for _, name := range paths {
		if name = j.Real(name); !j.inBounds(name) && (j.Mode != ext.ModeAuto || !j.Contained) {
			return verdict(Ask, "%s is outside the checkout", name)
		}
	}
	return verdict(Allow, "%s mode, as it only reads", j.Mode)
}

func (j Judge) isControl(name string) bool { return IsControl(strings.TrimPrefix(j.show(name), "/")) }

// IsControl reports whether a file, by its path with slashes, says what git, Lanehand or an agent runs and allows.
func IsControl(name string) bool {
	// Some file systems ignore case.
	_, ok := matchName(controls, strings.ToLower(name))
	return ok
}

const unkeptText = "Lanehand has no copy of %s, so a change to it could not be undone"

func (j Judge) isUnkept(name string) bool {
	return isInAny(j.Unkept, name) && !slices.ContainsFunc(j.Writable, func(folder string) bool {
		return isInAny(j.Unkept, folder) && isInAny([]string{folder}, name)
	})
}

// unkeptIn returns a file that no snapshot holds, and that a script names or would remove with the folder around it.
func (j Judge) unkeptIn(s script) (name string, found bool) {
	if len(j.Unkept) == 0 || j.Contained || s.onlyReads() {
		return "", false
	}
	for _, name := range slices.Concat(s.writes, s.names) {
		if name = j.Real(name); j.isUnkept(name) {
			return name, true
		}
	}
	for _, name := range s.removes {
		inside := func(unkept string) bool { return isInAny([]string{j.Real(name)}, unkept) }
		if at := slices.IndexFunc(j.Unkept, inside); at >= 0 {
			return j.Unkept[at], true
		}
	}
	return "", false
}

func isInAny(folders []string, name string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		_, inside := within(folder, name)
		return inside
	})
}

func (j Judge) inBounds(name string) bool {
	return isInAny(append([]string{j.Root}, j.Writable...), name)
}

// matchPath returns the first glob that covers a file, or a folder above it. A relative glob reaches only into the project.
func (j Judge) matchPath(globs []string, name string) (string, bool) {
	for _, glob := range globs {
		base, pattern := j.Project, glob
		if rest, ok := strings.CutPrefix(glob, "~/"); ok {
			base, pattern = j.Home, rest
		} else if filepath.IsAbs(glob) {
			base, pattern = doublestar.SplitPattern(filepath.ToSlash(glob))
			base = j.Real(base)
		}
		pattern = path.Clean(pattern)
		relative, inside := within(base, name)
		if inside && (pattern == "." || doublestar.MatchUnvalidated(pattern, relative) || namesFolderOf(pattern, relative)) {
			return glob, true
		}
	}
	return "", false
}

// namesFolderOf lets "src" cover what is in src, while "src/*" stays one level deep.
func namesFolderOf(pattern, relative string) bool {
	return !strings.Contains(path.Base(pattern), "*") && doublestar.MatchUnvalidated(pattern+"/**", relative)
}

// folderGlob covers a file's folder, unless that would be the whole checkout.
func folderGlob(relative string) string {
	if folder := path.Dir(relative); folder != "." {
		return unambiguous(escapeGlob(folder) + "/**")
	}
	if relative == "." {
		return ""
	}
	return unambiguous(escapeGlob(relative))
}

// unambiguous keeps a folder named "~" from being read as the home folder.
func unambiguous(glob string) string {
	if strings.HasPrefix(glob, "~") {
		return "./" + glob
	}
	return glob
}

func (j Judge) show(name string) string {
	if relative, inside := within(j.Root, name); inside {
		return relative
	}
	return filepath.ToSlash(name)
}

// within returns name relative to folder, with slashes, if it is the folder or lies below it.
func within(folder, name string) (string, bool) {
	relative, err := filepath.Rel(folder, name)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}
