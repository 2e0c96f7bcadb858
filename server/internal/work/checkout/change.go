package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
)

// change is what one session has done and has not been finished, or, ad hoc, all that is uncommitted in a checkout.
// The one in Manager.changes is never edited: work is done on a draft, which saving puts in its place.
type change struct {
	changeRecord
	site *site
	// files is nil until it is first needed.
	files map[string]*file
}

type changeRecord struct {
	ID   string `json:"id"`
	Root string `json:"root"`
	// Dir is the folder whose settings apply, and that a new session gets.
	Dir     string `json:"dir"`
	Title   string `json:"title"`
	Session string `json:"session,omitzero"`
	AdHoc   bool   `json:"adHoc,omitzero"`
	Desk    *desk  `json:"desk,omitzero"`
	// Epoch is the step that last finished the review.
	Epoch    string         `json:"epoch,omitzero"`
	Revision int            `json:"revision"`
	Hunks    review.Counter `json:"hunks"`
	// Waiting counts the files that hold lines of the change.
	Waiting int `json:"waiting"`
	// Head is the commit that the checkout was on when we last looked.
	Head string `json:"head,omitzero"`
	// Checks has what Lanehand's own checks found, by their kind.
	Checks      map[string][]string `json:"checks,omitzero"`
	Summaries   []string            `json:"summaries,omitzero"`
	Comments    []comment           `json:"comments,omitzero"`
	LastComment int                 `json:"lastComment,omitzero"`
	Skipped     map[string]git.Skip `json:"skipped,omitzero"`
}

// file is never edited either.
type file struct {
	fileRecord
	review.File
}

type fileRecord struct {
	Path name `json:"path"`
	// Blob holds the encoded review.File. It is empty until that is stored.
	Blob    string `json:"blob"`
	Letters string `json:"verdicts"`
	// From is the path that the file was renamed from.
	From name `json:"from,omitzero"`
	// Own is set when the agent has committed the file itself.
	Own *commitRange `json:"own,omitzero"`
}

type commitRange struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// name is a path in a record. It may hold any bytes, which JSON strings may not.
type name string

func (n name) MarshalText() ([]byte, error) { return []byte(strconv.Quote(string(n))), nil }

func (n *name) UnmarshalText(text []byte) error {
	path, err := strconv.Unquote(string(text))
	*n = name(path)
	return err
}

var (
	changeRecords = store.Table[changeRecord]("review")
	fileRecords   = store.Table[fileRecord]("reviewFile")
)

// find returns a change with its files. It is nil for an id that has none.
func (m *Manager) find(ctx context.Context, id string) (*change, error) {
	c := m.changes[id]
	if c == nil {
		return nil, nil
	}
	if c.isGone() {
		return nil, ext.Errorf(ext.NotFound, "the checkout %s, which held the changes of %s, is gone", c.Root, id)
	}
	if c.files != nil {
		return c, nil
	}
	var err error
	if c.site, err = m.site(ctx, c.Root); err != nil {
		return nil, err
	}
	records, err := fileRecords.Under(m.Store, id+"/")
	if err != nil {
		return nil, err
	}
	files := map[string]*file{}
	for _, record := range records {
		if files[string(record.Path)], err = m.load(record); err != nil {
			return nil, err
		}
	}
	c.files = files
	return c, nil
}

func (m *Manager) load(record fileRecord) (*file, error) {
	data, err := store.Blob(m.Store, record.Blob)
	lines, unreadable := review.Decode(data, record.Letters)
	if err = cmp.Or(err, unreadable); err != nil {
		return nil, fmt.Errorf("cannot read the stored review of %s: %w", record.Path, err)
	}
	return &file{record, lines}, nil
}

func newChange(id string, s *site) *change {
	return &change{changeRecord: changeRecord{ID: id, Root: s.Root, Dir: s.Root, Title: id, Session: id, Revision: 1}, site: s, files: map[string]*file{}}
}

func (c *change) draft() *change {
	draft := *c
	draft.files, draft.Comments, draft.Summaries = maps.Clone(c.files), slices.Clone(c.Comments), slices.Clone(c.Summaries)
	draft.Skipped = maps.Clone(c.Skipped)
	if c.Desk != nil {
		draft.Desk = new(*c.Desk)
	}
	return &draft
}

// isIn reports whether the change is in a checkout, or on a desk that is meant for it.
func (c *change) isIn(s *site) bool {
	return c.Root == s.Root || c.Desk != nil && c.Desk.Origin == s.Root
}

// isGone reports whether the change's checkout has been removed, as by `git worktree remove`.
func (c *change) isGone() bool {
	_, err := os.Stat(c.Root)
	return c.Desk == nil && errors.Is(err, fs.ErrNotExist)
}

func (c *change) paths() []string { return slices.Sorted(maps.Keys(c.files)) }

// edit records in a draft that the author changed a file. Any way in which it differed from was is someone else's doing.
func (c *change) edit(path string, by review.Author, was, now review.Content) {
	old := c.files[path]
	if old == nil {
		old = &file{fileRecord{Path: name(path)}, review.Track(was)}
	}
	if was == now && old.Current() == now {
		return
	}
	next := &file{old.fileRecord, old.Edit(review.Other, was, &c.Hunks).Edit(by, now, &c.Hunks)}
	next.Blob, c.files[path] = "", next
	if !slices.Equal(old.Marks(), next.Marks()) {
		c.Revision++
	}
	// Hunks that someone else's edit took away may be back at the next look.
	if !next.HasHunks() && by != review.Other {
		delete(c.files, path)
	}
}

// amend changes what a draft knows about a file, apart from its lines.
func (c *change) amend(path string, change func(*file)) {
	if old := c.files[path]; old != nil {
		next := *old
		change(&next)
		c.files[path] = &next
	}
}

func (c *change) drop(path string) {
	delete(c.files, path)
	c.Revision++
}

// renamedFrom returns the deleted file that f is shown as a move of, or nil.
func (c *change) renamedFrom(f *file) *file {
	if source := c.files[string(f.From)]; source != nil && source.HasHunks() && source.Proposed().Mode == review.Absent {
		return source
	}
	return nil
}

// shown lists the files in order. The source of a rename is not among them, since it follows its target.
func (c *change) shown() (files []*file) {
	sources := map[*file]bool{}
	for _, f := range c.files {
		sources[c.renamedFrom(f)] = true
	}
	for _, path := range c.paths() {
		if f := c.files[path]; !sources[f] && f.HasHunks() {
			files = append(files, f)
		}
	}
	return files
}

// edition differs whenever a commit of the change would.
func (c *change) edition() string {
	var edition strings.Builder
	edition.WriteString(strconv.Itoa(c.Revision))
	for _, path := range c.paths() {
		edition.WriteString(c.files[path].Verdicts())
	}
	return edition.String()
}
