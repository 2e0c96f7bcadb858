package settings

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/atomicfile"
)

// A repository can bring settings for the agents themselves, with hooks and servers that they run at once.
// Each version of such a file waits for the user's trust, like our own.

const agentsSuffix = ".agents"

var agentFileNames = sync.OnceValue(func() (names []string) {
	for _, profile := range agents.Profiles() {
		names = append(names, profile.Sandbox.Project...)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
})

// runsSomething tells a file of the user's own answers, which changes all the time, from one that needs their trust.
var runsSomething = regexp.MustCompile(`(?i)"(hooks|command|env|\w*helper|\w*plugins|\w*mcp\w*|defaultMode)"\s*:`)

// agentFiles gives each such file or folder, from the work's folder up, the line that stands for its present contents.
func (s Scope) agentFiles() map[string]string {
	files := map[string]string{}
	for dir := s.Dir; len(dir) >= len(s.Root) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for _, name := range agentFileNames() {
			path := filepath.Join(dir, name)
			if text := contentsOf(path); text != "" && (!strings.Contains(name, ".local.") || runsSomething.MatchString(text)) {
				shown := ext.PathText(filepath.ToSlash(path[len(s.Root)+1:]))
				files[path] = fmt.Sprintf("%s, an agent's own settings (version %.8x)", shown, sha256.Sum256([]byte(text)))
			}
		}
	}
	return files
}

// contentsOf returns the text of a file, or the names and texts of those in a folder.
func contentsOf(path string) string {
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	var all strings.Builder
	_ = fs.WalkDir(os.DirFS(filepath.Dir(path)), filepath.Base(path), func(name string, _ fs.DirEntry, _ error) error {
		file := filepath.Join(filepath.Dir(path), name)
		// A worktree may have other line ends than the checkout that was trusted.
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			text, _ := os.ReadFile(file)
			fmt.Fprintf(&all, "%s\x00%s\x00", name, bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
		}
		return nil
	})
	return all.String()
}

func (s Scope) trustedAgentFiles() []string {
	text, _ := os.ReadFile(s.trustFileOf(s.Root) + agentsSuffix)
	return strings.Split(string(text), "\n")
}

// UntrustedAgentFiles lists those that the user has not agreed to as they are now.
func (s Scope) UntrustedAgentFiles() []string {
	files := s.agentFiles()
	if len(files) > 0 {
		trusted := s.trustedAgentFiles()
		maps.DeleteFunc(files, func(_, line string) bool { return slices.Contains(trusted, line) })
	}
	return slices.Sorted(maps.Keys(files))
}

// WithAgentFiles adds those files to what the project's own settings would run or grant.
func (s Scope) WithAgentFiles(trust ext.Trust) ext.Trust {
	lines := slices.Sorted(maps.Values(s.agentFiles()))
	if len(lines) == 0 {
		return trust
	}
	trust.File, trust.Grants = s.projectDir(), slices.Concat(trust.Grants, lines)
	trust.Trusted = trust.Trusted && len(s.UntrustedAgentFiles()) == 0
	trust.Digest = digestOf(trust.Grants)
	return trust
}

// trustAgentFiles keeps earlier versions trusted, since a task may start from a commit that has one.
func (s Scope) trustAgentFiles() error {
	lines := slices.AppendSeq(s.trustedAgentFiles(), maps.Values(s.agentFiles()))
	slices.Sort(lines)
	return atomicfile.Write(s.trustFileOf(s.Root)+agentsSuffix, []byte(strings.Join(slices.Compact(lines), "\n")), 0o600)
}
