package landing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/work/change"
)

// commit is one that has been made, and is on no branch yet.
type commit struct {
	id, tree, message, branch string
	// tests is how they went on that very tree, and overridden is true if the user has set them aside.
	tests      ext.Evidence
	overridden bool
}

func (c commit) landed() change.Landed {
	return change.Landed{Commit: c.id, Branch: c.branch, Tests: c.tests}
}

// title names the commit's step.
func (c commit) title() string {
	if c.overridden {
		return c.subject() + " (" + c.tests.Text + ")"
	}
	return c.subject()
}

func (c commit) subject() string {
	subject, _, _ := strings.Cut(c.message, "\n")
	return subject
}

// commit takes a proposal through message, hooks and tests, and hands the commit to land, which returns its step.
func (j *job) commit(ctx context.Context, at *checkout.Checkout, offer change.Proposal, land func(commit) (string, error)) (done ext.Finished, err error) {
	repo := at.Repo(ctx)
	if strings.TrimSpace(j.request.Message) == "" {
		j.request.Message = j.message(ctx, repo, offer)
		if j.space.Settings.Commit.Mode == confirm {
			asked := ext.Finished{Outcome: ext.FinishConfirm, Branch: offer.Tip.Branch()}
			asked.Text = "Confirm the commit message. The commit goes on " + nameOf(offer.Tip) + "."
			return j.stopped(asked, "Commit", j.request), nil
		}
	}
	override := j.override(ctx, offer)
	// A message of the user's or the agent's is theirs, but ours says all that we know.
	if override != nil && j.request.Message == review.Message(j.summaries, offer.Paths) {
		j.request.Message += "\n\nTests: " + override.Text
	}
	hooks, err := repo.Hooks(ctx)
	if err != nil {
		return done, err
	}
	made, err := j.beforeCommit(ctx, hooks, offer)
	if err != nil {
		return done, err
	}
	made.branch = offer.Tip.Branch()
	if made.id, err = repo.Commit(ctx, made.tree, offer.Tip.Commit, made.message); err != nil {
		return done, fmt.Errorf("nothing was changed: %w", err)
	}
	if override != nil {
		made.tests, made.overridden = *override, true
	} else if made.tests, err = j.test(ctx, offer.Tip.Commit, made.id); err != nil {
		return done, err
	}
	undo, err := land(made)
	if err != nil {
		return done, err
	}
	j.afterCommit(ctx, hooks, git.Tip{Ref: offer.Tip.Ref, Commit: made.id})
	said := fmt.Sprintf("Committed %s as %.7s on %s: %s", prompt.Count(len(offer.Paths), "file"), made.id, nameOf(offer.Tip), made.title())
	if made.tests.State == ext.EvidenceIncomplete && !made.overridden {
		said += "\nIts tests are incomplete: " + made.tests.Text
	}
	return ext.Finished{Outcome: ext.FinishCommitted, Text: said, Commit: made.id, Branch: made.branch, Message: made.message, Undo: undo}, nil
}

// message has the agent write the commit's message, where the mode says so and the agent can.
func (j *job) message(ctx context.Context, repo git.Repo, offer change.Proposal) string {
	built := review.Message(j.summaries, offer.Paths)
	if j.session == nil || slices.Contains([]string{generated, confirm, AfterTask}, j.space.Settings.Commit.Mode) {
		return built
	}
	// An agent that is at work on another task cannot write this one's message.
	if working := j.Board.Now().WorkedOnBy(j.session.ID()); working != nil && working.State == ext.TaskRunning {
		return built
	}
	j.progress.Stage("waiting for the agent's commit message")
	patch, err := repo.Patch(ctx, offer.Tip.Commit, offer.Tree)
	var answer string
	if err == nil {
		answer, err = j.session.Ask(ctx, prompt.Render("review-message", prompt.Quote(patch)), "Write the commit message.")
	}
	if err != nil {
		j.Log.Info("the agent gave no commit message", zap.Error(err))
		return built
	}
	return cmp.Or(review.MessageIn(answer), built)
}
