package cli

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"
)

// logInterval spaces the lines of progress where they pile up, as in a log.
const logInterval = 5 * time.Second

// meter shows progress on standard error: on a terminal as one line that is rewritten, and elsewhere as a few lines.
type meter struct {
	// logged is when the last of those was written, and drawn is true while the terminal's line is on show.
	logged time.Time
	drawn  atomic.Bool
}

func (m *meter) show(line string) {
	line = oneLine(line)
	if isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb" {
		// Wrapping is off meanwhile, since only the last row of a long line could be rewritten.
		fmt.Fprint(os.Stderr, "\r\x1b[K\x1b[?7l", line, "\x1b[?7h\r")
		m.drawn.Store(true)
	} else if time.Since(m.logged) > logInterval {
		fmt.Fprintln(os.Stderr, line)
		m.logged = time.Now()
	}
}

func (m *meter) clear() {
	if m.drawn.Swap(false) {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(plain(text)), " ") }
