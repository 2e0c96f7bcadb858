package publish

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/forge"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/storage/apikey"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/proc"
)

type siteKey struct {
	remote string
	given  forge.Site
}

type linkKey struct {
	site  forge.Site
	token forge.Token
}

// here is the caller's own checkout, and the remote of one branch of it.
type here struct {
	repo     git.Repo
	env      proc.Env
	settings settings.Forge
	remote   git.Remote
}

// checkout is the caller's. From one of our worktrees that is the user's own, whose hooks and settings no agent has written.
func (p *Publisher) checkout(ctx context.Context) (h here, err error) {
	caller, spaces := ext.CallerOf(ctx), p.Tasks.Spaces
	if spaces.Place.Private {
		return h, ext.Errorf(ext.Invalid, "this needs a git repository with a remote, and %s is not in one", spaces.Place.Root)
	}
	space, err := spaces.At(ctx, caller.Dir, caller.Env, workspace.User())
	if err != nil {
		return h, err
	}
	place, err := spaces.Place.Locate(ctx, space.UserRoot(), caller.Env)
	return here{repo: git.Open(place, caller.Env), env: caller.Env, settings: space.Settings.Forge}, err
}

// toward is checkout, with the branch that a target stands for and its remote.
func (p *Publisher) toward(ctx context.Context, ref ext.PullRef) (h here, branch string, err error) {
	if h, err = p.checkout(ctx); err != nil {
		return h, "", err
	}
	if branch, err = p.branchOf(ctx, h.repo, ref.Target); err != nil {
		return h, "", err
	}
	h.remote, err = h.repo.RemoteFor(ctx, h.settings.Remote, branch)
	return h, branch, err
}

// branchOf takes a name as a branch's, or else a goal's, or else as a pull request's number.
func (p *Publisher) branchOf(ctx context.Context, repo git.Repo, target string) (string, error) {
	if target == "" {
		if target = repo.CurrentBranch(ctx); target == "" {
			return "", ext.Errorf(ext.Invalid, "you are on a detached HEAD; name a branch or a goal")
		}
	}
	if repo.CheckBranch(ctx, target) == nil && repo.Has(ctx, git.BranchRef(target)) {
		return target, nil
	}
	board := p.Tasks.Board.Now()
	if goal := board.Goal(target); goal != nil {
		branches := board.BranchesOf(goal)
		if len(branches) != 1 {
			return "", ext.Errorf(ext.Invalid, "%s has no one branch of its own; give it one with `lanehand goal set %[1]s --branch NAME`, or name a branch", goal.ID)
		}
		return git.Tip{Ref: p.Tasks.FollowRename(ctx, git.BranchRef(branches[0]))}.Branch(), nil
	}
	for _, r := range p.all() {
		if r.Branch == target || strconv.Itoa(r.Pull.Number) == strings.TrimPrefix(target, "#") {
			return r.Branch, nil
		}
	}
	return "", ext.Errorf(ext.NotFound, "there is no branch or goal %q", target)
}

// site finds the remote's forge. Its kind is "" if there is none.
func (p *Publisher) site(ctx context.Context, h here) (site forge.Site, err error) {
	key := siteKey{h.remote.URL, forge.Site{Kind: forge.Kind(h.settings.Kind), URL: h.settings.URL}}
	p.mu.Lock()
	site = p.sites[key]
	p.mu.Unlock()
	if site.Kind != "" {
		return site, nil
	}
	site, err = forge.Locate(ctx, key.remote, key.given, h.env)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sites[key] = site
	return site, err
}

// connection is a repository on its forge.
type connection struct {
	forge.Forge
	site     forge.Site
	signedIn bool
}

func (c connection) repository() string { return c.site.URL + "/" + c.site.Path }

// connect looks for the token each time, so that a new sign-in counts at once.
func (p *Publisher) connect(ctx context.Context, h here) (c connection, err error) {
	if c.site, err = p.knownSite(ctx, h); err != nil {
		return c, err
	}
	key := linkKey{c.site, c.site.FindToken(ctx, h.env, apikey.OfForge, h.repo.StoredPassword)}
	c.signedIn = key.token.Value != ""
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.links[key] == nil {
		p.links[key] = forge.NewLink(key.site, key.token, h.env)
	}
	if caller := ext.CallerOf(ctx); caller.Role == ext.RoleUser && c.signedIn {
		p.user = caller
	}
	c.Forge, err = forge.Connect(c.site, p.links[key])
	return c, err
}

func (p *Publisher) knownSite(ctx context.Context, h here) (forge.Site, error) {
	site, err := p.site(ctx, h)
	if err == nil && site.Kind == "" {
		err = ext.Errorf(ext.NotFound, "no GitHub, GitLab or Gitea is known at the remote %s; if it is one, set `kind` and `url` under [forge]", h.remote.Name)
	}
	return site, err
}

// usual is checkout, with the remote of the branch that it is on, if any.
func (p *Publisher) usual(ctx context.Context) (h here, err error) {
	if h, err = p.checkout(ctx); err == nil {
		h.remote, err = h.repo.RemoteFor(ctx, h.settings.Remote, h.repo.CurrentBranch(ctx))
	}
	return h, err
}

// StoreToken keeps a token for the repository's forge, or removes it.
func (p *Publisher) StoreToken(ctx context.Context, given ext.Token) (done ext.Notice, err error) {
	h, err := p.usual(ctx)
	if err != nil {
		return done, err
	}
	site, err := p.knownSite(ctx, h)
	if err != nil {
		return done, err
	}
	if err := apikey.StoreForForge(site.Host(), given.Token); err != nil {
		return done, fmt.Errorf("the system keychain cannot be used (%w); keep the token in a variable instead, as docs/publish.md says", err)
	}
	verb := map[bool]string{true: "has a", false: "has no"}[given.Token != ""]
	return ext.Notice{Level: ext.LevelInfo, Text: "The keychain now " + verb + " token for " + site.Host() + "."}, nil
}

// Branches lists the local ones.
func (p *Publisher) Branches(ctx context.Context) ([]string, error) {
	h, err := p.checkout(ctx)
	if err != nil {
		return nil, err
	}
	return h.repo.Branches(ctx)
}
