// Package share writes the task board into the project as text, one folder a developer and one file an item, so that
// plans merge; and it reads the plans of others. Nothing that it reads is ever run.
package share

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
)

const (
	plansFolder = ".lanehand/plans"
	fence       = "+++\n"
)

// header is the TOML at the top of a shared file.
type header struct {
	State   ext.TaskState `toml:"state,omitempty"`
	Later   bool          `toml:"later,omitempty"`
	Goal    string        `toml:"goal,omitempty"`
	After   []string      `toml:"after,omitempty"`
	Commit  string        `toml:"commit,omitempty"`
	Summary string        `toml:"summary,omitempty"`
}

// Author is one developer in one clone. Each clone numbers its tasks from 1, so its mark is in every file's name.
type Author struct{ Developer, Clone string }

// NewAuthor names an author after their git identity and their repository's place on their machine.
func NewAuthor(name, email, repository string) Author {
	host, _ := os.Hostname()
	slug := strings.Trim(regexp.MustCompile(`[^\pL\pN]+`).ReplaceAllString(strings.ToLower(name), "-"), "-")
	return Author{
		Developer: fmt.Sprintf("%.40s-%.2x", cmp.Or(slug, "developer"), sha256.Sum256([]byte(strings.ToLower(email)))),
		Clone:     fmt.Sprintf("%.3x", sha256.Sum256([]byte(host+"\x00"+repository))),
	}
}

func (a Author) owns(developer, file string) bool {
	return developer == a.Developer && strings.HasSuffix(file, "-"+a.Clone+".md")
}

// Writer keeps an author's files in one project as the board is.
type Writer struct {
	Author  Author
	Project string
	// Backups takes a copy of any file that is replaced and that we did not write.
	Backups string
	// Redact takes secrets out of a text.
	Redact func(string) string
	// Wrote is told of each write, with the file's absolute path. before is nil for a new file.
	Wrote func(path string, before, after []byte)

	// written has what each file was last made from, and its digest.
	written map[string]version
}

type version struct {
	item, goal any
	sum        [sha256.Size]byte
}

// Write brings the files up to date. A goal that has been removed keeps its file, as history.
func (w *Writer) Write(board *task.Board) (err error) {
	root, err := os.OpenRoot(w.Project)
	if err != nil {
		return err
	}
	defer root.Close()
	if w.written == nil {
		w.written = map[string]version{}
	}
	for _, goal := range board.Goals {
		err = errors.Join(err, w.put(root, goal.ID, version{item: goal}, header{Later: goal.Later}, "# "+goal.Title+"\n\n"+goal.Description))
	}
	for _, t := range board.Tasks {
		// What an agent filed is not the user's plan until they have seen it.
		if t.Unseen {
			continue
		}
		goal := cmp.Or(board.Goal(t.Goal), noGoal)
		top := header{State: t.State, Goal: goal.Title, After: t.After, Commit: t.Result.Commit, Summary: t.Result.Summary}
		err = errors.Join(err, w.put(root, t.ID, version{item: t, goal: goal}, top, t.Prompt))
	}
	return err
}

var noGoal = &task.Goal{}

func (w *Writer) put(root *os.Root, id string, next version, top header, body string) error {
	last := w.written[id]
	if last.item == next.item && last.goal == next.goal {
		return nil
	}
	top.Goal, top.Summary = w.Redact(top.Goal), w.Redact(top.Summary)
	options, err := toml.Marshal(top)
	if err != nil {
		return err
	}
	text := []byte(fence + string(options) + fence + "\n" + strings.TrimSpace(w.Redact(body)) + "\n")
	name := path.Join(plansFolder, w.Author.Developer, id+"-"+w.Author.Clone+".md")
	old, err := root.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if next.sum = sha256.Sum256(text); !bytes.Equal(old, text) {
		if sum := sha256.Sum256(old); old != nil && sum != last.sum {
			backup := filepath.Join(w.Backups, fmt.Sprintf("%s-%.6x.md", id, sum))
			if err := errors.Join(os.MkdirAll(w.Backups, 0o700), os.WriteFile(backup, old, 0o600)); err != nil {
				return err
			}
		}
		if err := errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, text, 0o644)); err != nil {
			return err
		}
		w.Wrote(filepath.Join(w.Project, name), old, text)
	}
	w.written[id] = next
	return nil
}
