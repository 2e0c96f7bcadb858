package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	shellwords "mvdan.cc/sh/v3/shell"

	ext "lanehand/protocol-ext"
	"lanehand/server/proc"
)

const walkHelp = `y  accept this hunk        a  accept the rest of this file
n  reject this hunk        d  reject the rest of this file
s  leave it for later      c  comment on it, for the agent
e  edit the file           u  undo the last verdict
t  next untested hunk      v  ask the agent to cover the untested lines
r  run the tests           q  stop; verdicts so far are kept
`

func (s *shell) reviewWalkCommand() *cobra.Command {
	return &cobra.Command{
		Use: "walk [ID]", Short: "Go through the pending hunks one by one; with no id, of all that waits", Args: arguments(0, 1),
		Long: "Shows each pending hunk, and asks what to do with it:\n\n" + walkHelp,
		RunE: s.withProgress(func(ctx context.Context, api ext.Client, args []string) error {
			if s.json {
				return errors.New("a walk is for a person; use `review show --json` with `review accept` and `review reject`")
			}
			ids, err := reviewsMeant(ctx, api, args)
			for i := 0; i < len(ids) && err == nil; i++ {
				w := &walk{shell: s, api: api, id: ids[i], passed: map[string]bool{}}
				if err = w.run(ctx); w.stopped {
					break
				}
			}
			return err
		}),
	}
}

// walk goes through a review. It reads the review again before each hunk, since an edit may change any of them.
type walk struct {
	*shell
	api    ext.Client
	id     string
	review ext.Review
	passed map[string]bool
	// decided holds the hunks of each verdict so far.
	decided [][]string
	// wanted is the hunk to show next, ahead of its turn.
	wanted string
	// told is the result that was last printed.
	told ext.Evidence
	// stopped is true if the user has ended the walk before its last hunk.
	stopped bool
}

func (w *walk) run(ctx context.Context) (err error) {
	for first := true; ; first = false {
		w.review, err = ext.ReviewShow.Call(ctx, w.api, ext.ReviewQuery{ID: w.id})
		if err != nil {
			return err
		}
		if w.review.Busy || w.review.FileCount == 0 {
			printReview(os.Stdout, w.review)
			offerWaysOn(ctx, w.api, os.Stdout, w.review)
			return nil
		}
		tests := *cmp.Or(w.review.Tests, &ext.Evidence{})
		if first {
			printOverview(os.Stdout, w.review)
		} else if tests != w.told {
			printEvidence(os.Stdout, w.review.Tests)
		}
		w.told = tests
		file, open := w.next()
		if len(open) == 0 {
			return w.end(ctx)
		}
		w.show(w.unfolded(ctx, file, open[0]))
		const question = "(%d pending) Accept this hunk [y,n,a,d,s,c,e,u,t,v,r,q,?]? "
		answer, more := w.ask(fmt.Sprintf(question, w.review.Pending))
		if !more || answer == "q" {
			fmt.Println(tally(w.review.ReviewSummary))
			w.stopped = true
			return nil
		}
		if answer == "v" && slices.Contains(w.review.Actions, ext.MayCover) {
			return w.coverReview(ctx, w.api, []string{w.id})
		}
		if err := w.act(ctx, answer, file, open); err != nil {
			fmt.Fprintln(os.Stderr, yellow.paint(err.Error()))
		}
	}
}

// unfolded asks for a file by itself, since it may have been folded only for the size of the whole review.
func (w *walk) unfolded(ctx context.Context, file ext.ReviewFile, hunk ext.Hunk) (ext.ReviewFile, ext.Hunk) {
	if file.Folded == "" {
		return file, hunk
	}
	alone, _ := ext.ReviewShow.Call(ctx, w.api, ext.ReviewQuery{ID: w.id, Path: file.Path})
	for _, whole := range alone.Files {
		if at := slices.IndexFunc(whole.Hunks, func(h ext.Hunk) bool { return h.ID == hunk.ID }); at >= 0 {
			return whole, whole.Hunks[at]
		}
	}
	return file, hunk
}

func (w *walk) show(file ext.ReviewFile, hunk ext.Hunk) {
	fmt.Println()
	printFileHeading(os.Stdout, file)
	printFolded(os.Stdout, w.id, file)
	printHunk(os.Stdout, file.Path, hunk, w.review.Round)
	for _, comment := range w.review.Comments {
		if isOn(comment, file, hunk) {
			printComment(os.Stdout, comment)
		}
	}
}

// next returns the hunk to show, with those after it in its file that are still to be looked at.
func (w *walk) next() (first ext.ReviewFile, open []ext.Hunk) {
	for _, file := range w.review.Files {
		hunks := w.openIn(file)
		if at := slices.IndexFunc(hunks, func(h ext.Hunk) bool { return h.ID == w.wanted }); at >= 0 {
			return file, hunks[at:]
		}
		if len(open) == 0 {
			first, open = file, hunks
		}
	}
	return first, open
}

func (w *walk) openIn(file ext.ReviewFile) []ext.Hunk {
	return slices.DeleteFunc(slices.Clone(file.Hunks), func(h ext.Hunk) bool {
		return h.Verdict != ext.VerdictPending || w.passed[h.ID]
	})
}

