package workspace

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/rules/remade"
	"lanehand/server/internal/storage/userdir"
	"lanehand/server/proc"
	"lanehand/server/proc/sandbox"
	"lanehand/server/realpath"
	"lanehand/server/secret"
)

// credentialStores are written as for agents.Expand.
var credentialStores = []string{
	"~/.ssh", "~/.gnupg", "~/.password-store", "~/.pki", "~/.1password", "$XDG_DATA_HOME/keyrings", "$XDG_DATA_HOME/kwalletd",
	"$XDG_CONFIG_HOME/op", "$XDG_CONFIG_HOME/sops", "$XDG_CONFIG_HOME/Bitwarden CLI", "~/.vault-token",
	"~/.aws", "~/.azure", "$XDG_CONFIG_HOME/gcloud", "~/.oci", "~/.kube", "~/.docker", "$XDG_CONFIG_HOME/containers/auth.json", "~/.terraform.d",
	"~/.pulumi/credentials.json", "$XDG_CONFIG_HOME/doctl", "~/.fly", "$XDG_CONFIG_HOME/rclone", "~/.s3cfg", "~/.boto", "~/.databrickscfg",
	"~/.git-credentials", "$XDG_CONFIG_HOME/git/credentials", "$XDG_CACHE_HOME/git/credential", "$XDG_CONFIG_HOME/gh", "$XDG_CONFIG_HOME/glab-cli",
	"$XDG_CONFIG_HOME/hub", "$XDG_CONFIG_HOME/tea", "~/.tea", "$XDG_DATA_HOME/forgejo-cli",
	"$XDG_CONFIG_HOME/github-copilot", "$XDG_CACHE_HOME/huggingface/token", "~/.netrc", "~/.pgpass", "~/.my.cnf",
	"~/.npmrc", "~/.yarnrc.yml", "~/.pypirc", "$XDG_CONFIG_HOME/pip/pip.conf", "~/.pip/pip.conf", "$XDG_CONFIG_HOME/pypoetry/auth.toml",
	"~/.cargo/credentials", "~/.cargo/credentials.toml", "~/.gem/credentials", "~/.m2/settings.xml", "$XDG_CONFIG_HOME/composer/auth.json",
	"~/.mozilla", "~/.thunderbird", "$XDG_CONFIG_HOME/google-chrome", "$XDG_CONFIG_HOME/chromium", "$XDG_CONFIG_HOME/BraveSoftware",
	"$XDG_CONFIG_HOME/microsoft-edge", "~/snap/firefox", "~/snap/chromium", "~/.var/app", "$XDG_CONFIG_HOME/Code", "$XDG_CONFIG_HOME/Cursor",
	"$XDG_CONFIG_HOME/Slack", "~/.Xauthority",
	"~/.bash_history", "~/.zsh_history", "$XDG_DATA_HOME/fish/fish_history", "~/.python_history", "~/.psql_history", "~/.mysql_history",
}

// ourRecords are the entries of the repository's state folder that hold conversations, and the files of snapshots.
var ourRecords = []string{"state.db", "state.db-wal", "state.db-shm", "blobs", "desks"}

func (w Workspace) hideSecrets(layout *sandbox.Layout) {
	masked := append(w.unlessGranted(credentialStores), checkout.DataFolder(w.host.Place, "kept"))
	for _, name := range ourRecords {
		masked = append(masked, filepath.Join(w.host.Place.StateDir(), name))
	}
	layout.Masked = w.denied()
	layout.Masked["the home folder"] = masked
	layout.Masked["the agents' settings of "+w.Root] = w.UntrustedAgentFiles()
	w.host.masking.Store(w.Root, w)
	// A layer shows what is beneath masks, and each agent must see its own files.
	others := slices.DeleteFunc(w.unlessGranted(agentsFiles()), func(path string) bool { return slices.Contains(w.Guest.folders(), path) })
	layout.Hidden = slices.Concat(layout.Hidden, others, w.unlessGranted([]string{"~/.gradle/gradle.properties"}))
	// Our own objects have the user's uncommitted files, which only a scratch worktree is made from.
	if tree := w.tree(); w.Guest == nil && (tree == nil || !tree.Label().Disposable) {
		layout.Hidden = append(layout.Hidden, w.host.Place.OwnObjects())
	}
	// What is granted may lie in a shared folder, which is otherwise out of view.
	for _, path := range w.realPaths(w.Settings.Sandbox.Readable) {
		if !isWithinAny(layout.Writable, path) && !isWithinAny(layout.Hidden, path) {
			layout.Protected = append(layout.Protected, path)
		}
	}
}

func (w Workspace) denied() map[string][]string {
	return map[string][]string{w.UserRoot(): w.deniedIn(w.UserRoot()), w.Root: w.deniedIn(w.Root)}
}

// maskNewMatches hides the files that a wildcard has come to cover. It goes by the latest settings, which w's may not be.
func (w Workspace) maskNewMatches(box *sandbox.Bubblewrap) error {
	latest, known := w.host.masking.Load(w.Root)
	if !known || len(latest.(Workspace).Settings.Permissions.Deny) == 0 {
		return nil
	}
	return box.Mask(latest.(Workspace).denied())
}

