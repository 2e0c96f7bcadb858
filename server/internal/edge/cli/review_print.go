package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	ext "lanehand/protocol-ext"
)

func printOverview(out io.Writer, review ext.Review) {
	stage := fmt.Sprint("round ", review.Round)
	if review.Revision > 0 { // a queue's has none
		stage += fmt.Sprint(", revision ", review.Revision)
	}
	if review.Branch != "" {
		stage += ", for " + review.Branch
	}
	fmt.Fprintf(out, "%s  %s\n", bold.paint(review.ID+" "+review.Title), faint.paint(stage))
	if review.Summary != "" {
		fmt.Fprint(out, indent(plain(review.Summary)))
	}
	printChecks(out, review)
}

func printStat(out io.Writer, review ext.Review) {
	printOverview(out, review)
	fmt.Fprintln(out)
	for _, file := range review.Files {
		printFileHeading(out, file)
	}
}

func printReview(out io.Writer, review ext.Review) {
	printOverview(out, review)
	comments := review.Comments
	printComments := func(here func(ext.Comment) bool) {
		comments = slices.DeleteFunc(comments, func(comment ext.Comment) bool {
			if here(comment) {
				printComment(out, comment)
			}
			return here(comment)
		})
	}
	for _, file := range review.Files {
		fmt.Fprintln(out)
		printFileHeading(out, file)
		printFolded(out, review.ID, file)
		for _, hunk := range file.Hunks {
			printHunk(out, file.Path, hunk, review.Round)
			printComments(func(comment ext.Comment) bool { return isOn(comment, file, hunk) })
		}
		printComments(func(comment ext.Comment) bool { return comment.Path == file.Path })
	}
	fmt.Fprintln(out)
	printComments(func(ext.Comment) bool { return true })
	for _, skipped := range review.Skipped {
		fmt.Fprintln(out, yellow.paint("Not in this review: "+ext.PathText(skipped.Path)+" "+skipped.Reason+"."))
	}
	switch {
	case review.Busy:
		fmt.Fprintln(out, yellow.paint("The agent has not handed the work back; this is the review as its last turn left it."))
	case review.FileCount == 0:
		fmt.Fprintln(out, "There is nothing to review.")
	default:
		fmt.Fprintln(out, tally(review.ReviewSummary))
		fmt.Fprintln(out, faint.paint("lanehand review "+verbsFor(review.ReviewSummary)+" "+review.ID))
	}
}

func verbsFor(review ext.ReviewSummary) string {
	verbs := "accept|reject|comment|finish|walk"
	for _, action := range []ext.ReviewAction{ext.MayTest, ext.MayCover} {
		if slices.Contains(review.Actions, action) {
			verbs += "|" + string(action)
		}
	}
	return verbs
}

func printFileHeading(out io.Writer, file ext.ReviewFile) {
	status := string(file.Status)
	if file.OldPath != "" {
		status += " from " + ext.PathText(file.OldPath)
	}
	fmt.Fprintln(out, bold.paint(ext.PathText(file.Path)), faint.paint(status), green.paint(fmt.Sprint("+", file.Added)), red.paint(fmt.Sprint("-", file.Removed)))
	for _, note := range file.Notes {
		// A change that has no lines says this in place of its patch.
		if file.Hunks[0].Patch != note+"\n" {
			fmt.Fprintln(out, yellow.paint(note))
		}
	}
}

func printFolded(out io.Writer, review string, file ext.ReviewFile) {
	if file.Folded != "" {
		whole := shellquote.Join("lanehand", "review", "show", review, ext.PathText(file.Path))
		fmt.Fprintln(out, yellow.paint("Folded, as "+file.Folded+". To see it: "+whole))
	}
}

var verdictStyles = map[ext.Verdict]style{ext.VerdictPending: yellow, ext.VerdictAccepted: green, ext.VerdictRejected: red}

func printHunk(out io.Writer, path string, hunk ext.Hunk, round int) {
	label := string(hunk.Verdict)
	switch {
	case hunk.Conflict:
		label += ", conflict: someone else has edited these lines since"
	case hunk.Yours:
		label += ", your edit"
	case round > 1 && hunk.Round == round:
		label += ", new in this round"
	}
	fmt.Fprintln(out, bold.paint(hunk.ID), verdictStyles[hunk.Verdict].paint(label))
	printTested(out, hunk)
	fmt.Fprint(out, paintUntested(path, hunk))
}

// isOn reports whether a comment is about a hunk, or about one of its lines. Only its line is left once the agent has
// rewritten its hunk.
func isOn(comment ext.Comment, file ext.ReviewFile, hunk ext.Hunk) bool {
	if slices.ContainsFunc(file.Hunks, func(each ext.Hunk) bool { return each.ID == comment.Hunk }) {
		return comment.Hunk == hunk.ID
	}
	offset := comment.Line - hunk.Current.Start
	return comment.Path == file.Path && offset >= 0 && offset < hunk.Current.Count
}

func printComment(out io.Writer, comment ext.Comment) {
	label := comment.ID
	if comment.Line > 0 {
		label += fmt.Sprintf(" on line %d", comment.Line)
	}
	if comment.By != "" {
		label += ", by " + comment.By
	} else if !comment.Sent {
		label += ", not sent yet"
	}
	fmt.Fprint(out, indent(cyan.paint(label+":")+" "+plain(comment.Text)))
	if comment.Reply != "" {
		fmt.Fprint(out, indent(cyan.paint("Reply:")+" "+plain(comment.Reply)))
	}
}

func printJudged(out io.Writer, judged ext.Judged, verdict ext.Verdict) {
	fmt.Fprintf(out, "%s %s. %s\n", count(len(judged.Hunks), "hunk"), verdict, tally(judged.Review))
	if len(judged.Conflicts) > 0 {
		fmt.Fprintln(out, yellow.paint("Conflict: "+strings.Join(judged.Conflicts, ", ")+" stayed, since someone else has edited those lines. Edit them by hand, or accept them."))
	}
	if tests := judged.Review.Tests; tests != nil && tests.State == ext.EvidenceOutOfDate {
		printEvidence(out, tests)
	}
	offerUndo(out, judged.Undo)
}

func tally(review ext.ReviewSummary) string {
	var parts []string
	for i, n := range []int{review.Pending, review.Accepted, review.Rejected} {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", []string{"pending", "accepted", "rejected"}[i]))
		}
	}
	if review.Unsent > 0 {
		parts = append(parts, count(review.Unsent, "comment")+" to send")
	}
	return count(review.FileCount, "file") + ": " + cmp.Or(strings.Join(parts, ", "), "no hunks")
}
