package publish

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	ext "lanehand/protocol-ext"
	"lanehand/server/forge"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/storage/git"
)

// plan is one publication, worked out against the remote as it is now.
type plan struct {
	here
	ext.Preview
	request ext.Publication
	// tip goes to the branch, which is at theirs on the remote. replaces is true if tip does not contain that.
	tip, theirs string
	replaces    bool
	// base is the branch to merge into, and baseTip its commit on the remote.
	base, baseTip string
	// to is the forge, unless there is only a push. existing is the open pull request, if there is one.
	to       *connection
	existing forge.Pull
}

// Preview says what Publish would do.
func (p *Publisher) Preview(ctx context.Context, request ext.Publication) (ext.Preview, error) {
	h, branch, err := p.toward(ctx, request.PullRef)
	if err != nil {
		return ext.Preview{}, err
	}
	n, err := p.plan(ctx, h, branch, request)
	return n.Preview, forge.Explain(err)
}

func (p *Publisher) plan(ctx context.Context, h here, branch string, request ext.Publication) (n *plan, err error) {
	n = &plan{here: h, request: request, Preview: ext.Preview{Branch: branch}}
	if n.tip, err = h.repo.Resolve(ctx, git.BranchRef(branch)); n.tip == "" {
		return n, cmp.Or(err, ext.Errorf(ext.NotFound, "the branch %s is gone", branch))
	}
	remote, err := h.repo.Ask(ctx, h.remote)
	if err != nil {
		return n, err
	}
	if branch == remote.Default {
		return n, ext.Errorf(ext.Invalid, "%s is the default branch of %s, which Lanehand never pushes to. "+
			"Publish another, such as one made with `git branch NAME %[1]s`", branch, h.remote.Name)
	}
	n.theirs = remote.Tips[branch]
	if err := p.findPull(ctx, n); err != nil {
		return n, err
	}
	n.base = cmp.Or(request.Base, n.existing.Base, remote.Default)
	n.baseTip = remote.Tips[n.base]
	if n.base == branch || n.baseTip == "" && (n.to != nil || request.Base != "") {
		return n, ext.Errorf(ext.Invalid, "%s has no other branch %q to merge into; name one with --base, or use --push-only", h.remote.Name, n.base)
	}
	if err := n.compare(ctx, remote.Tips, p.record(branch).Pushed); err != nil {
		return n, err
	}
	if n.to != nil {
		n.Opens = n.existing.Number == 0
		if err := p.write(ctx, n); err != nil {
			return n, err
		}
	}
	for _, t := range p.Tasks.Board.Now().Tasks {
		if !t.Closed() && t.Origin.Branch() == branch {
			n.Notes = append(n.Notes, fmt.Sprintf("%s is not committed, so it is not included.", t.ID))
		}
	}
	n.Text, n.Version = n.words(), n.tip+".."+n.theirs
	return n, nil
}

// findPull connects to the forge, if there is one, and looks for the branch's pull request.
func (p *Publisher) findPull(ctx context.Context, n *plan) error {
	if n.request.PushOnly {
		return nil
	}
	if site, err := p.site(ctx, n.here); err != nil || site.Kind == "" {
		n.Notes = append(n.Notes, "No forge is known at "+n.remote.Name+", so no pull request is opened.")
		return err
	}
	to, err := p.connect(ctx, n.here)
	if err != nil {
		return err
	}
	if !to.signedIn {
		return ext.Errorf(ext.Forbidden, "you are not signed in to %s; %s. To push without a pull request, add --push-only", to.site.Host(), to.site.SignIn())
	}
	n.to = &to
	if n.existing, err = to.Find(ctx, n.Branch); err != nil || n.existing.Number > 0 {
		return err
	}
	earlier := p.record(n.Branch)
	if earlier.Pull.Number == 0 || earlier.Repository != to.repository() || n.request.New {
		return nil
	}
	last, err := to.Pull(ctx, earlier.Pull.Number)
	again := shellquote.Join("lanehand", "publish", n.Branch, "--new")
	switch {
	case err != nil:
		return err
	case last.State == ext.PullMerged:
		return ext.Errorf(ext.Conflict, "#%d has been merged. Put further work on a new branch, or open another pull request with `%s`", last.Number, again)
	case last.State == ext.PullClosed:
		return ext.Errorf(ext.Conflict, "#%d has been closed. Reopen it at %s, or open another with `%s`", last.Number, last.URL, again)
	}
	n.existing = last
	return nil
}

// compare lists what would be pushed, and refuses to drop a commit that we did not put there ourselves.
func (n *plan) compare(ctx context.Context, tips map[string]string, pushed string) error {
	if err := n.repo.Obtain(ctx, n.remote, n.Branch, n.theirs); err != nil {
		return err
	}
	if err := n.repo.Obtain(ctx, n.remote, n.base, n.baseTip); err != nil {
		return err
	}
	if n.theirs != "" {
		dropped, err := n.repo.Log(ctx, n.theirs, n.tip)
		if err != nil {
			return err
		}
		if n.replaces = len(dropped) > 0; n.replaces && n.theirs != pushed {
			return n.moved(n.Branch, dropped)
		}
		for _, commit := range dropped {
			n.Notes = append(n.Notes, fmt.Sprintf("It takes off %.7s %s, which you published earlier.", commit.ID, commit.Subject))
		}
	}
	had := []string{n.theirs, n.baseTip}
	// With no base, any branch there may hold the start of this one.
	if n.baseTip == "" {
		known, err := n.repo.Describe(ctx, slices.Collect(maps.Values(tips)))
		if err != nil {
			return err
		}
		for _, commit := range known {
			had = append(had, commit.ID)
		}
	}
	commits, err := n.repo.Log(ctx, n.tip, had...)
	for _, commit := range commits {
		n.Commits = append(n.Commits, commit.Commit)
	}
	return err
}

// moved refuses to go on from a branch that lacks commits of its namesake on the remote.
func (h here) moved(branch string, lacking []git.Logged) error {
	var authors []string
	for _, commit := range lacking {
		authors = append(authors, commit.Author)
	}
	slices.Sort(authors)
	return ext.Errorf(ext.Conflict, "%s has moved on %s, where it has %s that yours lacks, by %s. Take that in with `%s && %s`, and try again",
		branch, h.remote.Name, prompt.Count(len(lacking), "commit"), strings.Join(slices.Compact(authors), " and "),
		shellquote.Join("git", "switch", branch), shellquote.Join("git", "pull", "--rebase", h.remote.Name, branch))
}

func (n *plan) words() string {
	text := fmt.Sprintf("Push %s to %s on %s", prompt.Count(len(n.Commits), "commit"), n.Branch, n.remote.Name)
	if n.tip == n.theirs {
		text = fmt.Sprintf("Push nothing, as %s on %s is up to date", n.Branch, n.remote.Name)
	}
	switch {
	case n.to == nil:
		return text + "."
	case n.existing.Number > 0:
		return fmt.Sprintf("%s, and update pull request #%d into %s.", text, n.existing.Number, n.base)
	default:
		kind := map[bool]string{true: "draft "}[n.request.Draft]
		return fmt.Sprintf("%s, and open a %spull request into %s on %s.", text, kind, n.base, n.to.site.Host())
	}
}
