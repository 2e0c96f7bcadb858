package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

func (s *shell) reviewFinishCommand() *cobra.Command {
	var request ext.Finish
	var sendFailure bool
	cmd := &cobra.Command{
		Use: "finish ID", Short: "Commit what is not rejected, or send the comments to the agent", Args: arguments(1, 1),
		Long: "Commits the hunks that are not rejected, and nothing else. If there are comments, they go to the agent instead, for another round.",
		RunE: s.withProgress(func(ctx context.Context, api ext.Client, args []string) error {
			request.ID = args[0]
			done, err := ext.ReviewFinish.Call(ctx, api, request)
			if err == nil && sendFailure && len(done.Next) > 0 && done.Next[0].Finish.Feedback != "" {
				done, err = ext.ReviewFinish.Call(ctx, api, done.Next[0].Finish)
			}
			if err != nil {
				return err
			}
			return s.afterFinish(ctx, api, request.ID, done)
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&request.Message, "message", "m", "", "the commit's `message`")
	flags.BoolVar(&request.NoCommit, "no-commit", false, "keep the result in the working tree")
	flags.BoolVar(&request.WithMine, "with-mine", false, "also commit your uncommitted lines that the hunks rest on")
	flags.BoolVar(&request.Untested, "untested", false, "commit although tests fail")
	noBudgetFlag(cmd, &request.NoBudget)
	flags.StringVar(&request.Hooked, "hooked", "", "commit this `tree`, which a hook made of the reviewed one")
	flags.BoolVar(&sendFailure, "send-failure", false, "if a hook or a test refuses the commit, have the agent fix that")
	revisionFlag(cmd, &request.Revision)
	branchFlags(cmd, &request)
	cmd.MarkFlagsMutuallyExclusive("no-commit", "with-mine")
	return cmd
}

func branchFlags(cmd *cobra.Command, request *ext.Finish) {
	cmd.Flags().StringVar(&request.Onto, "onto", "", "commit on this `branch`, without switching to it; one that is missing is made")
	cmd.Flags().BoolVar(&request.Squash, "squash", false, "make one commit of all of a goal's or a queue's tasks")
}

func noBudgetFlag(cmd *cobra.Command, noBudget *bool) {
	cmd.Flags().BoolVar(noBudget, "no-budget", false, "let the tests take as long as they need")
}

// afterFinish reports an outcome. One that leaves the review open is put to the terminal, or else fails the command.
func (s *shell) afterFinish(ctx context.Context, api ext.Client, id string, done ext.Finished) error {
	for len(done.Next) > 0 {
		fmt.Fprint(os.Stderr, plain(done.Output), paintPatch("", done.Patch), yellow.paint(done.Text), "\n")
		if done.Outcome == ext.FinishConfirm {
			fmt.Fprint(os.Stderr, indent(plain(done.Message)))
		}
		if !s.interactive || s.json {
			for _, step := range done.Next {
				fmt.Fprintf(os.Stderr, "%s: lanehand %s\n", step.Label, commandFor(plain(id), step.Finish))
			}
			if err := s.print(done, func(io.Writer) {}); err != nil {
				return err
			}
			return errReported
		}
		next, err := s.chooseStep(done)
		if err != nil {
			return err
		}
		if done, err = ext.ReviewFinish.Call(ctx, api, next); err != nil {
			return err
		}
	}
	err := s.print(done, func(out io.Writer) {
		fmt.Fprintln(out, plain(done.Text))
		offerUndo(out, done.Undo)
	})
	if err != nil {
		return err
	}
	return s.awaitRound(ctx, id, done.Sent)
}

func commandFor(id string, next ext.Finish) string {
	// The regimen may ask more of unreviewed work, and going on must run those same tests.
	verb := "review finish "
	if next.Unreviewed && !next.Untested && !next.WithMine && next.Hooked == "" && (next.NoBudget || next.Message == "") {
		verb, next.Message = "task commit ", ""
	}
	return verb + shellquote.Join(append([]string{id}, flagsOf(next)...)...)
}

func flagsOf(next ext.Finish) (flags []string) {
	for _, flag := range []struct {
		wanted bool
		words  []string
	}{
		{next.NoCommit, []string{"--no-commit"}},
		{next.Feedback != "", []string{"--send-failure"}},
		{next.Onto != "", []string{"--onto", next.Onto}},
		{next.Squash, []string{"--squash"}},
		{next.WithMine, []string{"--with-mine"}},
		{next.Untested, []string{"--untested"}},
		{next.NoBudget, []string{"--no-budget"}},
		{next.Hooked != "", []string{"--hooked", next.Hooked}},
		{next.Message != "", []string{"-m", "MESSAGE"}},
	} {
		if flag.wanted {
			flags = append(flags, flag.words...)
		}
	}
	return flags
}

func (s *shell) chooseStep(done ext.Finished) (next ext.Finish, err error) {
	for i, step := range done.Next {
		fmt.Fprintf(os.Stderr, "  %d  %s\n", i+1, step.Label)
	}
	if done.Outcome == ext.FinishConfirm {
		fmt.Fprintln(os.Stderr, "  e  Edit the Message, and Commit")
	}
	answer, _ := s.ask("Your choice, or Enter to leave the review open: ")
	if choice, _ := strconv.Atoi(answer); choice >= 1 && choice <= len(done.Next) {
		return done.Next[choice-1].Finish, nil
	}
	if answer != "e" || done.Outcome != ext.FinishConfirm {
		return next, errReported
	}
	next = done.Next[0].Finish
	next.Message, err = editText(done.Message)
	return next, err
}

// awaitRound follows the turn that answers a review's comments. With no one there to answer its questions, it returns at once.
func (s *shell) awaitRound(ctx context.Context, id string, turn *ext.Accepted) error {
	if turn == nil || s.json {
		return nil
	}
	if !s.interactive {
		fmt.Printf("The next round will be in `lanehand review show %s`.\n", plain(id))
		return nil
	}
	cmd := &cobra.Command{}
	cmd.SetContext(ctx)
	return s.following(func(context.Context, ext.Client, []string) (ext.Accepted, error) { return *turn, nil })(cmd, nil)
}

// onBranch completes a sentence about a commit.
func onBranch(branch string) string {
	if branch == "" {
		return ""
	}
	return " on " + plain(branch)
}
