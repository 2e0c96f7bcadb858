package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	ext "lanehand/protocol-ext"
	"lanehand/server/wire"
)

// screenful is how many tasks a list shows as text unless told otherwise. JSON has them all.
const screenful = 200

// listedFor is how long a finished task stays in the plain list.
const listedFor = 24 * time.Hour

func (s *shell) taskListCommand() *cobra.Command {
	var query ext.TaskQuery
	var states []string
	var all bool
	cmd := command("list [WORD...]", "List tasks, or those that mention the words", cobra.ArbitraryArgs,
		s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
			for _, state := range states {
				query.States = append(query.States, ext.TaskState(state))
			}
			query.Search = strings.Join(args, " ")
			if !all && !s.json && len(args)+len(states) == 0 && query.Section == "" {
				query.Since = time.Now().Add(-listedFor).UnixMilli()
			}
			return s.listTasks(ctx, api, query, func(out io.Writer, page ext.TaskPage) { printTasks(out, page.Tasks) })
		}))
	flags := cmd.Flags()
	flags.StringVar((*string)(&query.Section), "section", "", "only those in plan, incoming, execute, upNext, review or history")
	flags.BoolVar(&all, "all", false, "also those that were finished over a day ago, as with a search or --json")
	flags.StringSliceVar(&states, "state", nil, "only those in this `state`")
	flags.StringVar(&query.Goal, "goal", "", "only those of this `goal`")
	flags.StringVar(&query.Queue, "queue", "", "only those of this `queue`, in its order")
	flags.IntVar(&query.Limit, "limit", 0, "at most this `many`")
	return cmd
}

func (s *shell) historyCommand() *cobra.Command {
	query := ext.TaskQuery{Section: ext.SectionHistory}
	cmd := command("history [WORD...]", "List finished tasks, or those that mention the words, with totals",
		cobra.ArbitraryArgs, s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
			query.Search = strings.Join(args, " ")
			return s.listTasks(ctx, api, query, func(out io.Writer, page ext.TaskPage) {
				rows := [][]string{{"ID", "STATE", "COMMIT", "TIME", "TOKENS", "TITLE", "TESTS", "SUMMARY"}}
				for _, t := range page.Tasks {
					r := t.Result
					rows = append(rows, []string{
						t.ID, string(t.State), fmt.Sprintf("%.7s", cmp.Or(r.Commit, "-")),
						runTime(r.Milliseconds), tokens(r.Usage),
						brief(t.Title), brief(cmp.Or(markedTests(r.TestState, r.Tests), "-")), brief(r.Summary),
					})
				}
				table(out, rows)
				fmt.Fprintf(out, "%s in all: %s, tokens %s%s.\n", count(page.Total, "task"), runTime(page.Milliseconds), tokens(page.Usage), cost(page.Usage))
			})
		}))
	cmd.Flags().StringVar(&query.Goal, "goal", "", "only those of this `goal`")
	cmd.Flags().IntVar(&query.Limit, "limit", 0, "at most this `many`")
	return cmd
}

func (s *shell) listTasks(ctx context.Context, api ext.Client, query ext.TaskQuery, text func(io.Writer, ext.TaskPage)) error {
	if s.json {
		// Passed through undecoded, as there may be many thousands.
		var page wire.Raw
		if err := api.Call(ctx, ext.TaskList.Name, query, &page); err != nil {
			return err
		}
		_, err := fmt.Println(gjson.GetBytes(page, "tasks").Raw)
		return err
	}
	query.Limit = cmp.Or(query.Limit, screenful)
	page, err := ext.TaskList.Call(ctx, api, query)
	if err != nil {
		return err
	}
	return s.print(nil, func(out io.Writer) {
		if page.Total == 0 {
			fmt.Fprintln(out, "No tasks to show. `lanehand task add PROMPT` adds one.")
			return
		}
		if text(out, page); page.Total > len(page.Tasks) {
			fmt.Fprintf(out, "%d more are not shown; narrow the list, or raise --limit.\n", page.Total-len(page.Tasks))
		}
	})
}

