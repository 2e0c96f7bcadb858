// Package landing turns reviewed work into commits, and undoes steps.
//
// A landing claims the review, holds the branch, and goes through message, hooks and tests off to the side. One step
// of the journal then moves branch, index and files, and closes the review and its tasks.
package landing

import (
	"cmp"
	"context"
	"slices"
	"sync"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/work/change"
)

// Lander lands the work of one repository. It has no goroutine, and no lock of its own.
type Lander struct {
	change.Config
	Changes *change.Manager
	// hooked remembers what hooks made of a tree, until the user has agreed to it.
	hooked sync.Map
}

// Terms say how a review is finished.
type Terms struct {
	// Hooks is the policy that commit hooks run under.
	Hooks workspace.Policy
	// Extends is an earlier step that is to be undone together with this one.
	Extends string
	// Together are earlier tasks that go into the same commit, in order, and Title is then what they have in common.
	Together []change.Ref
	Title    string
}

// The commit modes.
const (
	AfterTask  = "after-task"
	Discretion = "discretion"
	generated  = "generated"
	confirm    = "confirm"
)

// job is one landing.
type job struct {
	*Lander
	request ext.Finish
	extends string
	// author is the review whose agent hears of a failure.
	author string
	// space is the checkout that the work is meant for, whose settings apply, under the policy for hooks.
	space workspace.Workspace
	// session did the work. It is nil for uncommitted work of the user's.
	session *session.Session
	// summaries are what a commit message is built from, and tested points to the review's own result.
	summaries []string
	tested    reviews.Tested
	// beside is the part of the work that no commit holds.
	beside   []review.Beside
	progress *journal.Progress
}

// Finish ends a round of review: it sends the comments if there are any, and else commits or keeps the result.
// Work that conflicts with the branch, or with the user's edits, is the error *change.Overlap.
func (l *Lander) Finish(ctx context.Context, ref change.Ref, request ext.Finish, terms Terms) (ext.Finished, error) {
	author := cmp.Or(ref.Task, ref.ID)
	if len(terms.Together) == 0 {
		request.ID = author
	}
	progress := journal.NewProgress(l.Events, "Committing "+request.ID)
	defer progress.End()
	var claims change.Claims
	defer func() { claims.Release() }()
	for _, ref := range append(slices.Clone(terms.Together), ref) {
		claim, sent, err := l.Changes.Claim(ctx, ref, request)
		if claim == nil {
			return sent, err
		}
		claims = append(claims, claim)
	}
	j := &job{Lander: l, request: request, author: author, extends: terms.Extends, progress: progress}
	if terms.Title != "" {
		j.summaries = []string{terms.Title}
	}
	return j.finish(ctx, claims, terms.Hooks)
}

func (j *job) finish(ctx context.Context, claims change.Claims, hooks workspace.Policy) (done ext.Finished, err error) {
	claim := claims.Last()
	j.tested = *cmp.Or(claim.Tested, &reviews.Tested{})
	if len(claims) == 1 {
		j.request.Revision = claim.Revision
	}
	for _, each := range claims {
		for i := 0; i < len(each.Summaries) && each.Live(); i++ {
			j.summaries = append(j.summaries, review.Without(each.Summaries[i], each.Dropped()))
		}
		j.beside = append(j.beside, each.Beside()...)
	}
	j.session, _ = j.Sessions.Get(claim.Session)
	env := ext.CallerOf(ctx).Env
	finish := j.finishInPlace
	if claim.Source == reviews.Offer {
		finish = j.finishOffer
		j.space, err = j.Spaces.OfTask(claim.Tasks[0], env, hooks)
	} else {
		j.space, err = j.Spaces.At(ctx, claim.Dir, env, hooks)
	}
	if err == nil {
		done, err = finish(ctx, claims)
	}
	return j.explain(done, err)
}

func (j *job) plan(at *checkout.Checkout, kind ext.UndoKind, title string) *journal.Plan {
	step := journal.Step{Kind: kind, Title: title, Extends: j.extends}
	return &journal.Plan{Step: step, Checkout: at, Progress: j.progress, Hooked: j.space.Policy.IsUser()}
}

const keptText = "The result is in your files. Nothing was committed."

// keep closes a review without a commit.
func (j *job) keep(ctx context.Context, claims change.Claims, p *journal.Plan, said string, fill func() error) (ext.Finished, error) {
	if err := claims.Close(ctx, p, change.Landed{}, fill); err != nil {
		return ext.Finished{}, err
	}
	return ext.Finished{Outcome: ext.FinishKept, Text: said, Undo: p.ID}, nil
}

func nothing() error { return nil }
