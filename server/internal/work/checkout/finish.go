package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
)

// Finish ends a round of review: it sends the comments if there are any, and else commits or keeps the result.
func (m *Manager) Finish(ctx context.Context, request ext.Finish) (ext.Finished, error) {
	c, done, err := m.readyToFinish(ctx, request)
	switch {
	case c == nil:
		return done, err
	case c.Desk != nil:
		return done, ext.Errorf(ext.Invalid, "%s is a task; finish it as one", c.ID)
	case len(c.files)+len(c.Skipped) == 0:
		return done, nothingToReview(c)
	case request.NoCommit:
		return m.keep(ctx, c, keptText)
	}
	mode, err := m.CommitMode(ctx, c.Dir)
	if err != nil {
		return done, err
	}
	return m.commitChange(ctx, c, request, mode)
}

const keptText = "The result is in your files. Nothing was committed."

// readyToFinish returns the change, or else nil and the outcome of sending its comments.
func (m *Manager) readyToFinish(ctx context.Context, request ext.Finish) (ready *change, done ext.Finished, err error) {
	err = m.withChange(ctx, request.ID, func(c *change) (err error) {
		if err := cmp.Or(m.open(c, request.Revision), ext.CheckText("the commit message", request.Message)); err != nil {
			return err
		}
		draft := c.draft()
		if strings.TrimSpace(request.Feedback) != "" {
			if err := cmp.Or(draft.addComment(ext.NewComment{Text: request.Feedback}), draft.checkUnsent()); err != nil {
				return err
			}
		}
		if len(draft.unsent()) > 0 {
			done, err = m.send(ctx, draft)
		} else {
			ready = c
		}
		return err
	})
	return ready, done, err
}

// The commit modes that Finish tells apart.
const (
	afterTask  = "after-task"
	discretion = "discretion"
	generated  = "generated"
	confirm    = "confirm"
)

// commitChange commits a change as it was when c was read. It runs without the lock, as it may wait for hooks and the agent.
func (m *Manager) commitChange(ctx context.Context, c *change, request ext.Finish, mode string) (done ext.Finished, err error) {
	defer func() {
		if err != nil || len(done.Next) > 0 {
			return
		}
		if paths := c.rejectedInHead(ctx); len(paths) > 0 {
			done.Text += fmt.Sprintf("\nHEAD still has rejected lines of %s, from commits that were pulled or rebased. Their removal is in your files, uncommitted.", listed(paths))
		}
	}()
	if err := c.site.needRepository("committing"); err != nil {
		return done, fmt.Errorf("%w, or keep the result with `lanehand review finish %s --no-commit`", err, c.ID)
	}
	offer, rests, err := c.propose(ctx)
	if err != nil {
		return done, err
	}
	request.ID, request.Revision = c.ID, c.Revision
	if len(rests) > 0 && !request.WithMine {
		said := fmt.Sprintf("The changes to %s rest on lines that are not the agent's and are not committed. Nothing was committed.", listed(rests))
		both := request
		both.WithMine = true
		return stopped(request, ext.Finished{Outcome: ext.FinishRestsOnYours, Text: said, Paths: rests}, "Commit Both", both), nil
	}
	if len(offer.paths) == 0 {
		return m.keep(ctx, c, "Nothing is left to commit.")
	}
	var restaged []string
	done, err = m.commitReview(ctx, c, request, offer, mode, func(c *change, made commit) (undo string, err error) {
		undo, restaged, err = m.close(ctx, c, offer, made)
		return undo, err
	})
	if len(restaged) > 0 {
		done.Text += fmt.Sprintf("\nOther versions of the same lines were staged in %s. They were replaced, and undo brings them back.", listed(restaged))
	}
	return done, err
}

