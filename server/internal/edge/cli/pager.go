package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
	shellwords "mvdan.cc/sh/v3/shell"

	"lanehand/server/proc"
)

// page shows a text that is longer than the terminal in the user's pager, and writes any other.
func (s *shell) page(out io.Writer, text string) {
	_, height, err := term.GetSize(int(os.Stdout.Fd()))
	pager, _ := shellwords.Fields(cmp.Or(os.Getenv("PAGER"), "less"), nil)
	if err == nil && s.interactive && len(pager) > 0 && strings.Count(text, "\n") >= height {
		env := proc.Env(os.Environ()).With("LESS=" + cmp.Or(os.Getenv("LESS"), "FRX"))
		if _, missing := env.LookPath(pager[0], ""); missing == nil {
			// Leaving a pager early is no failure.
			_ = proc.Foreground(proc.Cmd{Argv: pager, Env: env, Stdin: strings.NewReader(text), Stdout: os.Stdout, Stderr: os.Stderr})
			return
		}
	}
	fmt.Fprint(out, text)
}
