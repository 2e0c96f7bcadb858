package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

func pullRef(args []string) ext.PullRef { return ext.PullRef{Target: strings.Join(args, " ")} }

func (s *shell) publishCommand() *cobra.Command {
	var request ext.Publication
	var yes bool
	cmd := command("publish [BRANCH|GOAL]", "Push one branch, and open or update its pull request", arguments(0, 1),
		s.withAPI(func(ctx context.Context, api ext.Client, args []string) (err error) {
			request.PullRef = pullRef(args)
			if !yes {
				if request.Version, err = s.agreeToPublish(ctx, api, request); err != nil {
					return err
				}
			}
			return show(ctx, s, api, ext.Publish, request, func(out io.Writer, done ext.Published) { fmt.Fprintln(out, plain(done.Text)) })
		}))
	flags := cmd.Flags()
	flags.BoolVarP(&yes, "yes", "y", false, "do it without showing it first")
	flags.BoolVar(&request.Draft, "draft", false, "open the pull request as a draft")
	flags.StringVar(&request.Base, "base", "", "the `branch` to merge into, if not the remote's default one")
	flags.StringVar(&request.Title, "title", "", "the pull request's `title`")
	flags.BoolVar(&request.PushOnly, "push-only", false, "push, and leave the pull request alone")
	flags.BoolVar(&request.New, "new", false, "open another pull request, after the last was closed or merged")
	return cmd
}

// agreeToPublish shows what would be done, and returns the version of that if the user agrees.
func (s *shell) agreeToPublish(ctx context.Context, api ext.Client, request ext.Publication) (string, error) {
	preview, err := ext.PublishPreview.Call(ctx, api, request)
	if err != nil {
		return "", err
	}
	if err := s.print(preview, func(out io.Writer) { printPreview(out, preview) }); err != nil {
		return "", err
	}
	if !s.interactive || s.json {
		return "", errors.New("nothing was pushed; add --yes to publish this")
	}
	if answer, _ := s.ask("Publish? [y/N] "); !strings.HasPrefix(strings.ToLower(answer), "y") {
		fmt.Fprintln(os.Stderr, "Nothing was pushed.")
		return "", errReported
	}
	return preview.Version, nil
}

func printPreview(out io.Writer, preview ext.Preview) {
	if preview.Title != "" {
		fmt.Fprintf(out, "%s\n%s\n", bold.paint(preview.Title), indent(plain(preview.Body)))
	}
	fmt.Fprintln(out, bold.paint(preview.Text))
	for _, commit := range preview.Commits {
		fmt.Fprintf(out, "  %s %s %s\n", yellow.paint(commit.ID[:7]), plain(commit.Subject), faint.paint("("+commit.Author+")"))
	}
	printNotes(out, preview.Notes)
}

func (s *shell) pullCommand() *cobra.Command {
	return group("pr", "Follow the pull requests of published branches",
		command("list", "List them, with their checks and reviews", cobra.NoArgs, calling(s, ext.PullList, none, printPulls)),
		command("show [BRANCH|GOAL]", "Show one's checks and comments", arguments(0, 1), calling(s, ext.PullGet, pullRef, printPull)),
		command("fix [BRANCH|GOAL]", "Queue a task for its failed checks and new comments", arguments(0, 1),
			calling(s, ext.PullFix, pullRef, one(printTasks))),
		command("seen [BRANCH|GOAL]", "Take its failed checks and comments as dealt with", arguments(0, 1),
			calling(s, ext.PullSeen, pullRef, one(printPulls))),
		s.pullTokenCommand(),
	)
}

func (s *shell) pullTokenCommand() *cobra.Command {
	var remove bool
	cmd := command("token", "Keep a token for this repository's forge in the system keychain", cobra.NoArgs,
		s.withAPI(func(ctx context.Context, api ext.Client, _ []string) (err error) {
			var given ext.Token
			if !remove {
				if given.Token, err = readSecret("Token: "); err != nil {
					return err
				}
			}
			return show(ctx, s, api, ext.ForgeToken, given, func(out io.Writer, done ext.Notice) { fmt.Fprintln(out, plain(done.Text)) })
		}))
	cmd.Flags().BoolVar(&remove, "remove", false, "take it out again")
	return cmd
}

func printPulls(out io.Writer, pulls []ext.Pull) {
	tabulate(out, pulls, "No pull requests. `lanehand publish BRANCH` opens one.", func(pull ext.Pull) []string {
		return []string{fmt.Sprint("#", pull.Number), pull.Branch, brief(pull.Title), pull.Text}
	}, "PR", "BRANCH", "TITLE", "")
}

var checkStyles = map[ext.CheckState]style{ext.CheckPassed: green, ext.CheckFailed: red, ext.CheckPending: yellow, ext.CheckSkipped: faint}

func printPull(out io.Writer, pull ext.Pull) {
	fmt.Fprintf(out, "%s\n%s\n%s\n", bold.paint(fmt.Sprintf("#%d %s", pull.Number, pull.Title)), faint.paint(pull.URL), plain(pull.Text))
	for _, check := range pull.Checks {
		fmt.Fprintf(out, "  %s %s %s\n", checkStyles[check.State].paint(fmt.Sprintf("%-7s", check.State)), oneLine(check.Name), faint.paint(brief(oneLine(check.Text))))
	}
	strangers := 0
	for _, remark := range pull.Remarks {
		label := remark.Author
		if remark.Path != "" {
			label += fmt.Sprintf(" on %s:%d", remark.Path, remark.Line)
		}
		if !remark.Writer {
			strangers++
		} else if remark.Text != "" {
			fmt.Fprint(out, indent(cyan.paint(label+":")+" "+plain(remark.Text)))
		}
	}
	if strangers > 0 {
		fmt.Fprintln(out, faint.paint("Left out: "+count(strangers, "comment")+" by people who are not known to have write access."))
	}
	if pull.Command != "" {
		fmt.Fprintln(out, "Next:", cyan.paint(pull.Command))
	}
}

func (s *shell) taskImportCommand() *cobra.Command {
	var want ext.Import
	cmd := command("import [ISSUE...]", "Make drafts of the forge's issues, by number or address; with none, list those that are open",
		cobra.ArbitraryArgs, s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
			if want.Issues = args; len(args) == 0 {
				return show(ctx, s, api, ext.IssueList, ext.None{}, printIssues)
			}
			return show(ctx, s, api, ext.IssueImport, want, printTasks)
		}))
	cmd.Flags().StringVar(&want.Goal, "goal", "", "the `goal` that they belong to, by id or title; a new title creates one")
	return cmd
}

func printIssues(out io.Writer, issues []ext.Issue) {
	tabulate(out, issues, "No issue is open.", func(issue ext.Issue) []string {
		return []string{fmt.Sprint("#", issue.Number), brief(issue.Title), issue.Author, issue.Task}
	}, "ISSUE", "TITLE", "BY", "TASK")
}
