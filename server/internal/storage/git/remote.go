package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/proc"
)

// Remote is another repository. URL is the one that is pushed to, and may hold a password.
type Remote struct{ Name, URL string }

// RemoteFor returns the named remote, or else the one that git would push a branch to.
func (r Repo) RemoteFor(ctx context.Context, name, branch string) (Remote, error) {
	out, err := r.run(ctx, "", "remote")
	names := strings.Fields(out)
	if err != nil || len(names) == 0 {
		return Remote{}, cmp.Or(err, ext.Errorf(ext.NotFound, "this repository has no remote; add one with `git remote add origin URL`"))
	}
	for _, key := range []string{"branch." + branch + ".pushRemote", "remote.pushDefault", "branch." + branch + ".remote"} {
		if set, _ := r.optional(ctx, "config", "--get", key); name == "" && slices.Contains(names, set) {
			name = set
		}
	}
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	name = cmp.Or(name, "origin")
	if !slices.Contains(names, name) {
		return Remote{}, ext.Errorf(ext.NotFound, "there is no remote %s; set `remote` under [forge] to one of: %s", name, strings.Join(names, ", "))
	}
	address, err := r.line(ctx, "", "remote", "get-url", "--push", "--", name)
	return Remote{name, address}, err
}

// Advertised is what a remote has now.
type Advertised struct {
	// Default is its default branch, and Tips has the commit of each branch.
	Default string
	Tips    map[string]string
}

// Ask lists a remote's branches.
func (r Repo) Ask(ctx context.Context, remote Remote) (now Advertised, err error) {
	out, err := r.shared().run(ctx, "", "ls-remote", "--symref", "--", remote.URL, "HEAD", BranchRef("*"))
	now.Tips = map[string]string{}
	for line := range strings.Lines(out) {
		value, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if target, ok := strings.CutPrefix(value, "ref: "); ok && ref == "HEAD" {
			now.Default = Tip{Ref: target}.Branch()
		} else if branch := (Tip{Ref: ref}).Branch(); branch != "" && !ok {
			now.Tips[branch] = value
		}
	}
	return now, remote.explain("cannot reach", err)
}

// Obtain fetches a remote branch's commit, if we lack it. It moves no ref, so the user's own --force-with-lease still holds.
func (r Repo) Obtain(ctx context.Context, remote Remote, branch, commit string) error {
	if commit == "" || r.Has(ctx, commit) {
		return nil
	}
	_, err := r.shared().run(ctx, "", "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc",
		"--", remote.URL, BranchRef(branch))
	return remote.explain("cannot fetch from", err)
}

// Has reports whether a commit is here.
func (r Repo) Has(ctx context.Context, commit string) bool {
	found, _ := r.Resolve(ctx, commit+"^{commit}")
	return found != ""
}

// Push puts one commit on one branch of a remote, with the user's own settings and hooks. It replaces nothing, unless
// replacing is the very commit that the remote's branch is at.
func (r Repo) Push(ctx context.Context, remote Remote, branch, commit, replacing string) error {
	args := []string{"push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no"}
	if replacing != "" {
		args = append(args, "--force-with-lease="+BranchRef(branch)+":"+replacing)
	}
	out, err := r.asUser().run(ctx, "", append(args, "--", remote.Name, commit+":"+BranchRef(branch))...)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		exit.Stderr = strings.TrimSpace(exit.Stderr + "\n" + out)
	}
	return remote.explain("cannot push to", err)
}

func (r Remote) explain(what string, err error) error {
	exit, ok := errors.AsType[*proc.ExitError](err)
	if !ok {
		return err
	}
	next := "Put that right, and try again."
	if strings.Contains(exit.Stderr, "terminal prompts disabled") {
		next = "Git has no stored sign-in for it; set up a credential helper or an SSH key, and try again."
	}
	return fmt.Errorf("%s %s. Git says:\n%s\n%s", what, r.Name, exit.Stderr, next)
}

// Logged is a commit. Mark is the same after a rebase or an amend that has kept its subject.
type Logged struct {
	ext.Commit
	Mark string
}

// Log lists the commits that tip has and none of some others, oldest first. "" stands for no commit.
func (r Repo) Log(ctx context.Context, tip string, others ...string) ([]Logged, error) {
	revisions := []string{tip}
	for _, other := range others {
		if other != "" {
			revisions = append(revisions, "^"+other)
		}
	}
	return r.logged(ctx, revisions, "--reverse", "--topo-order")
}

// Describe returns those of some commits that are still there.
func (r Repo) Describe(ctx context.Context, commits []string) ([]Logged, error) {
	if len(commits) == 0 {
		return nil, nil
	}
	return r.logged(ctx, commits, "--no-walk", "--ignore-missing")
}

func (r Repo) logged(ctx context.Context, revisions []string, options ...string) (all []Logged, err error) {
	args := slices.Concat([]string{"rev-list", "--no-commit-header", "--format=%H%x00%an%x00%at%x00%s"}, options, []string{"--stdin"})
	out, err := r.run(ctx, strings.Join(revisions, "\n")+"\n", args...)
	for line := range strings.Lines(out) {
		if f := strings.SplitN(strings.TrimSuffix(line, "\n"), "\x00", 4); len(f) == 4 {
			all = append(all, Logged{ext.Commit{ID: f[0], Author: f[1], Subject: f[3]}, strings.Join(f[1:], " ")})
		}
	}
	return all, err
}

// StoredPassword asks the user's credential helpers about an address. Nobody is prompted.
func (r Repo) StoredPassword(ctx context.Context, address string) string {
	silent := r.asUser().with("GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS=", "GCM_INTERACTIVE=never").configured("core.askPass=")
	out, _ := silent.run(ctx, "url="+address+"\n\n", "credential", "fill")
	_, rest, _ := strings.Cut(out, "\npassword=")
	password, _, _ := strings.Cut(rest, "\n")
	return password
}
