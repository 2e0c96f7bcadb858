package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
)

// printer writes a conversation's entries as they arrive.
type printer struct {
	out io.Writer
	// whole fetches an entry that arrived cut.
	whole func(index int) (ext.Entry, error)
	// last is the text entry being written, and written how much of it is out.
	last    ext.Entry
	written int
	midLine bool
}

func newPrinter(ctx context.Context, api ext.Client, session string, out io.Writer) *printer {
	return &printer{out: out, whole: func(index int) (ext.Entry, error) {
		return ext.SessionEntry.Call(ctx, api, ext.EntryRef{Session: session, Index: index})
	}}
}

var toolMarks = map[ext.ToolStatus]struct {
	mark  string
	style style
}{ext.ToolDone: {"✓", green}, ext.ToolFailed: {"✗", red}, ext.ToolDenied: {"✗", yellow}, ext.ToolCancelled: {"-", faint}}

func (p *printer) print(entry ext.Entry) {
	if entry.Tool != nil {
		if ended, ok := toolMarks[entry.Tool.Status]; ok && entry.Index != p.last.Index {
			p.finish()
			p.last = ext.Entry{Index: entry.Index}
			title, _, _ := strings.Cut(entry.Tool.Title, "\n")
			if code := entry.Tool.ExitCode; code != nil && *code != 0 {
				title += fmt.Sprintf(" (exit status %d)", *code)
			}
			if entry.Tool.Decision != "" {
				title += " (" + entry.Tool.Decision + ")"
			}
			fmt.Fprintln(p.out, ended.style.paint(ended.mark), faint.paint(title))
			p.printTail(entry)
		}
		return
	}
	if entry.Append && entry.Index != p.last.Index && entry.Text == "" {
		return // only the news that a long entry, which finish has written whole, has ended
	}
	if entry.Index != p.last.Index {
		p.finish()
	}
	p.last = entry
	p.write(entry.Text)
}

// tailLines is how much of a command's output is shown.
const tailLines = 3

func (p *printer) printTail(entry ext.Entry) {
	if entry.Tool.Kind != "execute" || entry.Tool.Status == ext.ToolDenied || p.out == io.Discard {
		return
	}
	if entry.Cut {
		if whole, err := p.whole(entry.Index); err == nil {
			entry = whole
		}
	}
	lines := slices.Collect(strings.Lines(strings.TrimSpace(entry.Tool.Output)))
	for _, line := range lines[max(0, len(lines)-tailLines):] {
		fmt.Fprintln(p.out, faint.paint("  │ "+fit(line, 160)))
	}
}

// finish completes the entry being written, and its line.
func (p *printer) finish() {
	if p.last.Cut && p.last.Kind != ext.EntryPrompt && p.out != io.Discard {
		if whole, err := p.whole(p.last.Index); err == nil {
			p.write(whole.Text[min(p.written, len(whole.Text)):])
		} else {
			p.write("\n[the rest could not be read: " + err.Error() + "]")
		}
	}
	if p.midLine {
		fmt.Fprintln(p.out)
	}
	p.last, p.written, p.midLine = ext.Entry{}, 0, false
}

func (p *printer) write(text string) {
	if text == "" {
		return
	}
	p.written, p.midLine = p.written+len(text), !strings.HasSuffix(text, "\n")
	switch p.last.Kind {
	case ext.EntryPrompt:
		if !p.last.Midway {
			fmt.Fprintln(p.out, faint.paint(fmt.Sprintf("Turn %d", p.last.Turn)))
		}
		fmt.Fprint(p.out, bold.paint("> "+text))
	case ext.EntryThought:
		fmt.Fprint(p.out, faint.paint(text))
	case ext.EntryNotice:
		fmt.Fprint(p.out, yellow.paint(text))
	default:
		fmt.Fprint(p.out, plain(text))
	}
}