var agentsFiles = sync.OnceValue(func() (paths []string) {
	for _, profile := range agents.Profiles() {
		paths = slices.Concat(paths, profile.State, profile.Sandbox.Private)
	}
	return paths
})

// unlessGranted expands paths, and leaves out those that the user has named, works in or runs programs from. Where they have named only
// something within a folder, the rest of that folder stands for it.
func (w Workspace) unlessGranted(written []string) (paths []string) {
	granted := slices.Concat(w.readable(), []string{w.Root, realpath.Of(userdir.Data(w.Env))}, filepath.SplitList(w.Env.Get("PATH")))
	var add func(path string)
	add = func(path string) {
		target := realpath.Of(path)
		if slices.Contains(granted, target) {
			return
		}
		if !slices.ContainsFunc(granted, func(inner string) bool { return isWithin(target, inner) }) {
			paths = append(paths, path)
			return
		}
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			add(filepath.Join(path, entry.Name()))
		}
	}
	for _, path := range written {
		if path = agents.Expand(path, w.Env); path != "" {
			add(path)
		}
	}
	return paths
}

// deniedIn lists what deny rules cover of a checkout.
func (w Workspace) deniedIn(root string) (paths []string) {
	project := root + strings.TrimPrefix(w.Settings.ProjectDir, w.Root)
	for _, rule := range w.Settings.Permissions.Deny {
		// A rule such as "docker" is for the program, and not for a folder that happens to have its name.
		if _, missing := w.Env.LookPath(rule, ""); missing == nil && !strings.ContainsAny(rule, "/.") {
			continue
		}
		glob := cmp.Or(agents.Expand(rule, w.Env), rule)
		base, pattern := doublestar.SplitPattern(filepath.ToSlash(strings.TrimSuffix(strings.TrimSuffix(glob, "/**"), "/")))
		if !filepath.IsAbs(base) {
			base = filepath.Join(project, base)
		}
		paths = append(paths, w.host.matching(base, pattern)...)
	}
	// Hiding the whole checkout would only make every command fail.
	return slices.DeleteFunc(paths, func(path string) bool { return isWithin(path, root) })
}

// search is what a glob matched a moment ago.
type search struct {
	paths []string
	until time.Time
}

// A search holds for this many times as long as it took, so that a large tree is not walked for every command.
const searchLasts = 20

// withCopies adds to a file's name those under which editors keep its text: Vim, Emacs, JetBrains' and VS Code.
func withCopies(name string) []string {
	swap := "." + strings.TrimPrefix(name, ".")
	return []string{name, swap + ".swp", swap + ".swo", name + "~", "#" + name + "#", name + "___jb_tmp___", name + "___jb_old___", name + ".vsctmp"}
}

// matching returns the files and folders below base that a glob matches, and editors' copies of them. A plain name is
// returned even if it is not there yet.
func (h *Host) matching(base, pattern string) (paths []string) {
	if !strings.ContainsAny(pattern, `*?[{\`) {
		for _, name := range withCopies(pattern) {
			paths = append(paths, filepath.Join(base, name))
		}
		return paths
	}
	folders, last := path.Split(pattern)
	copies := folders + "{" + strings.Join(withCopies(last), ",") + "}"
	if last, ok := h.searches.Load([2]string{base, pattern}); ok && time.Now().Before(last.(search).until) {
		return last.(search).paths
	}
	began := time.Now()
	deep, depth := strings.Contains(pattern, "**"), strings.Count(pattern, "/")
	_ = fs.WalkDir(os.DirFS(base), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return nil //nolint:nilerr // what we cannot read, no command can
		}
		matched := doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(copies, name)
		if matched {
			paths = append(paths, filepath.Join(base, name))
		}
		foreign := entry.Name() == ".git" || remade.Folder(entry.Name(), func(string) bool { return false }) == remade.Dependencies
		if entry.IsDir() && (matched || foreign || !deep && strings.Count(name, "/") >= depth) {
			return fs.SkipDir
		}
		return nil
	})
	h.searches.Store([2]string{base, pattern}, search{paths, time.Now().Add(searchLasts * time.Since(began))})
	return paths
}

// VisibleEnv is the environment without what the sandbox withholds from commands.
func (w Workspace) VisibleEnv() proc.Env {
	if !w.Sandboxed() {
		return w.Env
	}
	return w.withoutSecrets(w.Env)
}

// withoutSecrets withholds the variables that look secret, but for the agent's own and those that the user passes on.
func (w Workspace) withoutSecrets(env proc.Env) (kept proc.Env) {
	passed := append(slices.Clip(w.Settings.Sandbox.Env), ext.TokenVariable)
	if w.Guest != nil {
		passed, env = append(passed, w.Guest.Variables...), env.With(w.Guest.Env...)
	}
	kept = proc.Env{}
	for _, entry := range env.With() {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case proc.NameMatches(passed, name):
			kept = append(kept, entry)
		case proc.NameMatches(registryVariables, name):
			kept = append(kept, withoutSignIns(entry))
		// What Lanehand itself has set for the command is no secret of the user's.
		case !secret.Guards(name, value) || w.Env.Get(name) != value && w.Guest == nil:
			kept = append(kept, entry)
		}
	}
	return kept
}