func printTasks(out io.Writer, tasks []ext.Task) {
	for _, t := range tasks {
		sayMade(out, t.Made)
	}
	tabulate(out, tasks, "No tasks.", taskRow, taskHeading...)
}

func sayMade(out io.Writer, made string) {
	if made != "" {
		fmt.Fprintln(out, plain(made))
	}
}

var taskHeading = []string{"ID", "STATE", "QUEUE", "GOAL", "TITLE", ""}

func taskRow(t ext.Task) []string {
	state, detail := string(t.State), t.Detail
	if t.Incoming {
		state = "incoming"
	}
	detail = brief(detail)
	if t.State == ext.TaskReview {
		detail = reviewDetail(t)
	}
	if t.Chosen {
		detail = strings.TrimSpace("(on " + t.Branch + ") " + detail)
	}
	return []string{t.ID, state, cmp.Or(t.Queue, "-"), cmp.Or(t.Goal, "-"), brief(t.Title), detail}
}

// reviewDetail has the tests even beside a warning, which must not hide that they fail.
func reviewDetail(t ext.Task) string {
	r := cmp.Or(t.Result, &ext.TaskResult{})
	if len(r.Changed) == 0 {
		return brief(cmp.Or(t.Detail, "no files"))
	}
	facts := count(len(r.Changed), "file") + ", " + brief(markedTests(r.TestState, r.Tests))
	if t.Detail == "" {
		return facts
	}
	return facts + ". " + brief(t.Detail)
}

func printTask(out io.Writer, t ext.TaskDetail) {
	fmt.Fprintf(out, "%s\n%s\n", bold.paint(t.ID+" "+string(t.State)), indent(plain(t.Prompt)))
	r := cmp.Or(t.Result, &ext.TaskResult{})
	spent := ""
	if r.Milliseconds > 0 {
		spent = runTime(r.Milliseconds) + ", tokens " + tokens(r.Usage) + cost(r.Usage)
	}
	for _, line := range [][2]string{
		{"Now", t.Detail}, {"Goal", t.Goal}, {"Queue", t.Queue}, {"After", strings.Join(t.After, ", ")},
		{"Branch", t.Branch}, {"From", t.Link}, {"Filed by", t.FiledBy}, {"Session", t.Session}, {"Plan", t.Plan},
		{"Summary", r.Summary}, {"Changed", ext.PathsText(r.Changed, ", ")},
		{"Tests", markedTests(r.TestState, r.Tests)}, {"Look at", strings.Join(r.Flags, "\n")},
		{"Commit", r.Commit}, {"Spent", spent}, {"Notes", strings.Join(t.Notes, "\n")},
	} {
		if line[1] != "" {
			label := faint.paint(fmt.Sprintf("%-8s", line[0]))
			fmt.Fprintln(out, label, strings.ReplaceAll(plain(line[1]), "\n", "\n         "))
		}
	}
}

func printShared(out io.Writer, plans []ext.SharedPlan) {
	rows := [][]string{{"ID", "STATE", "GOAL", "TITLE"}}
	for _, plan := range plans {
		for _, t := range plan.Tasks {
			rows = append(rows, []string{t.ID, string(t.State), brief(cmp.Or(t.Goal, "-")), brief(t.Title)})
		}
	}
	if len(plans) == 0 {
		rows = [][]string{{"Nobody else has shared a plan."}}
	}
	table(out, rows)
}

// brief fits text into a column.
func brief(text string) string {
	const width = 64
	if short := fmt.Sprintf("%.*s", width, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

func runTime(milliseconds int64) string {
	return (time.Duration(milliseconds) * time.Millisecond).Round(time.Second).String()
}

func tokens(usage ext.Usage) string {
	if usage.InputTokens == nil && usage.OutputTokens == nil {
		return "unknown"
	}
	total := strconv.FormatInt(usage.Tokens(), 10)
	if usage.AtLeast {
		return total + "+"
	}
	return total
}

func cost(usage ext.Usage) string {
	if usage.Cost == nil {
		return ""
	}
	return fmt.Sprintf(", cost %.2f %s", *usage.Cost, usage.Currency)
}
