package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	ext "lanehand/protocol-ext"
)

func (s *shell) questionsCommand() *cobra.Command {
	return command("questions", "List the open questions, each in full", cobra.NoArgs,
		calling(s, ext.QuestionList, none, func(out io.Writer, questions []ext.Question) {
			if len(questions) == 0 {
				fmt.Fprintln(out, "No question waits on you. `lanehand status` shows all else that does.")
			}
			for _, q := range questions {
				fmt.Fprint(out, describeQuestion(q), howToAnswer(q))
			}
		}))
}

func (s *shell) answerCommand() *cobra.Command {
	var input string
	cmd := &cobra.Command{
		Use:   "answer ID CHOICE|TEXT",
		Short: "Answer a question",
		Long:  "Answers a question from `lanehand questions`, which names its choices. To a permission, other text is a denial with that reason.",
		Args:  arguments(2, -1),
		RunE: s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
			open, err := ext.QuestionList.Call(ctx, api, ext.None{})
			if err != nil {
				return err
			}
			asked := ext.Question{ID: args[0]}
			if at := slices.IndexFunc(open, func(q ext.Question) bool { return strings.EqualFold(q.ID, args[0]) }); at >= 0 {
				asked = open[at]
			}
			answer := parseAnswer(asked, strings.Join(args[1:], " "))
			answer.Input = input
			if _, err := ext.QuestionAnswer.Call(ctx, api, answer); err != nil {
				return err
			}
			return s.print(answer, func(out io.Writer) { fmt.Fprintf(out, "Answered %s.\n", plain(answer.ID)) })
		}),
	}
	cmd.Flags().StringVar(&input, "input", "", "change the call's arguments to this `JSON`; an agent's own tool gets it as a suggestion")
	return cmd
}

var replies = []ext.Reply{ext.ReplyAllow, ext.ReplyAlways, ext.ReplyProject, ext.ReplyDeny}

func parseAnswer(q ext.Question, text string) ext.Answer {
	id := q.ID
	for _, option := range q.Options {
		if option.Word != "" && strings.EqualFold(option.Word, text) {
			return ext.Answer{ID: id, Reply: option.Reply}
		}
	}
	if reply := ext.Reply(strings.ToLower(text)); slices.Contains(replies, reply) {
		return ext.Answer{ID: id, Reply: reply}
	}
	return ext.Answer{ID: id, Reply: ext.ReplyText, Text: text}
}

// describeQuestion shows all that would be allowed: the edit, or else the arguments.
func describeQuestion(q ext.Question) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s %s\n", yellow.paint(strings.TrimSpace(q.ID+" "+cmp.Or(q.Task, q.Session))), bold.paint(q.Text))
	if q.Tool != nil {
		out.WriteString(describeCall(*q.Tool, q.Text))
	}
	for _, choice := range q.Choices {
		out.WriteString(indent(plain(choice.Name) + "  " + faint.paint(choice.Description)))
	}
	if q.Why != "" {
		out.WriteString(indent(faint.paint("asked because " + q.Why)))
	}
	if at := slices.IndexFunc(q.Options, func(option ext.Option) bool { return len(option.Rules) > 0 }); at >= 0 {
		out.WriteString(indent(faint.paint("`always` (this session) and `project` go on to allow: " + strings.Join(q.Options[at].Rules, ", "))))
	}
	return out.String()
}

// describeCall leaves out what the question's own words have said.
func describeCall(call ext.ToolCall, said string) (text string) {
	for _, diff := range call.Diffs {
		if len(call.Diffs) > 1 || !strings.HasSuffix(said, filepath.Base(diff.Path)) {
			text += indent(ext.PathText(diff.Path))
		}
		text += indent(paintPatch(diff.Path, diff.Patch))
	}
	arguments := gjson.Parse(call.Input).Map()
	command := arguments["command"].Str
	if text != "" || call.Input == "" || len(arguments) == 1 && command != "" && strings.HasSuffix(said, ": "+command) {
		return text
	}
	return indent(plain(call.Input))
}

// permissionShower says, once for each, what holds a task up.
func permissionShower() func(ext.Questions) {
	var shown sync.Map
	return func(open ext.Questions) {
		for _, q := range open.Questions {
			if _, known := shown.LoadOrStore(q.ID, true); !known && (q.Kind == ext.AskPermission || q.Kind == ext.AskInput) && q.Task != "" {
				fmt.Fprint(os.Stderr, describeQuestion(q), howToAnswer(q))
			}
		}
	}
}

func howToAnswer(q ext.Question) string {
	if q.Tool == nil {
		var rows [][]string
		for _, option := range q.Options {
			rows = append(rows, []string{"lanehand answer " + q.ID + " " + option.Typed(), option.Label})
		}
		var lines strings.Builder
		table(&lines, rows)
		return indent(lines.String())
	}
	return indent(fmt.Sprintf("lanehand answer %s %s", q.ID, strings.Join(q.Words(), "|")))
}

func indent(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n    ") + "\n"
}
