package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	ext "lanehand/protocol-ext"
	"lanehand/server/proc"
	"lanehand/server/wire"
)

const chatHelp = `Enter sends, also while the agent works. Alt-Enter, or a backslash at the end, starts a new line.
@ names a file to attach, and Tab completes it. Up recalls earlier prompts.
Ctrl-R reviews the changes. Ctrl-C stops the turn, or leaves if there is none.`

func (s *shell) chatCommand() *cobra.Command {
	var choice sessionChoice
	cmd := command("chat", "Talk with your agent in this terminal", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		if !s.interactive || s.json || !isTerminal(os.Stdout) {
			return errors.New("a chat needs a terminal; in a script, use `lanehand run`")
		}
		c := &chat{editor: newLineEditor(s.dir), events: wire.NewInbox()}
		api, err := s.connect(cmd.Context(), c.events.Add)
		if err != nil {
			return err
		}
		c.gone = api.Context().Done()
		session, err := choice.open(cmd.Context(), api)
		if err != nil {
			return err
		}
		c.editor.dir = session.Dir
		c.follower = &follower{shell: s, api: api, turn: ext.Accepted{Session: session.ID}, log: c.editor, state: session.State}
		c.printer = newPrinter(cmd.Context(), api, session.ID, c.editor)
		return c.run(cmd.Context())
	})
	cmd.Long = "Talks with your agent in this terminal.\n\n" + chatHelp
	choice.addFlags(cmd)
	return cmd
}

// chat is a conversation in the terminal. Its loop prints, and a goroutine reads one message at a time.
type chat struct {
	*follower
	editor *lineEditor
	events *wire.Inbox
	gone   <-chan struct{}
	// stored is the draft as this chat last saw it.
	stored string
	// cooked is the terminal as it was found.
	cooked *term.State
}

func (c *chat) run(ctx context.Context) (err error) {
	if err := c.takeTerminal(); err != nil {
		return err
	}
	defer c.releaseTerminal()
	if err := c.greet(ctx); err != nil {
		return err
	}
	kept, err := c.keep(ctx, "")
	for leaves := err != nil; !leaves; {
		in := c.await(ctx, kept)
		kept = in.text
		switch {
		case in.err != nil, in.key == keyStop && !atWork(c.state):
			leaves = true
			err = c.leave(ctx, in)
		case in.key == keyStop:
			if _, err = ext.SessionCancel.Call(ctx, c.api, ext.SessionRef{Session: c.turn.Session}); err == nil {
				kept, err = c.keep(ctx, kept)
			}
		case in.key == keyReview:
			err = c.review()
		default:
			if err = c.say(ctx, in.text); err == nil {
				kept, err = c.keep(ctx, "")
			}
		}
		if err != nil && !leaves {
			fmt.Fprintln(c.log, red.paint(err.Error()))
		}
	}
	return err
}

func (c *chat) takeTerminal() (err error) {
	c.cooked, err = term.MakeRaw(int(os.Stdin.Fd()))
	c.editor.SetBracketedPasteMode(true)
	return err
}

func (c *chat) releaseTerminal() {
	c.editor.SetBracketedPasteMode(false)
	_ = term.Restore(int(os.Stdin.Fd()), c.cooked)
}

// greet shows the conversation so far, whose prompts become the history.
func (c *chat) greet(ctx context.Context) error {
	whole, err := readSession(ctx, c.api, c.turn.Session)
	if err != nil {
		return err
	}
	// What the events so far tell is in that.
	c.events.Take()
	whole.print(c.printer)
	c.printer.finish()
	for _, entry := range whole.Entries {
		if entry.Kind == ext.EntryPrompt && !entry.Cut && !strings.Contains(entry.Text, "\n") {
			c.editor.History.Add(plain(entry.Text))
		}
	}
	fmt.Fprintln(c.log, faint.paint(chatHelp))
	open, err := ext.QuestionList.Call(ctx, c.api, ext.None{})
	c.showQuestion(open)
	return err
}

// await shows what happens until the user has typed something.
func (c *chat) await(ctx context.Context, start string) typed {
	read := make(chan typed, 1)
	go func() { read <- c.editor.read(start) }()
	for {
		c.endLine()
		select {
		case in := <-read:
			return in
		case <-c.gone:
			return typed{err: errDaemonStopped}
		case <-c.events.Ready():
			was := c.state
			c.show(ctx, c.events.Take())
			if atWork(was) && !atWork(c.state) {
				c.conclude(ctx)
			}
		}
	}
}

// endLine shows an invitation to answer, which has no line end of its own.
func (c *chat) endLine() {
	if c.question != nil && len(c.editor.partial) > 0 {
		fmt.Fprintln(c.log)
	}
}

func (c *chat) conclude(ctx context.Context) {
	c.printer.finish()
	if now, _ := ext.SessionGet.Call(ctx, c.api, ext.SessionRef{Session: c.turn.Session}); now.Changes > 0 {
		fmt.Fprintln(c.log, bold.paint(count(now.Changes, "file")+" to review: Ctrl-R"))
	}
}

// say answers the open question, or else prompts the agent.
func (c *chat) say(ctx context.Context, text string) error {
	if text = strings.TrimSpace(text); c.question != nil {
		c.answer(ctx, text, true)
		return nil
	}
	if text == "" {
		return nil
	}
	prompt := ext.Prompt{Session: c.turn.Session, Text: text}
	for word := range strings.FieldsSeq(text) {
		name, named := strings.CutPrefix(strings.TrimRight(word, ".,;:?!"), "@")
		if info, err := os.Stat(filepath.Join(c.editor.dir, name)); named && err == nil && !info.IsDir() {
			prompt.Attachments = append(prompt.Attachments, ext.Attachment{Path: filepath.Join(c.editor.dir, name)})
		}
	}
	turn, err := ext.SessionPrompt.Call(ctx, c.api, prompt)
	if err == nil && atWork(c.state) && !turn.Steered {
		fmt.Fprintln(c.log, faint.paint("Queued for after this turn."))
	}
	return err
}

// review hands the terminal to a walk.
func (c *chat) review() error {
	self, err := proc.Self()
	if err != nil {
		return err
	}
	c.releaseTerminal()
	// The walk says itself what goes wrong.
	_ = proc.Foreground(proc.Cmd{Argv: []string{self, "review", "walk", c.turn.Session}, Dir: c.dir, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
	return c.takeTerminal()
}

// leave keeps what was typed as the session's draft.
func (c *chat) leave(ctx context.Context, in typed) error {
	if errors.Is(in.err, errDaemonStopped) {
		return in.err
	}
	fmt.Fprintln(c.log, faint.paint("To go on: lanehand chat --session "+c.turn.Session))
	_, err := c.keep(ctx, in.text)
	return err
}

// keep stores the line as the session's draft. It returns that, with whatever a cancel or another client has added.
func (c *chat) keep(ctx context.Context, line string) (string, error) {
	draft, err := ext.DraftGet.Call(ctx, c.api, ext.SessionRef{Session: c.turn.Session})
	if err != nil {
		return line, err
	}
	added := strings.TrimSpace(strings.TrimPrefix(draft.Text, c.stored))
	draft.Text = strings.TrimSpace(line + "\n" + added)
	if _, err = ext.DraftSet.Call(ctx, c.api, draft); err != nil {
		return line, err
	}
	c.stored = draft.Text
	return draft.Text, nil
}
