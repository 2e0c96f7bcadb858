package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

func (s *shell) reviewCommand() *cobra.Command {
	comment := func(args []string) ext.CommentRef { return ext.CommentRef{ID: args[0], Comment: args[1]} }
	deleted := func(ref ext.CommentRef) string { return "Deleted " + ref.Comment + "." }
	cmd := group("review", "Review an agent's changes, or your own, hunk by hunk",
		command("list", "List the open reviews", cobra.NoArgs, s.withAPI(s.listReviews)),
		s.reviewShowCommand(),
		command("test ID", "Run a review's tests, with no budget; fail unless they pass", arguments(1, 1),
			s.withProgress(s.testReview)),
		command("cover ID", "Ask the agent for tests of the new lines that no test runs", arguments(1, 1),
			s.withAPI(s.coverReview)),
		command("uncomment ID COMMENT", "Delete a comment that has not been sent", arguments(2, 2),
			confirming(s, ext.ReviewUncomment, comment, deleted)),
		s.verdictCommand("accept", ext.VerdictAccepted, "Accept hunks; a rejected one comes back into its file"),
		s.verdictCommand("reject", ext.VerdictRejected, "Take hunks out of the files"),
		s.reviewStartCommand(), s.reviewWalkCommand(), s.reviewCommentCommand(), s.reviewFinishCommand(),
	)
	cmd.RunE = s.withAPI(s.listReviews)
	if s.interactive {
		cmd.RunE = s.reviewWalkCommand().RunE
	}
	return cmd
}

// awaitingReview lists the tasks and conversations that do, in the order of `status`.
func awaitingReview(ctx context.Context, api ext.Client) ([]ext.StatusItem, error) {
	status, err := ext.GetStatus.Call(ctx, api, ext.StatusQuery{})
	return slices.DeleteFunc(status.NeedsYou, func(item ext.StatusItem) bool { return item.Kind != ext.StatusReview }), err
}

// reviewsMeant returns the reviews that a name stands for: each of a goal's or a queue's, or with no name all that wait.
func reviewsMeant(ctx context.Context, api ext.Client, args []string) (ids []string, err error) {
	if len(args) > 0 {
		return ext.ReviewMembers.Call(ctx, api, ext.TaskRef{ID: args[0]})
	}
	waiting, err := awaitingReview(ctx, api)
	for _, item := range waiting {
		ids = append(ids, item.ID)
	}
	if err == nil && len(ids) == 0 {
		err = errors.New("nothing waits for review; `lanehand review start` reviews what is uncommitted")
	}
	return ids, err
}

func (s *shell) reviewShowCommand() *cobra.Command {
	var query ext.ReviewQuery
	var stat bool
	cmd := command("show [ID] [FILE]", "Show a review's hunks, verdicts and comments; with no id, the first that waits", arguments(0, 2),
		s.withAPI(func(ctx context.Context, api ext.Client, args []string) (err error) {
			if len(args) == 0 {
				if args, err = reviewsMeant(ctx, api, nil); err != nil {
					return err
				}
				args = args[:1]
			}
			query.ID, query.Path = args[0], strings.Join(args[1:], "")
			query.Whole = query.Whole || query.Path != ""
			return show(ctx, s, api, ext.ReviewShow, query, func(out io.Writer, review ext.Review) {
				var page strings.Builder
				if stat {
					printStat(&page, review)
				} else {
					printReview(&page, review)
				}
				offerWaysOn(ctx, api, &page, review)
				s.page(out, page.String())
			})
		}))
	cmd.Flags().BoolVar(&stat, "stat", false, "list its files, without their hunks")
	cmd.Flags().BoolVar(&query.Whole, "whole", false, "unfold generated and very large changes, as naming a file does")
	return cmd
}

// offerWaysOn says what to do with a task whose review is empty, since it waits for the user all the same.
func offerWaysOn(ctx context.Context, api ext.Client, out io.Writer, review ext.Review) {
	if review.FileCount > 0 || review.Busy {
		return
	}
	task, err := ext.TaskGet.Call(ctx, api, ext.TaskRef{ID: review.ID})
	if err != nil || task.State != ext.TaskReview {
		return
	}
	if task.Detail != "" {
		fmt.Fprintln(out, yellow.paint(task.ID+": "+task.Detail))
	}
	for _, way := range waysOnFromNothing {
		if slices.Contains(task.Actions, way.action) {
			fmt.Fprintf(out, way.format+"\n", task.ID)
		}
	}
}

