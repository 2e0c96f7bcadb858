package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/edge/daemon"
	"lanehand/server/realpath"
	"lanehand/server/wire"
)

// shell is the surroundings of one command.
type shell struct {
	Config
	json bool
	dir  string
	// interactive is true when a person can be asked.
	interactive bool
	// lines delivers what they type, from the first call on, and closes at the end of input.
	lines func() <-chan string
}

func newShell(config Config) *shell {
	return &shell{
		Config:      config,
		interactive: isTerminal(os.Stdin) && isTerminal(os.Stderr),
		lines: sync.OnceValue(func() <-chan string {
			lines := make(chan string)
			go func() {
				defer close(lines)
				for input := bufio.NewScanner(os.Stdin); input.Scan(); {
					lines <- strings.TrimSpace(input.Text())
				}
			}()
			return lines
		}),
	}
}

// enter spells the command's folder as the daemon does.
func (s *shell) enter(*cobra.Command, []string) (err error) {
	s.dir, err = filepath.Abs(s.dir)
	if err == nil {
		s.dir, err = realpath.Existing(s.dir)
	}
	return err
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// visit introduces this command to the daemon. onEvent may be nil.
func (s *shell) visit(onEvent func(wire.Event)) daemon.Visit {
	visit := daemon.Visit{Kind: ext.ClientScript, Dir: s.dir, OnEvent: onEvent, OnSilence: complain}
	if s.interactive {
		visit.Kind = ext.ClientTerminal
	}
	return visit
}

// connect reaches the daemon, starting it if need be. The connection ends with the process.
func (s *shell) connect(ctx context.Context, onEvent func(wire.Event)) (*daemon.Connection, error) {
	return s.Launcher.Connect(ctx, s.visit(onEvent))
}

// observe is connect for a command that hears events but takes no answers, so must not count as someone to ask.
func (s *shell) observe(ctx context.Context, onEvent func(wire.Event)) (*daemon.Connection, error) {
	visit := s.visit(onEvent)
	visit.Kind = ext.ClientScript
	return s.Launcher.Connect(ctx, visit)
}

// on hears the events of one kind, on the connection's goroutine. Those that a call causes come before it returns.
func on[P any](kind ext.Event[P], hear func(P)) func(wire.Event) {
	return func(event wire.Event) {
		if payload, ok := wire.As(event, kind); ok {
			hear(payload)
		}
	}
}

// onInterrupt has the first Ctrl-C call cancel, until stop. A second one ends this command.
func onInterrupt(cancel func()) (stop func()) {
	interrupted, release := signal.NotifyContext(context.Background(), os.Interrupt)
	forget := context.AfterFunc(interrupted, func() {
		release()
		cancel()
	})
	return func() {
		forget()
		release()
	}
}

// print writes value under --json, and otherwise what text writes.
func (s *shell) print(value any, text func(out io.Writer)) error {
	out := bufio.NewWriter(os.Stdout)
	if s.json {
		encoded, err := ext.Marshal(value)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\n", encoded)
	} else {
		text(out)
	}
	return out.Flush()
}

// complain tells of a failure on standard error.
func complain(err error) { fmt.Fprintln(os.Stderr, "lanehand:", plain(err.Error())) }

// ask puts a question to the person at the terminal. It is false at the end of input.
func (s *shell) ask(question string) (string, bool) {
	fmt.Fprint(os.Stderr, question)
	answer, ok := <-s.lines()
	return answer, ok
}

// table writes rows in aligned columns.
func table(out io.Writer, rows [][]string) {
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = oneLine(cell)
		}
		fmt.Fprintln(columns, strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	_ = columns.Flush()
}

// tabulate writes a table with a row for each thing, or else says that there are none. The heading is optional.
func tabulate[T any](out io.Writer, things []T, empty string, row func(T) []string, heading ...string) {
	var rows [][]string
	if len(things) == 0 {
		fmt.Fprintln(out, empty)
	} else if heading != nil {
		rows = append(rows, heading)
	}
	for _, thing := range things {
		rows = append(rows, row(thing))
	}
	table(out, rows)
}

// plain keeps text from an agent or a repository from steering the terminal: a control character is shown, not obeyed.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r < ' ':
			return '␀' + r
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		default:
			return r
		}
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// style is an ANSI rendition.
type style string

const (
	bold     style = "1"
	faint    style = "2"
	red      style = "31"
	green    style = "32"
	yellow   style = "33"
	cyan     style = "36"
	magenta  style = "35"
	unstyled style = "0"
)

var coloured = sync.OnceValue(func() bool {
	return isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
})

// paint makes text plain, and then styles it if the terminal allows.
func (st style) paint(text string) string {
	if !coloured() || text == "" {
		return plain(text)
	}
	return "\x1b[" + string(st) + "m" + plain(text) + "\x1b[0m"
}

// count words a number of things: "1 file", "2 files".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
