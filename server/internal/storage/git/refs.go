package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/proc"
)

// Tip is a ref and the commit that it is at.
type Tip struct {
	// Ref is a branch's full name, or HEAD when that is detached.
	Ref string
	// Commit is "" on a branch that has none yet.
	Commit string
}

// Branch is the short name, or "" for a detached HEAD.
func (t Tip) Branch() string {
	if name, ok := strings.CutPrefix(t.Ref, "refs/heads/"); ok {
		return name
	}
	return ""
}

// Head returns what the checkout is on.
func (r Repo) Head(ctx context.Context) (Tip, error) {
	ref, err := r.optional(ctx, "symbolic-ref", "-q", "HEAD")
	if err != nil {
		return Tip{}, err
	}
	commit, err := r.Resolve(ctx, "HEAD")
	return Tip{cmp.Or(ref, "HEAD"), commit}, err
}

// Resolve returns the object that a name stands for, or "".
func (r Repo) Resolve(ctx context.Context, name string) (string, error) {
	return r.optional(ctx, "rev-parse", "-q", "--verify", "--end-of-options", name)
}

// Trees returns the tree of each commit or tree.
func (r Repo) Trees(ctx context.Context, names ...string) ([]string, error) {
	args := []string{"rev-parse"}
	for _, name := range names {
		args = append(args, name+"^{tree}")
	}
	out, err := r.run(ctx, "", args...)
	return strings.Fields(out), err
}

// Contains reports whether commit is tip or one of its ancestors.
func (r Repo) Contains(ctx context.Context, tip, commit string) (bool, error) {
	if tip == commit || tip == "" || commit == "" {
		return tip == commit, nil
	}
	base, err := r.MergeBase(ctx, tip, commit)
	return base == commit, err
}

// MergeBase returns the latest commit that two have in common, or "".
func (r Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	return r.optional(ctx, "merge-base", a, b)
}

// BuiltOn returns the commit on top of which all of HEAD's latest commits were made in this checkout, going back no further
// than since. It is since unless HEAD came by other means too, such as a pull, a reset or a switch, or has no reflog.
func (r Repo) BuiltOn(ctx context.Context, head, since string) string {
	if head == since {
		return head
	}
	log, _ := r.list(ctx, "log", "-z", "--walk-reflogs", "--max-count=1000", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
	for i, entry := range log {
		commit, action, _ := strings.Cut(entry, " ")
		var earlier string
		if i+1 < len(log) && !strings.HasPrefix(action, "commit (initial)") {
			earlier, _, _ = strings.Cut(log[i+1], " ")
		}
		if commit != head || head == since || earlier != commit && !commitAction.MatchString(action) {
			break
		}
		head = earlier
	}
	return head
}

var commitAction = regexp.MustCompile(`^(commit( \((amend|initial)\))?|cherry-pick|revert|am):`)

// MoveRef moves a ref only if it is still at from. "" is no commit.
// As a transaction, git reports to us before it commits, and so gives up if we have been killed meanwhile.
func (r Repo) MoveRef(ctx context.Context, ref, from, to, reason string) error {
	move := fmt.Sprintf("update %s %s %s", ref, to, from)
	if from == "" {
		move = fmt.Sprintf("create %s %s", ref, to)
	} else if to == "" {
		move = fmt.Sprintf("delete %s %s", ref, from)
	}
	return r.publishing(ctx, []string{to}, func() error {
		_, err := r.run(ctx, "start\n"+move+"\nprepare\ncommit\n", "update-ref", "-m", reason, "--stdin")
		return err
	})
}

// Hooked returns the repository with the user's hooks on, for a move that is theirs as a `git commit` would be.
func (r Repo) Hooked() Repo {
	r.options = nil
	return r
}

const pinPrefix = "refs/lanehand/"

// Pin keeps objects from git's garbage collection, each under a name. An empty id lets go.
func (r Repo) Pin(ctx context.Context, pins map[string]string) error {
	var commands strings.Builder
	for name, id := range pins {
		if id == "" {
			fmt.Fprintf(&commands, "delete %s%s\n", pinPrefix, name)
		} else {
			fmt.Fprintf(&commands, "update %s%s %s\n", pinPrefix, name, id)
		}
	}
	if len(pins) == 0 {
		return nil
	}
	return r.publishing(ctx, slices.Collect(maps.Values(pins)), func() error {
		_, err := r.run(ctx, commands.String(), "-c", "core.logAllRefUpdates=false", "update-ref", "--stdin")
		return err
	})
}

// Pins lists the names that start with a folder, such as "turns/".
func (r Repo) Pins(ctx context.Context, folder string) ([]string, error) {
	out, err := r.run(ctx, "", "for-each-ref", "--format=%(refname:lstrip=2)", pinPrefix+folder)
	return strings.Fields(out), err
}

// underway names the merge, rebase or the like that the checkout is in the middle of, or returns "".
func (r Repo) underway(ctx context.Context) string {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(r.GitDir, name))
		return err == nil
	}
	for _, sign := range []struct{ name, what string }{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"BISECT_LOG", "bisection"},
	} {
		if has(sign.name) {
			return sign.what
		}
		// In a reftable, a ref is no file.
		if strings.HasSuffix(sign.name, "_HEAD") && has("reftable") {
			if commit, _ := r.Resolve(ctx, sign.name); commit != "" {
				return sign.what
			}
		}
	}
	return ""
}

