package coverage

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

const ignoreFile = ".gitignore"

// toolFolders belong to editors, agents, version control and package managers, which change them as they please.
var toolFolders = []string{
	".idea", ".vs", ".vscode", ".history", ".claude", ".codex", ".cursor", ".gemini", ".opencode", ".qwen",
	".hg", ".jj", ".sl", ".svn", ".worktrees",
	"node_modules", ".yarn", ".pnpm-store", ".gradle", ".kotlin", ".direnv", ".terraform", ".next", ".turbo",
}

// walk returns the project's own files, sorted. It leaves out the folders of tools, installed packages and what git
// ignores, but for files of variables, which tests often load.
func (t *tree) walk() []string {
	if t.filesAt != t.layout {
		t.files, t.filesAt = t.walkFolder(nil, nil, nil), t.layout
		slices.Sort(t.files)
	}
	return t.files
}

func (t *tree) walkFolder(files, folder []string, ignored []gitignore.Pattern) []string {
	dir := path.Join(".", path.Join(folder...))
	children := t.load(dir).children
	holds := func(name string) bool {
		return slices.ContainsFunc(children, func(c fs.DirEntry) bool { return c.Name() == name })
	}
	if len(folder) > 0 && (holds("pyvenv.cfg") || holds("conda-meta") || holds("CACHEDIR.TAG")) {
		return files
	}
	if holds(ignoreFile) {
		ignored = append(slices.Clip(ignored), readIgnored(t.load(path.Join(dir, ignoreFile)).abs, folder)...)
	}
	matcher := gitignore.NewMatcher(ignored)
	for _, child := range children {
		name := child.Name()
		parts := append(slices.Clip(folder), name)
		switch {
		case !child.IsDir() && holdsVariables(name):
			files = append(files, path.Join(dir, name))
		case matcher.Match(parts, child.IsDir()):
		case !child.IsDir():
			files = append(files, path.Join(dir, name))
		case !slices.Contains(toolFolders, name):
			files = t.walkFolder(files, parts, ignored)
		}
	}
	return files
}

func holdsVariables(name string) bool { return name == ".env" || strings.HasPrefix(name, ".env.") }

// searchable returns the walked files among which projects and tests are looked for.
func (t *tree) searchable() []string {
	return slices.DeleteFunc(slices.Clone(t.walk()), inHiddenFolder)
}

// unsearched returns the others.
func (t *tree) unsearched() []string {
	return slices.DeleteFunc(slices.Clone(t.walk()), func(file string) bool { return !inHiddenFolder(file) })
}

func inHiddenFolder(file string) bool {
	folder, _ := path.Split(file)
	return strings.HasPrefix(folder, ".") || strings.Contains(folder, "/.")
}

func readIgnored(file string, folder []string) []gitignore.Pattern {
	// An unreadable file ignores nothing, as in git.
	content, _ := os.ReadFile(file)
	var patterns []gitignore.Pattern
	for line := range strings.Lines(strings.TrimPrefix(string(content), "\uFEFF")) {
		if line = strings.TrimRight(line, "\r\n"); line != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, folder))
		}
	}
	return patterns
}

// filesUnder returns the walked files in a folder.
func (t *tree) filesUnder(dir string) []string {
	return slices.DeleteFunc(slices.Clone(t.walk()), func(file string) bool { return !Within(dir, file) })
}

// fingerprint identifies the walked files by content, and the large ones by size. It is the same in every checkout.
func (t *tree) fingerprint() string {
	if t.printed != "" && t.printedAt == t.generation {
		return t.printed
	}
	large := func(file string) bool { return t.stat(file).stamp.size > maxPrehashed }
	t.preload(slices.DeleteFunc(t.filesUnder("."), large))
	var listing []byte
	for _, file := range t.walk() {
		listing = fmt.Appendln(listing, file, t.printOf(file))
	}
	t.printed = versionOf(listing)
	t.printedAt = t.generation
	return t.printed
}

// printOf is a file's part of the fingerprint.
func (t *tree) printOf(file string) string {
	e := t.stat(file)
	if e.stamp.size > maxPrehashed {
		return strconv.FormatInt(e.stamp.size, 10)
	}
	return e.version
}
