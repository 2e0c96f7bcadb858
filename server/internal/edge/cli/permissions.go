package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

func (s *shell) permissionsCommand() *cobra.Command {
	var stretch ext.DecisionRange
	history := command("history", "List what was allowed and denied, and by whom or which rule", cobra.NoArgs,
		calling(s, ext.DecisionList, fromFlags(&stretch), printDecisions))
	history.Flags().StringVar(&stretch.Session, "session", "", "only the session with this `id`")
	history.Flags().IntVar(&stretch.Limit, "limit", 50, "how many of the latest to show")
	grant := func(args []string) ext.GrantRef { return ext.GrantRef{ID: args[0]} }
	return group("permissions", "See remembered rules and past decisions",
		command("list", "List the rules that your answers have stored", cobra.NoArgs,
			calling(s, ext.GrantList, none, printGrants)),
		command("forget ID", "Remove a remembered rule", arguments(1, 1),
			calling(s, ext.GrantForget, grant, printGrants)),
		history,
	)
}

func printDecisions(out io.Writer, decisions []ext.Decision) {
	for _, d := range decisions {
		outcome := map[bool]string{true: green.paint("allowed"), false: red.paint("denied")}[d.Allowed]
		fmt.Fprintln(out, faint.paint(time.UnixMilli(d.Time).Format(time.DateTime)), d.Session, plain(d.Action))
		fmt.Fprint(out, indent(outcome+plain(strings.TrimSuffix(" by "+d.By+": "+d.Note, ": "))))
	}
}

func printGrants(out io.Writer, grants []ext.Grant) {
	tabulate(out, grants, "No rule is remembered. Those in your settings still apply.", func(grant ext.Grant) []string {
		return []string{grant.ID, cmp.Or(grant.Session, "project"), grant.Rule}
	})
}
