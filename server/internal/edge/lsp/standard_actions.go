package lsp

import (
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	ext "lanehand/protocol-ext"
	"lanehand/server/wire"
)

// editorCommand does what a code action of this file offers. Its one argument is a step.
const editorCommand = "lanehand.editor"

// step is what the user can do to a question or a review. One of the fields after Folder is set.
type step struct {
	Folder string         `json:"folder"`
	Answer *ext.Answer    `json:"answer,omitzero"`
	Judge  *ext.Judgement `json:"judge,omitzero"`
	Finish *ext.Finish    `json:"finish,omitzero"`
	// Test and Cover name a review.
	Test  string `json:"test,omitzero"`
	Cover string `json:"cover,omitzero"`
	// Untested is where to look for the next untested hunk from.
	Untested *position `json:"untested,omitzero"`
	// Choice and Review are shown as a document.
	Choice string `json:"choice,omitzero"`
	Review string `json:"review,omitzero"`
}

type titledStep struct {
	title string
	step  step
}

// standardActions offers the answers to open questions anywhere, and verdicts on a review's lines. It reads only memory.
func (s *server) standardActions(params *protocol.CodeActionParams) (actions []protocol.CodeAction) {
	f, kind := s.folderOf(params.TextDocument.URI), protocol.CodeActionKindQuickFix
	if f == nil || s.options.Views || len(params.Context.Only) > 0 && !slices.Contains(params.Context.Only, kind) {
		return nil
	}
	v := f.standard
	v.mu.Lock()
	defer v.mu.Unlock()
	var steps []titledStep
	if params.Context.TriggerKind != protocol.CodeActionTriggerKindAutomatic {
		for _, c := range v.choices {
			steps = append(steps, c.steps()...)
		}
	}
	for _, offered := range append(steps, v.reviewSteps(params.TextDocument.URI, params.Range)...) {
		offered.step.Folder = f.uri.String()
		argument, _ := ext.Marshal(offered.step)
		actions = append(actions, protocol.CodeAction{
			Title: offered.title, Kind: &kind, Command: protocol.Command{Title: offered.title, Command: editorCommand, Arguments: []protocol.LSPAny{argument}},
		})
	}
	return actions
}

// reviewSteps are for the hunks that a range touches, and then for the first of their reviews. The caller holds mu.
func (v *standard) reviewSteps(file uri.URI, place protocol.Range) (steps []titledStep) {
	first, last := int(place.Start.Line), int(place.End.Line)
	if place.End.Character == 0 {
		last = max(first, last-1)
	}
	touched := map[*ext.Review][]ext.Hunk{}
	var reviews []*ext.Review
	for _, spot := range v.spots[file] {
		if spot.first <= last && first <= spot.last {
			if touched[spot.review] == nil {
				reviews = append(reviews, spot.review)
			}
			touched[spot.review] = append(touched[spot.review], spot.hunk)
		}
	}
	for i, review := range reviews {
		own := verdictSteps(review, touched[review])
		// Where reviews overlap, they are finished one after the other.
		if i == 0 {
			own = slices.Concat(own, finishSteps(review), testSteps(review, position{File: file, Line: last}))
		}
		for _, offered := range own {
			if len(reviews) > 1 {
				offered.title += " (" + review.ID + ")"
			}
			steps = append(steps, offered)
		}
	}
	return steps
}

var verdictActions = []struct {
	action  ext.ReviewAction
	verdict ext.Verdict
	verb    string
}{{ext.MayAccept, ext.VerdictAccepted, "Accept"}, {ext.MayReject, ext.VerdictRejected, "Reject"}}

func verdictSteps(review *ext.Review, hunks []ext.Hunk) (steps []titledStep) {
	for _, offered := range verdictActions {
		judgement := ext.Judgement{ID: review.ID, Revision: review.Revision, Verdict: offered.verdict}
		for _, hunk := range hunks {
			if slices.Contains(hunk.Actions, offered.action) {
				judgement.Hunks = append(judgement.Hunks, hunk.ID)
			}
		}
		if len(judgement.Hunks) == 1 {
			steps = append(steps, titledStep{offered.verb + " this change", step{Judge: &judgement}})
		} else if len(judgement.Hunks) > 1 {
			steps = append(steps, titledStep{fmt.Sprintf("%s these %d changes", offered.verb, len(judgement.Hunks)), step{Judge: &judgement}})
		}
	}
	return steps
}

