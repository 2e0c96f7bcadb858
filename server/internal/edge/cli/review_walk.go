package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	shellwords "mvdan.cc/sh/v3/shell"

	ext "lanehand/protocol-ext"
	"lanehand/server/proc"
)

const walkHelp = `y  accept this hunk        a  accept the rest of this file
n  reject this hunk        d  reject the rest of this file
s  leave it for later      c  comment on it, for the agent
e  edit the file           u  undo the last verdict
q  stop; verdicts so far are kept
`

func (s *shell) reviewWalkCommand() *cobra.Command {
	return &cobra.Command{
		Use: "walk ID", Short: "Go through the pending hunks one by one", Long: "Shows each pending hunk, and asks what to do with it:\n\n" + walkHelp, Args: arguments(1, 1),
		RunE: s.withProgress(func(ctx context.Context, api ext.Client, args []string) error {
			if s.json {
				return errors.New("a walk is for a person; use `review show --json` with `review accept` and `review reject`")
			}
			return (&walk{shell: s, api: api, id: args[0], passed: map[string]bool{}}).run(ctx)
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
}

func (w *walk) run(ctx context.Context) (err error) {
	for {
		if w.review, err = ext.ReviewShow.Call(ctx, w.api, ext.ReviewQuery{ID: w.id}); err != nil {
			return err
		}
		file, open := w.next()
		if w.review.Busy || w.review.FileCount == 0 {
			printReview(os.Stdout, w.review)
			return nil
		}
		if len(open) == 0 {
			return w.end(ctx)
		}
		fmt.Println()
		printFileHeading(os.Stdout, file)
		printHunk(os.Stdout, open[0], w.review.Round)
		answer, more := w.ask(fmt.Sprintf("(%d pending) Accept this hunk [y,n,a,d,s,c,e,u,q,?]? ", w.review.Pending))
		if !more || answer == "q" {
			fmt.Println(tally(w.review.ReviewSummary))
			return nil
		}
		if err := w.act(ctx, answer, file, open); err != nil {
			fmt.Fprintln(os.Stderr, yellow.paint(err.Error()))
		}
	}
}

// next returns the first file that has hunks still to be looked at, and those hunks.
func (w *walk) next() (file ext.ReviewFile, open []ext.Hunk) {
	for _, file = range w.review.Files {
		if open = slices.DeleteFunc(slices.Clone(file.Hunks), func(h ext.Hunk) bool { return h.Verdict != ext.VerdictPending || w.passed[h.ID] }); len(open) > 0 {
			break
		}
	}
	return file, open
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
	case "s":
		w.passed[open[0].ID] = true
	case "c":
		text, _ := w.ask("Comment: ")
		_, err := ext.ReviewComment.Call(ctx, w.api, ext.NewComment{ID: w.id, Hunk: open[0].ID, Text: text})
		w.passed[open[0].ID] = err == nil
		return err
	case "e":
		ref := ext.ReviewFileRef{ID: w.id, Path: file.Path}
		if _, err := ext.ReviewEditBegin.Call(ctx, w.api, ref); err != nil {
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
	question := "Commit all that is not rejected [y], keep it without committing [k], or decide later [Enter]? "
	if slices.Contains(w.review.Actions, ext.MaySend) {
		question = "Send the comments to the agent [y], or decide later [Enter]? "
	}
	answer, _ := w.ask("\n" + tally(w.review.ReviewSummary) + "\n" + question)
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
