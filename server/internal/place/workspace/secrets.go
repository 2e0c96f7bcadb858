package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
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
	stores := w.unlessGranted(credentialStores)
	masked := append(slices.Clip(stores), checkout.DataFolder(w.host.Place, "kept"))
	for _, name := range ourRecords {
		masked = append(masked, filepath.Join(w.host.Place.StateDir(), name))
	}
	layout.Masked = w.denied()
	denied := layout.Masked[w.UserRoot()]
	layout.Masked["the home folder"] = masked
	layout.Masked["the agents' settings of "+w.Root] = w.UntrustedAgentFiles()
	w.host.masking.Store(w.Root, w)
	// A layer shows what is beneath masks, and each agent must see its own files.
	others := slices.DeleteFunc(w.unlessGranted(agentsFiles()), func(path string) bool { return slices.Contains(w.Guest.folders(), path) })
	layout.Hidden = slices.Concat(layout.Hidden, others, w.unlessGranted([]string{"~/.gradle/gradle.properties"}))
	layout.Screened = w.screened(slices.Concat(stores, others), denied)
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

// screened lists the folders in which the user may save a secret file anew. The workspace's own cannot be among them,
// since its commands must see each save there.
func (w Workspace) screened(stores, denied []string) []string {
	folders := []string{realpath.Of(w.Env.Get("HOME"))}
	for _, path := range slices.Concat(stores, denied) {
		info, err := os.Stat(path)
		if err == nil && !info.IsDir() || err != nil && slices.Contains(denied, path) {
			folders = append(folders, filepath.Dir(realpath.Of(path)))
		}
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return isWithin(w.Root, folder) })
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
