package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

func (s *shell) sessionRewindCommand() *cobra.Command {
	var want ext.Rewind
	cmd := command("rewind ID --turn N", "Take a conversation and its files back to before a turn", arguments(1, 1),
		calling(s, ext.SessionRewind, func(args []string) ext.Rewind {
			want.Session = args[0]
			return want
		}, printRewound))
	cmd.Flags().IntVar(&want.Turn, "turn", 0, "the `number` of the first turn to take back, from `session show`")
	cmd.Flags().BoolVar(&want.KeepFiles, "keep-files", false, "take only the conversation back")
	return cmd
}

func (s *shell) sessionForkCommand() *cobra.Command {
	var want ext.Fork
	cmd := command("fork ID", "Branch a conversation off into a new session, in a worktree if it will write", arguments(1, 1),
		calling(s, ext.SessionFork, func(args []string) ext.Fork {
			want.Session = args[0]
			return want
		}, printRewound))
	cmd.Flags().IntVar(&want.Turn, "turn", 0, "the `number` of the first turn to leave out")
	cmd.Flags().StringVar((*string)(&want.Mode), "mode", "", "the fork's `mode`, in place of the session's")
	return cmd
}

func printRewound(out io.Writer, done ext.Rewound) {
	fmt.Fprintln(out, plain(done.Text))
	if done.Prompt != "" {
		fmt.Fprint(out, "The prompt was:\n", indent(plain(done.Prompt)))
	}
	fmt.Fprintln(out, faint.paint("To go on: lanehand run --session "+done.Session+" PROMPT"))
}