var waysOnFromNothing = []struct {
	action ext.TaskAction
	format string
}{
	{ext.DoMessage, "To send it back: lanehand task message %s TEXT"},
	{ext.DoCommit, "To close it as done: lanehand task commit %s"},
	{ext.DoDismiss, "To put it aside: lanehand task dismiss %s"},
}

func (s *shell) listReviews(ctx context.Context, api ext.Client, _ []string) error {
	open, err := ext.ReviewList.Call(ctx, api, ext.None{})
	if err != nil {
		return err
	}
	empty := "There is nothing to review."
	if open.Uncommitted {
		empty = "No review is open. `lanehand review start` reviews what is uncommitted."
	}
	row := func(review ext.ReviewSummary) []string {
		tests := cmp.Or(review.Tests, &ext.Evidence{})
		return []string{review.ID, tally(review), review.Title, brief(markedTests(tests.State, tests.Text))}
	}
	return s.print(open.Reviews, func(out io.Writer) { tabulate(out, open.Reviews, empty, row) })
}

func (s *shell) reviewStartCommand() *cobra.Command {
	var request ext.NewReview
	cmd := command("start", "Review whatever is uncommitted", cobra.NoArgs,
		calling(s, ext.ReviewStart, fromFlags(&request), func(out io.Writer, review ext.ReviewSummary) {
			const next = "See it with `lanehand review show %[1]s`, or go through it with `lanehand review walk %[1]s`."
			fmt.Fprintf(out, "%s: %s\n"+next+"\n", review.ID, tally(review))
		}))
	cmd.Flags().StringVar(&request.Session, "session", "", "send comments to the session with this `ID`, not to a new one")
	return cmd
}

var (
	hunkID    = regexp.MustCompile(`^[Hh]\d+$`)
	fileLines = regexp.MustCompile(`^(.+):(\d+)(?:-(\d+))?$`)
)

func revisionFlag(cmd *cobra.Command, revision *int) {
	cmd.Flags().IntVar(revision, "revision", 0, "refuse unless the review is still at this `number`")
}

func (s *shell) verdictCommand(verb string, verdict ext.Verdict, short string) *cobra.Command {
	request := ext.Judgement{Verdict: verdict}
	cmd := &cobra.Command{
		Use: verb + " ID [HUNK|FILE]...", Short: short, Args: arguments(1, -1),
		Long: short + ". With no hunk or file it means all. Files are named as `review show` names them.",
		RunE: s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
			request.ID = args[0]
			for _, arg := range args[1:] {
				if hunkID.MatchString(arg) {
					request.Hunks = append(request.Hunks, arg)
				} else {
					request.Paths = append(request.Paths, arg)
				}
			}
			judged, err := ext.ReviewJudge.Call(ctx, api, request)
			if err != nil {
				return err
			}
			if err := s.print(judged, func(out io.Writer) { printJudged(out, judged, verdict) }); err != nil {
				return err
			}
			return s.awaitRound(ctx, request.ID, judged.Sent)
		}),
	}
	revisionFlag(cmd, &request.Revision)
	if verdict == ext.VerdictRejected {
		cmd.Flags().StringVarP(&request.Comment, "message", "m", "", "send this `text` to the agent, for another round")
	}
	return cmd
}

func (s *shell) reviewCommentCommand() *cobra.Command {
	var request ext.NewComment
	cmd := command("comment ID [HUNK|FILE[:LINE[-LINE]]] -m TEXT", "Add feedback for the agent; finishing sends it",
		arguments(1, 2), s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
			if request.ID = args[0]; request.Text == "" {
				return errors.New("say what should change, with -m TEXT")
			}
			place := strings.Join(args[1:], "")
			if lines := fileLines.FindStringSubmatch(place); lines != nil {
				request.Path = lines[1]
				request.Line, _ = strconv.Atoi(lines[2])
				request.EndLine, _ = strconv.Atoi(lines[3])
			} else if hunkID.MatchString(place) {
				request.Hunk = place
			} else {
				request.Path = place
			}
			return show(ctx, s, api, ext.ReviewComment, request, func(out io.Writer, comment ext.Comment) {
				fmt.Fprintf(out, "Added %s. `lanehand review finish %s` sends it to the agent.\n", comment.ID, plain(request.ID))
			})
		}))
	cmd.Flags().StringVarP(&request.Text, "message", "m", "", "the comment's `text`")
	return cmd
}
