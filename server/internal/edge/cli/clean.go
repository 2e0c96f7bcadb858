package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

func (s *shell) cleanCommand() *cobra.Command {
	return command("clean", "Remove Lanehand's worktrees, refs and caches; tasks and conversations stay", cobra.NoArgs,
		s.withAPI(func(ctx context.Context, api ext.Client, _ []string) error {
			cleaned, err := ext.Clean.Call(ctx, api, ext.None{})
			if err != nil {
				return err
			}
			// The daemon remembers what the caches held. It may hang up before it has answered.
			_, _ = ext.DaemonStop.Call(ctx, api, ext.None{})
			return s.print(cleaned, func(out io.Writer) {
				fmt.Fprintf(out, "Removed %s, the snapshots and the caches.\n", count(cleaned.Worktrees, "worktree"))
				printNotes(out, cleaned.Notes)
				for _, name := range cleaned.Kept {
					fmt.Fprintf(out, "Kept refs/lanehand/%s, which may be the only copy of some edits; `git update-ref -d` removes it.\n", plain(name))
				}
			})
		}))
}
