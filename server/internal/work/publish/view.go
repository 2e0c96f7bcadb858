package publish

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/pull"
	"lanehand/server/internal/storage/git"
)

// old is the age from which a pull request's description says when it dates from.
const old = 10 * time.Minute

// Known describes the pull requests that are open, or have ended after a time in Unix milliseconds, without asking the forge.
func (p *Publisher) Known(ctx context.Context, since int64) (pulls []ext.Pull) {
	for _, r := range p.all() {
		if r.isOpen() || r.Pull.Ended > since {
			pulls = append(pulls, p.view(ctx, r))
		}
	}
	return pulls
}

// List is Known after asking. One that the forge does not answer for says so.
func (p *Publisher) List(ctx context.Context) ([]ext.Pull, error) {
	h, err := p.checkout(ctx)
	if err != nil {
		return nil, err
	}
	for _, r := range p.all() {
		if r.isOpen() {
			_ = p.withNews(ctx, h, r.Branch, 0, p.followUpUnasked)
		}
	}
	return p.Known(ctx, 0), nil
}

// Get asks about one pull request, which is followed from then on.
func (p *Publisher) Get(ctx context.Context, ref ext.PullRef) (ext.Pull, error) {
	return p.about(ctx, ref, p.followUpUnasked)
}

// Seen waves through all that the user could have been shown of a pull request.
func (p *Publisher) Seen(ctx context.Context, ref ext.PullRef) (ext.Pull, error) {
	_, branch, err := p.toward(ctx, ref)
	if err != nil {
		return ext.Pull{}, err
	}
	shown := p.standing(p.record(branch)).Keys
	return p.about(ctx, ref, func(ctx context.Context, now news) error {
		now.Seen = slices.Concat(now.Seen, shown)
		return p.save(ctx, now.record)
	})
}

func (p *Publisher) about(ctx context.Context, ref ext.PullRef, then func(context.Context, news) error) (ext.Pull, error) {
	h, branch, err := p.toward(ctx, ref)
	if err == nil {
		defer p.nudge()
		err = p.withNews(ctx, h, branch, 0, then)
	}
	return p.view(ctx, p.record(branch)), err
}

// Annotate adds to each goal of a board its pull request.
func (p *Publisher) Annotate(ctx context.Context, board ext.Board) ext.Board {
	for i, goal := range board.Goals {
		if goal.Branch == "" {
			continue
		}
		board.Goals[i].Publishable = goal.Done > 0
		if r := p.record(goal.Branch); r.Pull.Number > 0 {
			view := p.view(ctx, r)
			board.Goals[i].Pull, board.Goals[i].Publishable = &view, slices.Contains(view.Actions, ext.PullMayPublish)
		}
	}
	return board
}

func (p *Publisher) standing(r record) pull.Standing {
	return pull.StandingOf(r.Pull, p.Tasks.Board.Now().Tasks, r.Seen)
}

func (p *Publisher) view(ctx context.Context, r record) ext.Pull {
	view := r.Pull
	if !r.isOpen() {
		view.Text = map[ext.PullState]string{ext.PullMerged: "Merged.", ext.PullClosed: "Closed, and not merged."}[view.State]
		return view
	}
	standing := p.standing(r)
	sentences := standing.Sentences(view)
	if len(standing.Keys) > 0 {
		view.Actions, view.Command = append(view.Actions, ext.PullMayFix), shellquote.Join("lanehand", "pr", "fix", r.Branch)
	}
	if p.isAhead(ctx, r) {
		sentences = append([]string{"The branch has changed since it was published."}, sentences...)
		view.Actions, view.Command = append(view.Actions, ext.PullMayPublish), shellquote.Join("lanehand", "publish", r.Branch)
	}
	if asked := time.UnixMilli(view.Asked); r.problem != nil || time.Since(asked) > old {
		sentences = append([]string{"As of " + asked.Format("Mon 15:04") + ":"}, sentences...)
	}
	if r.problem != nil {
		sentences = append(sentences, "Since then: "+r.problem.Error()+".")
	}
	view.Text = strings.Join(sentences, " ")
	return view
}

// isAhead reports whether the local branch is neither what the pull request has, nor what we pushed to it.
func (p *Publisher) isAhead(ctx context.Context, r record) bool {
	tip, _ := git.Open(p.Tasks.Spaces.Place, ext.CallerOf(ctx).Env).Resolve(ctx, git.BranchRef(r.Branch))
	return tip != "" && tip != r.Pull.Commit && tip != r.Pushed
}
