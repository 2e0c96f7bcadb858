package cli

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"lanehand/server/generated"
)

func TestTheReferenceIsCurrent(t *testing.T) {
	root := newRoot(Config{})
	var page strings.Builder
	page.WriteString("# Commands\n\nThis page is generated from the commands themselves, and `--help` says the same. Every command takes these flags:\n\n")
	fmt.Fprintf(&page, "```text\n%s```\n", root.PersistentFlags().FlagUsages())
	describeBelow(&page, root, "##")
	generated.Check(t, "../../../../docs/reference/commands.md", page.String())
}

func describeBelow(page *strings.Builder, parent *cobra.Command, level string) {
	for _, cmd := range parent.Commands() {
		if cmd.Hidden {
			continue
		}
		fmt.Fprintf(page, "\n%s `%s %s`\n\n%s\n", level, parent.CommandPath(), cmd.Use, cmp.Or(cmd.Long, cmd.Short+"."))
		for _, alias := range cmd.Aliases {
			fmt.Fprintf(page, "`%s %s` is the same.\n", parent.CommandPath(), alias)
		}
		if flags := cmd.LocalFlags().FlagUsages(); flags != "" {
			fmt.Fprintf(page, "\n```text\n%s```\n", flags)
		}
		describeBelow(page, cmd, level+"#")
	}
}
