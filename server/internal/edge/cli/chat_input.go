package cli

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/term"
)

// The keys that end a line, and leave what was typed in it for later.
const (
	keyStop   = '\x07' // stands in for Ctrl-C, at which the library would drop the line
	keyReview = '\x12' // Ctrl-R
)

// hotkeys has those keys end the line, and Alt-Enter continue it.
var hotkeys = strings.NewReplacer("\x03", string(keyStop)+"\r", string(keyReview), string(keyReview)+"\r", "\x1b\r", "\\\r")

// typed is what has ended a reading: a message, a hotkey with the text so far, or the end of input.
type typed struct {
	text string
	key  rune
	err  error
}

// lineEditor reads messages, and lets output pass above the line that is being typed. One goroutine reads at a time.
type lineEditor struct {
	*term.Terminal
	dir string
	// ahead is input that has not been read yet, and partial the output since the last line end.
	ahead, partial []byte
	// hot is the hotkey that is ending the line.
	hot typed
}

func newLineEditor(dir string) *lineEditor {
	e := &lineEditor{dir: dir}
	e.Terminal = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{readerFunc(e.keys), os.Stdout}, "> ")
	e.AutoCompleteCallback = e.onKey
	return e
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(into []byte) (int, error) { return f(into) }

func (e *lineEditor) keys(into []byte) (int, error) {
	if len(e.ahead) == 0 {
		n, err := os.Stdin.Read(into)
		if err != nil {
			return 0, err
		}
		e.ahead = []byte(hotkeys.Replace(string(into[:n])))
	}
	n := copy(into, e.ahead)
	e.ahead = e.ahead[n:]
	return n, nil
}

// Write passes on whole lines, since the prompt is drawn again after each write.
func (e *lineEditor) Write(text []byte) (int, error) {
	e.partial = append(e.partial, text...)
	end := bytes.LastIndexByte(e.partial, '\n') + 1
	if end == 0 {
		return len(text), nil
	}
	_, err := e.Terminal.Write(e.partial[:end])
	e.partial = e.partial[end:]
	return len(text), err
}

// read returns the next message, which starts with the given text. A pasted line, or one that ends in a backslash, goes on.
func (e *lineEditor) read(start string) typed {
	if width, height, err := term.GetSize(int(os.Stdout.Fd())); err == nil {
		_ = e.SetSize(width, height)
	}
	e.ahead = append([]byte(strings.ReplaceAll(plain(start), "\n", "\\\r")), e.ahead...)
	var text strings.Builder
	for {
		line, err := e.ReadLine()
		line, continued := strings.CutSuffix(line, `\`)
		text.WriteString(line)
		switch hot := e.hot; {
		case hot.key != 0:
			e.hot = typed{}
			return typed{text: text.String() + hot.text, key: hot.key}
		case continued, errors.Is(err, term.ErrPasteIndicator):
			text.WriteString("\n")
		default:
			return typed{text: text.String(), err: err}
		}
	}
}

func (e *lineEditor) onKey(line string, at int, key rune) (string, int, bool) {
	if key == keyStop || key == keyReview {
		e.hot = typed{text: line, key: key}
		return "", 0, true
	}
	start := strings.LastIndexByte(line[:at], ' ') + 1
	prefix, named := strings.CutPrefix(line[start:at], "@")
	if key != '\t' || !named {
		return "", 0, false
	}
	done := line[:start] + "@" + e.complete(prefix)
	return done + line[at:], len(done), true
}

// complete returns as much of a path as all the files that start with a prefix share.
func (e *lineEditor) complete(prefix string) string {
	folder, start := filepath.Split(prefix)
	entries, _ := os.ReadDir(filepath.Join(e.dir, folder))
	var shared []rune
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), start) {
			continue
		}
		name := []rune(plain(entry.Name()) + " ")
		if entry.IsDir() {
			name[len(name)-1] = '/'
		}
		if shared == nil {
			shared = name
		}
		for !strings.HasPrefix(string(name), string(shared)) {
			shared = shared[:len(shared)-1]
		}
	}
	if shared == nil {
		return prefix
	}
	return folder + string(shared)
}
