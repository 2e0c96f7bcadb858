// Package draft keeps what the user has written and not sent.
//
// Each draft is a file. In the store, every keystroke would stay in the operation log.
package draft

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	ext "lanehand/protocol-ext"
	"lanehand/server/atomicfile"
)

// maxBytes leaves room for a prompt that is over its own limit, so that it can be cut down.
const maxBytes = 32 << 20

// Keeper holds the drafts of one repository. Its lock covers each whole change, and no other is taken under it.
type Keeper struct {
	Dir    string
	Events ext.Publisher
	// Questions lists those that are open.
	Questions func() []ext.Question

	mu sync.Mutex
	// returned has what last came back into each draft, for a client whose change crosses that.
	returned map[string]ext.Draft
}

// Get returns a session's draft, or for "" that of the next session.
func (k *Keeper) Get(session string) (ext.Draft, error) {
	open := k.Questions()
	k.mu.Lock()
	defer k.mu.Unlock()
	stored, err := k.read(session)
	return withoutSettled(stored, open), err
}

// Set replaces a draft.
func (k *Keeper) Set(next ext.Draft) (ext.Draft, error) {
	next = withoutSettled(next, k.Questions())
	k.mu.Lock()
	defer k.mu.Unlock()
	stored, err := k.read(next.Session)
	if err != nil {
		return next, err
	}
	if next.Returns < stored.Returns {
		next = join(next, k.returned[next.Session])
	}
	next.Returns = stored.Returns
	return next, k.write(next)
}

// Return puts prompts that were not sent, or are taken back, after whatever is being written.
func (k *Keeper) Return(session string, prompts ...ext.Draft) error {
	if len(prompts) == 0 {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.add(session, join(ext.Draft{}, prompts...))
}

// Adopt gives a new session the draft that was written with none.
func (k *Keeper) Adopt(session string) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	unowned, err := k.read("")
	if err != nil || unowned.Text == "" && len(unowned.Attachments) == 0 {
		return err
	}
	if err := k.add(session, unowned); err != nil {
		return err
	}
	return k.write(ext.Draft{Returns: unowned.Returns})
}

func (k *Keeper) add(session string, more ext.Draft) error {
	stored, err := k.read(session)
	if err != nil {
		return err
	}
	if k.returned == nil {
		k.returned = map[string]ext.Draft{}
	}
	k.returned[session] = more
	stored.Returns++
	return k.write(join(stored, more))
}

func (k *Keeper) file(session string) string {
	return filepath.Join(k.Dir, cmp.Or(session, "new")+".json")
}

func (k *Keeper) read(session string) (stored ext.Draft, err error) {
	data, err := os.ReadFile(k.file(session))
	if errors.Is(err, fs.ErrNotExist) {
		return ext.Draft{Session: session}, nil
	}
	if err == nil {
		err = ext.Unmarshal(data, &stored)
	}
	stored.By = ""
	return stored, err
}

func (k *Keeper) write(draft ext.Draft) error {
	data, err := ext.Marshal(draft)
	if err != nil {
		return err
	}
	if len(data) > maxBytes {
		return ext.Errorf(ext.Invalid, "the draft is over the limit of %d MiB; name files instead of quoting them", maxBytes>>20)
	}
	if err := atomicfile.Write(k.file(draft.Session), data, 0o600); err != nil {
		return err
	}
	ext.DraftChanged.Publish(k.Events, draft)
	return nil
}

// join adds the texts and attachments of other drafts to one.
func join(draft ext.Draft, others ...ext.Draft) ext.Draft {
	for _, other := range others {
		draft.Text = paragraphs(draft.Text, other.Text)
		for _, attachment := range other.Attachments {
			if !slices.Contains(draft.Attachments, attachment) {
				draft.Attachments = append(slices.Clip(draft.Attachments), attachment)
			}
		}
	}
	return draft
}

// withoutSettled moves each answer whose question has gone, as at a restart, into the draft's text.
func withoutSettled(draft ext.Draft, open []ext.Question) ext.Draft {
	answers := draft.Answers
	draft.Answers = nil
	for _, answer := range answers {
		if slices.ContainsFunc(open, func(q ext.Question) bool { return q.ID == answer.Question }) {
			draft.Answers = append(draft.Answers, answer)
			continue
		}
		draft.Text = paragraphs(draft.Text, answer.Text)
		for _, name := range slices.Sorted(maps.Keys(answer.Arguments)) {
			draft.Text = paragraphs(draft.Text, name+": "+answer.Arguments[name])
		}
	}
	return draft
}

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}