func finishSteps(review *ext.Review) (steps []titledStep) {
	finish, kept := ext.Finish{ID: review.ID, Revision: review.Revision}, review.Pending+review.Accepted
	keep := finish
	keep.NoCommit = true
	for _, offered := range []struct {
		action ext.ReviewAction
		titledStep
	}{
		{ext.MayCommit, titledStep{fmt.Sprintf("Finish review: commit %d of %d changes", kept, kept+review.Rejected), step{Finish: &finish}}},
		{ext.MaySend, titledStep{"Finish review: send the comments", step{Finish: &finish}}},
		{ext.MayKeep, titledStep{"Finish review without a commit", step{Finish: &keep}}},
		{ext.MayReject, titledStep{"Reject the whole review", step{Judge: &ext.Judgement{ID: review.ID, Revision: review.Revision, Verdict: ext.VerdictRejected}}}},
	} {
		if slices.Contains(review.Actions, offered.action) {
			steps = append(steps, offered.titledStep)
		}
	}
	return append(steps, titledStep{"Show the whole review", step{Review: review.ID}})
}

// executeStep outlasts its request, on which an editor may give up while tests run.
func (s *server) executeStep(m *wire.Message, arguments []protocol.LSPAny) (any, error) {
	var chosen step
	if len(arguments) != 1 || ext.Unmarshal(arguments[0], &chosen) != nil {
		return nil, ext.Errorf(ext.Invalid, "%s takes one argument, from a code action", editorCommand)
	}
	address, _ := uri.Parse(chosen.Folder)
	f := s.folderOf(address)
	if f == nil {
		return nil, ext.Errorf(ext.NotFound, "%s is no longer a workspace folder", chosen.Folder)
	}
	m.Release()
	f.standard.take(chosen)
	return nil, nil
}

// take does a step, and says how it went.
func (v *standard) take(chosen step) {
	v.awaitSaves(v.ctx)
	var err error
	switch {
	case chosen.Answer != nil:
		_, err = ext.QuestionAnswer.Call(v.ctx, v.folder, *chosen.Answer)
	case chosen.Judge != nil:
		var judged ext.Judged
		if judged, err = ext.ReviewJudge.Call(v.ctx, v.folder, *chosen.Judge); len(judged.Conflicts) > 0 {
			v.tell(ext.LevelWarning, "Someone else has since edited "+strings.Join(judged.Conflicts, ", ")+"; accept that, or edit it by hand.")
		}
	case chosen.Finish != nil:
		err = v.finish(*chosen.Finish)
	case chosen.Test != "":
		err = v.test(chosen.Test)
	case chosen.Cover != "":
		err = v.cover(chosen.Cover)
	case chosen.Untested != nil:
		err = v.goToUntested(*chosen.Untested)
	case chosen.Review != "":
		err = v.showReview(chosen.Review)
	default:
		err = v.showChoice(chosen.Choice)
	}
	if err != nil {
		v.tell(ext.LevelWarning, err.Error())
	}
}

func (v *standard) finish(request ext.Finish) error {
	v.withdraw(func(c choice) bool { return c.id == request.ID })
	v.tell(ext.LevelInfo, "Finishing the review…")
	finished, err := ext.ReviewFinish.Call(v.ctx, v.folder, request)
	if err == nil {
		v.conclude(request.ID, finished)
	}
	return err
}

// conclude tells how a round has ended, and turns an outcome that leaves the review open into a choice.
func (v *standard) conclude(id string, finished ext.Finished) {
	if finished.Sent != nil {
		go v.report(*finished.Sent)
	}
	details := paragraphs(finished.Text, finished.Message, indented(finished.Output), indented(finished.Patch))
	if finished.Output != "" || finished.Patch != "" {
		v.open(id+"-finish.md", details)
	}
	if len(finished.Next) == 0 {
		v.tell(ext.LevelInfo, finished.Text)
		return
	}
	next := choice{id: id, text: paragraphs(finished.Text, finished.Message), details: details, ofReview: true}
	for _, way := range finished.Next {
		next.options = append(next.options, titledStep{way.Label, step{Finish: &way.Finish}})
	}
	v.offer(next)
}