// AtRest refuses a checkout in which something is under way.
func (r Repo) AtRest(ctx context.Context) error {
	if what := r.underway(ctx); what != "" {
		return ext.Errorf(ext.Conflict, "a %s is under way in %s; finish or abort it first", what, r.Root)
	}
	return nil
}

// Holder returns the checkout that is on a branch, or is rebasing or bisecting it, and false if there is none.
func (r Repo) Holder(ctx context.Context, ref string) (Repo, bool, error) {
	items, err := r.list(ctx, "worktree", "list", "--porcelain", "-z")
	var root string
	for _, item := range items {
		if dir, ok := strings.CutPrefix(item, "worktree "); ok {
			root = dir
		}
		if item != "branch "+ref && item != "detached" {
			continue
		}
		place, err := Locate(ctx, root, r.env)
		if item == "detached" && (err != nil || !leftFor(place, ref)) {
			continue
		}
		if err != nil {
			return r, false, fmt.Errorf("the branch is checked out in %s, which cannot be read (`git worktree prune` forgets a lost worktree): %w", root, err)
		}
		return Open(place, r.env), true, nil
	}
	return r, false, err
}

// leftFor reports whether a detached checkout will return to the branch.
func leftFor(place Place, ref string) bool {
	for _, name := range []string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"} {
		data, _ := os.ReadFile(filepath.Join(place.GitDir, name))
		if held := strings.TrimSpace(string(data)); held == ref || "refs/heads/"+held == ref {
			return true
		}
	}
	return false
}

// Commit makes a commit with the user's identity and signing. It moves no ref and runs no hook.
func (r Repo) Commit(ctx context.Context, tree, parent, message string) (string, error) {
	sign, err := r.setting(ctx, "commit.gpgSign", "false")
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	if sign {
		args = append(args, "-S")
	}
	commit, err := r.line(ctx, strings.TrimSpace(message)+"\n", args...)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		return "", fmt.Errorf("git cannot make the commit: %s", exit.Stderr)
	}
	return commit, err
}

// Identity returns the user's name and address, as git would put them on a commit. Either may be "".
func (r Repo) Identity(ctx context.Context) (name, email string) {
	name, _ = r.optional(ctx, "config", "user.name")
	email, _ = r.optional(ctx, "config", "user.email")
	return name, email
}

// ForkPoint returns the commit at which HEAD left a base. For "" that is the remote's main branch, or a local one of a usual name.
func (r Repo) ForkPoint(ctx context.Context, base string) (string, error) {
	candidates := []string{base}
	if base == "" {
		candidates = []string{"refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"}
	}
	for _, name := range candidates {
		if commit, _ := r.Resolve(ctx, name); commit != "" {
			return r.MergeBase(ctx, "HEAD", commit)
		}
	}
	return "", fmt.Errorf("there is no branch %s to compare with; name the base", strings.Join(candidates, " or "))
}

// LastToChange returns the newest commit of tip, and not of base, that changed one of some paths. Its id is "" if none did.
func (r Repo) LastToChange(ctx context.Context, base, tip string, paths []string) (id, subject string, err error) {
	input := tip + "\n^" + base + "\n--\n" + strings.Join(paths, "\n") + "\n"
	out, err := r.line(ctx, input, "rev-list", "--stdin", "-1", "--no-commit-header", "--format=%H %s")
	id, subject, _ = strings.Cut(out, " ")
	return id, subject, err
}
