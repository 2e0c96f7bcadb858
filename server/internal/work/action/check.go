package action

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
)

// Goal is what an action is to achieve. It is stored with its turn.
type Goal struct {
	// File is to get no new problem, and to lose those with the messages in Gone.
	File string   `json:"file,omitzero"`
	Gone []string `json:"gone,omitzero"`
	// Test is to pass.
	Test string `json:"test,omitzero"`
	// Cover is a file that gets tests, and Covered how it stood before.
	Cover   string           `json:"cover,omitzero"`
	Covered ext.FileCoverage `json:"covered,omitzero"`
}

// Baseline is a file's problems before the agent's work, or why they are not known.
type Baseline struct {
	Problems []ext.Diagnostic
	Unknown  string
}

// Baseline looks at the goal's file.
func (p Project) Baseline(ctx context.Context, goal Goal) Baseline {
	ctx, cancel := context.WithTimeout(ctx, serverLimit)
	defer cancel()
	problems, err := p.Diagnostics(ctx, goal.File)
	if err != nil {
		return Baseline{Unknown: ext.TextOf(err)}
	}
	return Baseline{Problems: problems}
}

// Verdict is what a check has found. With Feedback, the goal is not met.
type Verdict struct{ Text, Feedback string }

// Check says whether the goal is met.
func (p Project) Check(ctx context.Context, goal Goal, before Baseline) (Verdict, error) {
	switch {
	case goal.Test != "":
		test, failed, err := p.run(ctx, goal.Test)
		if ext.CodeOf(err) == ext.NotFound {
			failed, test.Reason, err = true, err.Error(), nil
		}
		if err != nil || !failed {
			return Verdict{Text: "Checked: " + goal.Test + " passes."}, err
		}
		failing := cmp.Or(test.ID, goal.Test)
		return Verdict{"Not fixed: " + failing + " still fails.", prompt.Render("tests-failed", failing+"\n"+prompt.Fence(outputOf(test)))}, nil
	case goal.Cover != "":
		now := p.coverage(ctx, goal.Cover).FileCoverage
		if now.Runnable == 0 {
			return Verdict{Text: "Coverage is not known: no test that Lanehand can run loads this file."}, nil
		}
		return Verdict{Text: fmt.Sprintf("Coverage of %s: %d lines before, and now %d of %d.", now.File, goal.Covered.Covered, now.Covered, now.Runnable)}, nil
	case before.Unknown != "":
		return Verdict{Text: "Not checked: " + before.Unknown}, nil
	}
	after, err := p.Diagnostics(ctx, goal.File)
	if err != nil {
		return Verdict{}, err
	}
	return judge(goal, before.Problems, after), nil
}

// judge goes by messages, as lines move. Each message may stay as often as it was there and was not to be fixed.
func judge(goal Goal, before, after []ext.Diagnostic) Verdict {
	allowed, seen := map[string]int{}, 0
	for _, message := range messagesOf(before) {
		allowed[message]++
	}
	for _, message := range goal.Gone {
		if allowed[message] > 0 {
			allowed[message]--
			seen++
		}
	}
	left := slices.DeleteFunc(slices.Clone(after), func(d ext.Diagnostic) bool {
		message := messagesOf([]ext.Diagnostic{d})[0]
		allowed[message]--
		return allowed[message] >= 0 || !slices.Contains(goal.Gone, message) && d.Severity != "error" && d.Severity != "warning"
	})
	switch {
	case len(left) > 0:
		return Verdict{fmt.Sprintf("Not fixed: line %d has %q.", left[0].Line, messagesOf(left)[0]), prompt.Render("action-again", left)}
	case len(goal.Gone) == 0:
		return Verdict{Text: "Checked: the file has no new problem. The program was not run again."}
	case seen < len(goal.Gone):
		return Verdict{Text: "Checked: the file has no new problem. Whether the one reported is gone is not known, as the language server did not report it."}
	default:
		return Verdict{Text: "Checked: the problem is gone, and the file has no new one."}
	}
}

// messagesOf keeps first lines, which are the same from an editor and from our own server.
func messagesOf(problems []ext.Diagnostic) (messages []string) {
	for _, problem := range problems {
		first, _, _ := strings.Cut(strings.TrimSpace(problem.Message), "\n")
		messages = append(messages, strings.TrimSpace(first))
	}
	return messages
}