// commitReview takes a review's proposal through message, hooks and gate. land runs under the lock, and returns its step.
func (m *Manager) commitReview(ctx context.Context, c *change, request ext.Finish, offer proposal, mode string, land func(*change, commit) (string, error)) (done ext.Finished, err error) {
	request.ID, request.Revision = c.ID, c.Revision
	if strings.TrimSpace(request.Message) == "" {
		if request.Message = m.message(ctx, c, offer, mode); mode == confirm {
			return stopped(request, ext.Finished{Outcome: ext.FinishConfirm, Text: "Confirm the commit message."}, "Commit", request), nil
		}
	}
	offer.message, offer.hooked = request.Message, request.Hooked
	err = m.commit(ctx, offer, func(made commit) error {
		if m.Gate != nil && !request.Untested {
			gate := Gate{Review: c.ID, Session: c.Session, Root: offer.site.Root, Parent: offer.tip.Commit, Commit: made.id, Paths: offer.paths, Reviewed: !request.Unreviewed}
			if err := m.Gate(ctx, gate); err != nil {
				return err
			}
		}
		return m.unchanged(ctx, c, func(c *change) error {
			undo, err := land(c, made)
			said := fmt.Sprintf("Committed %s as %.7s: %s", count(len(offer.paths), "file"), made.id, made.subject())
			done = ext.Finished{Outcome: ext.FinishCommitted, Text: said, Commit: made.id, Message: made.message, Undo: undo}
			return err
		})
	})
	if failed, ok := errors.AsType[*GateError](err); ok {
		anyway := request
		anyway.Untested = true
		done = stopped(request, ext.Finished{Outcome: ext.FinishTestsFailed, Text: failed.Text, Output: failed.Output}, "Commit Anyway", anyway)
		done.Next = append([]ext.FinishStep{{Label: "Send to the Agent", Finish: ext.Finish{ID: c.ID, Feedback: failed.Feedback}}}, done.Next...)
		return done, nil
	}
	if refused, ok := errors.AsType[*git.HookError](err); ok {
		said := fmt.Sprintf("The %s hook refused the commit. Nothing was changed.", refused.Hook)
		feedback := ext.Finish{ID: c.ID, Feedback: prompt.Render("review-hook", git.HookError{Hook: refused.Hook, Output: quote(refused.Output)})}
		return stopped(request, ext.Finished{Outcome: ext.FinishHookFailed, Text: said, Output: refused.Output}, "Send to the Agent", feedback), nil
	}
	if changed, ok := errors.AsType[*HookChanges](err); ok {
		request.Hooked = changed.Tree
		shown := ext.Finished{Outcome: ext.FinishHookChanged, Text: changed.Error(), Paths: changed.Paths, Patch: changed.Patch}
		return stopped(request, shown, "Commit with the Hook's Changes", request), nil
	}
	return done, err
}

// stopped offers the way on from an outcome that leaves the review open, and the way out.
func stopped(request ext.Finish, outcome ext.Finished, label string, next ext.Finish) ext.Finished {
	keep := ext.Finish{ID: request.ID, Revision: request.Revision, NoCommit: true}
	outcome.Message, outcome.Next = request.Message, []ext.FinishStep{{Label: label, Finish: next}, {Label: "Keep Without Committing", Finish: keep}}
	return outcome
}

// unchanged runs work under the lock, if the review's hunks, verdicts and comments are still those of c.
func (m *Manager) unchanged(ctx context.Context, c *change, work func(*change) error) error {
	return m.withChange(ctx, c.ID, func(now *change) error {
		if now.edition() != c.edition() || now.Desk != nil && now.Desk.Held || len(now.unsent()) > 0 {
			return ext.Errorf(ext.Conflict, "the review changed while it was being committed, so nothing was; look at it again")
		}
		return work(now)
	})
}

// message has the agent write the commit's message, where the mode says so and the agent can.
func (m *Manager) message(ctx context.Context, c *change, offer proposal, mode string) string {
	built := review.Message(c.Summaries, offer.paths)
	if mode == generated || mode == confirm || mode == afterTask || c.Session == "" {
		return built
	}
	patch, err := c.site.repo(ctx).Patch(ctx, offer.tip.Commit, offer.tree)
	var answer string
	if err == nil {
		answer, err = m.Sessions.Ask(ctx, c.Session, prompt.Render("review-message", quote(patch)))
	}
	if err != nil {
		m.Log.Info("the agent gave no commit message", zap.Error(err))
		return built
	}
	return cmp.Or(review.MessageIn(answer), built)
}
