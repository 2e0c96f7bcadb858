package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

func (s *shell) permissionsCommand() *cobra.Command {
	var stretch ext.DecisionRange
	history := &cobra.Command{
		Use: "history", Short: "List what was allowed and denied, and by whom or which rule", Args: cobra.NoArgs,
		RunE: s.withAPI(func(ctx context.Context, api ext.Client, _ []string) error {
			decisions, err := ext.DecisionList.Call(ctx, api, stretch)
			if err != nil {
				return err
			}
			return s.print(decisions, func(out io.Writer) {
				for _, d := range decisions {
					outcome := map[bool]string{true: green.paint("allowed"), false: red.paint("denied")}[d.Allowed]
					fmt.Fprintf(out, "%s %s %s\n", faint.paint(time.UnixMilli(d.Time).Format(time.DateTime)), d.Session, plain(d.Action))
					fmt.Fprint(out, indent(outcome+plain(strings.TrimSuffix(" by "+d.By+": "+d.Note, ": "))))
				}
			})
		}),
	}
	history.Flags().StringVar(&stretch.Session, "session", "", "only the session with this `id`")
	history.Flags().IntVar(&stretch.Limit, "limit", 50, "how many of the latest to show")
	return group("permissions", "See remembered rules and past decisions",
		&cobra.Command{
			Use: "list", Short: "List the rules that your answers have stored", Args: cobra.NoArgs,
			RunE: s.withAPI(func(ctx context.Context, api ext.Client, _ []string) error {
				return s.printGrants(ext.GrantList.Call(ctx, api, ext.None{}))
			}),
		},
		&cobra.Command{
			Use: "forget ID", Short: "Remove a remembered rule", Args: arguments(1, 1),
			RunE: s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
				return s.printGrants(ext.GrantForget.Call(ctx, api, ext.GrantRef{ID: args[0]}))
			}),
		},
		history,
	)
}

func (s *shell) printGrants(grants []ext.Grant, err error) error {
	if err != nil {
		return err
	}
	return s.print(grants, func(out io.Writer) {
		if len(grants) == 0 {
			fmt.Fprintln(out, "No rule is remembered. Those in your settings still apply.")
		}
		var rows [][]string
		for _, grant := range grants {
			rows = append(rows, []string{grant.ID, cmp.Or(grant.Session, "project"), grant.Rule})
		}
		table(out, rows)
	})
}