// skipToUntested looks among the hunks still to be looked at, from the one after this and round the end.
func (w *walk) skipToUntested(here ext.Hunk) error {
	var open []ext.Hunk
	for _, file := range w.review.Files {
		open = append(open, w.openIn(file)...)
	}
	at := slices.IndexFunc(open, func(h ext.Hunk) bool { return h.ID == here.ID })
	for _, hunk := range slices.Concat(open[at+1:], open[:at]) {
		if len(hunk.Untested) > 0 {
			w.wanted = hunk.ID
			return nil
		}
	}
	return w.noneUntested("no other pending hunk has untested lines")
}

// noneUntested explains why no untested line was found: there is none, or the result is not in.
func (w *walk) noneUntested(known string) error {
	if w.review.Tests == nil || w.review.Tests.State == ext.EvidenceOutOfDate {
		return errors.New("the change has not been tested as it is now; r runs the tests")
	}
	return errors.New(known)
}

func (w *walk) act(ctx context.Context, answer string, file ext.ReviewFile, open []ext.Hunk) error {
	switch answer {
	case "y":
		return w.judge(ctx, ext.VerdictAccepted, open[:1])
	case "n":
		return w.judge(ctx, ext.VerdictRejected, open[:1])
	case "a":
		return w.judge(ctx, ext.VerdictAccepted, open)
	case "d":
		return w.judge(ctx, ext.VerdictRejected, open)
	case "t":
		return w.skipToUntested(open[0])
	case "v":
		return w.noneUntested("no line is known to be untested")
	case "r":
		_, err := ext.ReviewTest.Call(ctx, w.api, ext.ReviewQuery{ID: w.id})
		w.told = ext.Evidence{} // so that the same result is printed again
		return err
	case "s":
		w.passed[open[0].ID] = true
	case "c":
		text, _ := w.ask("Comment: ")
		_, err := ext.ReviewComment.Call(ctx, w.api, ext.NewComment{ID: w.id, Hunk: open[0].ID, Text: text})
		w.passed[open[0].ID] = err == nil
		return err
	case "e":
		ref := ext.ReviewFileRef{ID: w.id, Path: file.Path}
		if _, err := ext.ReviewEditBegin.Call(ctx, w.api, ext.ReviewEdit{ReviewFileRef: ref}); err != nil {
			return err
		}
		failed := editFile(filepath.Join(w.review.Root, file.Path))
		_, err := ext.ReviewEditEnd.Call(ctx, w.api, ref)
		return errors.Join(failed, err)
	case "u":
		if len(w.decided) == 0 {
			return errors.New("there is no verdict to undo")
		}
		last := w.decided[len(w.decided)-1]
		w.decided = w.decided[:len(w.decided)-1]
		_, err := ext.ReviewJudge.Call(ctx, w.api, ext.Judgement{ID: w.id, Verdict: ext.VerdictPending, Hunks: last})
		return err
	default:
		fmt.Fprint(os.Stderr, walkHelp)
	}
	return nil
}

func (w *walk) judge(ctx context.Context, verdict ext.Verdict, hunks []ext.Hunk) error {
	request := ext.Judgement{ID: w.id, Verdict: verdict, Revision: w.review.Revision}
	for _, hunk := range hunks {
		request.Hunks = append(request.Hunks, hunk.ID)
	}
	judged, err := ext.ReviewJudge.Call(ctx, w.api, request)
	if len(judged.Hunks) > 0 {
		w.decided = append(w.decided, judged.Hunks)
	}
	if len(judged.Conflicts) > 0 {
		printJudged(os.Stdout, judged, verdict)
	}
	return err
}

func (w *walk) end(ctx context.Context) error {
	question := "Commit all that is not rejected" + onBranch(w.review.Branch) + " [y], keep it without committing [k], or decide later [Enter]? "
	if slices.Contains(w.review.Actions, ext.MaySend) {
		question = "Send the comments to the agent [y], or decide later [Enter]? "
	}
	canCover := slices.Contains(w.review.Actions, ext.MayCover)
	if canCover {
		question = strings.Replace(question, "or decide", "have the agent cover the untested lines [v], or decide", 1)
	}
	answer, _ := w.ask("\n" + tally(w.review.ReviewSummary) + "\n" + question)
	if answer == "v" && canCover {
		return w.coverReview(ctx, w.api, []string{w.id})
	}
	if answer != "y" && answer != "k" {
		return nil
	}
	done, err := ext.ReviewFinish.Call(ctx, w.api, ext.Finish{ID: w.id, Revision: w.review.Revision, NoCommit: answer == "k"})
	if err != nil {
		return err
	}
	return w.afterFinish(ctx, w.api, w.id, done)
}

// editFile opens the user's editor, and waits for it.
func editFile(path string) error {
	editor, err := shellwords.Fields(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi"), nil)
	if err != nil {
		return fmt.Errorf("cannot read the editor's command in VISUAL or EDITOR: %w", err)
	}
	return proc.Foreground(proc.Cmd{Argv: append(editor, path), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
}

func editText(text string) (string, error) {
	dir, err := os.MkdirTemp("", "lanehand")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "COMMIT_EDITMSG")
	if err := errors.Join(os.WriteFile(path, []byte(text+"\n"), 0o600), editFile(path)); err != nil {
		return "", err
	}
	edited, err := os.ReadFile(path)
	return string(edited), err
}
