package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

// candidates lists ids for the shell, each with what it stands for.
type candidates func(context.Context, ext.Client) []cobra.Completion

// completeIDs has every command whose usage names an ID offer those of its kind.
func (s *shell) completeIDs(root *cobra.Command) {
	kinds := map[string]candidates{"session": sessionIDs, "task": taskIDs, "review": reviewIDs, "answer": questionIDs}
	for _, top := range root.Commands() {
		list := kinds[top.Name()]
		for _, cmd := range append(top.Commands(), top) {
			words := strings.Fields(cmd.Use)[1:]
			at := slices.IndexFunc(words, func(word string) bool { return strings.Trim(word, "[].") == "ID" })
			if list == nil || at < 0 {
				continue
			}
			cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
				if len(args) < at || len(args) > at && !strings.HasSuffix(words[at], "...") || s.enter(cmd, nil) != nil || !s.Launcher.InProject(cmd.Context(), s.dir) {
					return nil, cobra.ShellCompDirectiveDefault
				}
				api, err := s.observe(cmd.Context(), nil)
				if err != nil {
					return nil, cobra.ShellCompDirectiveError
				}
				return list(cmd.Context(), api), cobra.ShellCompDirectiveNoFileComp
			}
		}
	}
}

func described[T any](things []T, describe func(T) (id, title string)) (all []cobra.Completion) {
	for _, thing := range things {
		id, title := describe(thing)
		all = append(all, cobra.CompletionWithDesc(id, fit(title, 60)))
	}
	return all
}

func sessionIDs(ctx context.Context, api ext.Client) []cobra.Completion {
	sessions, _ := ext.SessionList.Call(ctx, api, ext.None{})
	return described(sessions[max(0, len(sessions)-screenful):], func(s ext.Session) (string, string) { return s.ID, s.Title })
}

func taskIDs(ctx context.Context, api ext.Client) []cobra.Completion {
	page, _ := ext.TaskList.Call(ctx, api, ext.TaskQuery{Since: time.Now().Add(-listedFor).UnixMilli(), Limit: screenful})
	return described(page.Tasks, func(t ext.Task) (string, string) { return t.ID, t.Title })
}

func reviewIDs(ctx context.Context, api ext.Client) []cobra.Completion {
	waiting, _ := awaitingReview(ctx, api)
	return described(waiting, func(item ext.StatusItem) (string, string) { return item.ID, item.Title })
}

func questionIDs(ctx context.Context, api ext.Client) []cobra.Completion {
	open, _ := ext.QuestionList.Call(ctx, api, ext.None{})
	return described(open, func(q ext.Question) (string, string) { return q.ID, q.Text })
}
