package git

import (
	"context"
	"strings"

	ext "lanehand/protocol-ext"
)

// BranchRef is the full name of a branch.
func BranchRef(name string) string { return "refs/heads/" + name }

// CheckBranch refuses a name that git would not give a branch.
func (r Repo) CheckBranch(ctx context.Context, name string) error {
	// Git would expand a name such as @{-1}, so it has to come back as it was.
	if exact, _ := r.line(ctx, "", "check-ref-format", "--branch", name); exact != name || name == "" || name == "@" {
		return ext.Errorf(ext.Invalid, "%q cannot name a branch; `git help check-ref-format` has the rules", name)
	}
	return nil
}

// Branches lists the short names of the local branches, latest first.
func (r Repo) Branches(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "", "for-each-ref", "--sort=-committerdate", "--format=%(refname:lstrip=2)", "refs/heads/")
	return strings.Fields(out), err
}

// OnRemote returns the remote-tracking branch of a name, such as origin/name, if exactly one remote has it.
func (r Repo) OnRemote(ctx context.Context, name string) string {
	out, _ := r.run(ctx, "", "for-each-ref", "--format=%(refname)", "refs/remotes/*/"+name)
	if found := strings.Fields(out); len(found) == 1 && strings.HasSuffix(found[0], "/"+name) {
		return found[0]
	}
	return ""
}

// NowCalled returns the full name that a branch has now. That is ref itself, unless it is gone and the reflogs say that
// it was renamed.
func (r Repo) NowCalled(ctx context.Context, ref string) string {
	exists := func(ref string) bool {
		commit, err := r.Resolve(ctx, ref)
		return commit != "" || err != nil
	}
	if !strings.HasPrefix(ref, BranchRef("")) || exists(ref) {
		return ref
	}
	const mark = "Branch: renamed "
	log, _ := r.list(ctx, "log", "-z", "--walk-reflogs", "--branches", "--no-show-signature", "--format=%gs",
		"--fixed-strings", "--grep-reflog="+mark, "--")
	renamed := map[string]string{}
	for _, entry := range log {
		old, now, _ := strings.Cut(strings.TrimPrefix(entry, mark), " to ")
		if renamed[old] == "" {
			renamed[old] = now
		}
	}
	now := ref
	for range renamed {
		if now = renamed[now]; now != "" && exists(now) {
			return now
		}
	}
	return ref
}

// CurrentBranch is the short name of the branch that the checkout is on, or "".
func (r Repo) CurrentBranch(ctx context.Context) string {
	ref, _ := r.optional(ctx, "symbolic-ref", "-q", "HEAD")
	return Tip{Ref: ref}.Branch()
}
