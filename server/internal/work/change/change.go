package change

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/storage/store"
)

// change is a review. The one in Manager.changes is never edited: work is done on a draft, which saving puts in its place.
type change struct {
	reviews.Record
	// at and files are nil until they are first needed.
	at    *checkout.Checkout
	files map[string]*file
	seen  seen
	// gone marks a draft whose saving removes the review.
	gone bool
}

// file is never edited either.
type file struct {
	fileRecord
	review.File
}

type fileRecord = reviews.File

func (f *file) isIgnored() bool { return f != nil && f.Outside == ext.OutsideIgnored }

// find returns a review with its files. One that does not exist yet is empty.
func (m *Manager) find(ref Ref, at *checkout.Checkout) (*change, error) {
	c := m.known(ref.ID)
	if c == nil {
		record := reviews.Record{ID: ref.ID, Source: ref.Source, Title: ref.ID, Session: ref.ID, Revision: 1}
		record.Root, record.Dir = at.Root, at.Root
		return &change{Record: record, at: at, files: map[string]*file{}, seen: seen{}}, nil
	}
	if c.files != nil {
		return c, nil
	}
	records, err := reviews.Files.Under(m.Store, c.ID+"/")
	if err != nil {
		return nil, err
	}
	files, err := m.load(records)
	if err != nil {
		return nil, err
	}
	loaded := &change{Record: c.Record, at: at, files: files, seen: seen{}}
	// Schema version 1 had no marks, and its checks are taken to be of the lines as they were left.
	if loaded.Mark == "" {
		loaded.Mark = loaded.mark()
		loaded.Checked = loaded.Mark
	}
	// A reader needs no lock, so another may have been quicker.
	m.guard(func() {
		if m.changes[c.ID] == c {
			m.changes[c.ID] = loaded
		}
	})
	return m.find(ref, at)
}

func (m *Manager) load(records []fileRecord) (map[string]*file, error) {
	files := map[string]*file{}
	for _, record := range records {
		lines, err := m.decode(record)
		if err != nil {
			return nil, fmt.Errorf("cannot read the stored review of %s: %w", record.Path, err)
		}
		files[string(record.Path)] = &file{record, lines}
	}
	return files, nil
}

func (m *Manager) decode(record fileRecord) (review.File, error) {
	data, err := m.Store.Blob(record.Blob)
	var sides review.Sides
	for i := 0; i < min(len(record.Sides), len(sides)) && err == nil; i++ {
		sides[i], err = m.Store.Content(record.Sides[i])
	}
	switch {
	case err != nil:
		return review.File{}, err
	case record.Sides == nil:
		return review.DecodeWhole(data, record.Letters)
	}
	return review.Decode(data, sides, record.Letters)
}

func (c *change) draft() *change {
	draft := *c
	draft.files, draft.Skipped = maps.Clone(c.files), maps.Clone(c.Skipped)
	draft.Comments, draft.Summaries = slices.Clone(c.Comments), slices.Clone(c.Summaries)
	return &draft
}

// reset starts a draft afresh. Comments that were never sent are the user's work, so they stay.
func (c *change) reset() {
	c.files, c.seen = map[string]*file{}, seen{}
	c.Checks, c.Summaries, c.Skipped = nil, nil, nil
	c.Tested = nil
	c.Comments = c.unsent()
	c.Hunks.Round = 0
	c.Revision++
}

// closed returns a draft of the review once it is finished. A session may go on, but a task's desk is removed.
func (c *change) closed() *change {
	draft := c.draft()
	draft.reset()
	draft.Epoch = strconv.Itoa(draft.Revision)
	if c.Source == reviews.Offer {
		draft.gone, draft.Comments = true, nil
	}
	return draft
}

// whole is all that is stored of a review.
func (c *change) whole() reviews.Effect {
	effect := reviews.Effect{Record: c.Record}
	for _, f := range c.files {
		effect.Put = append(effect.Put, f.fileRecord)
	}
	return effect
}

// isGone reports whether the review's checkout has been removed, as by `git worktree remove`.
func (c *change) isGone() bool {
	_, err := os.Stat(c.Root)
	return errors.Is(err, fs.ErrNotExist)
}

func (c *change) paths() []string { return slices.Sorted(maps.Keys(c.files)) }

// ownPaths leaves out the files that are not the repository's to commit.
func (c *change) ownPaths() []string {
	return slices.DeleteFunc(c.paths(), func(path string) bool { return c.files[path].Outside != "" })
}

// beside returns the changes to those files, as the verdicts leave them.
func (c *change) beside() (all []review.Beside) {
	for _, path := range c.paths() {
		if f := c.files[path]; f.Outside != "" && f.Live() {
			all = append(all, review.Beside{Path: path, Outside: f.Outside, Before: f.Base(), After: f.Current()})
		}
	}
	return all
}

// keepOutside marks a file as one that is never committed.
func (c *change) keepOutside(path string, outside ext.Outside) {
	if f := c.files[path]; f != nil && f.Outside != outside {
		c.amend(path, func(f *file) { f.Outside = outside })
	}
}

func (c *change) file(path string) (*file, error) {
	if f := c.files[path]; f != nil {
		return f, nil
	}
	// A name that is not UTF-8 reaches clients mended, and one with a line break is shown in quotes.
	for exact, f := range c.files {
		if string([]rune(exact)) == path || ext.PathText(exact) == path {
			return f, nil
		}
	}
	return nil, ext.Errorf(ext.NotFound, "%s is not among the files of %s; `lanehand review show %[2]s` lists them", path, c.ID)
}

// edit records in a draft that the author changed a file. Any way in which it differed from was is someone else's doing.
func (c *change) edit(path string, by review.Author, was, now review.Content) {
	revision := c.Revision
	c.revise(path, was, now, func(f review.File) review.File { return f.Edit(by, now, &c.Hunks) })
	// A program that keeps writing to its database must not keep the user from finishing.
	if by == review.Other && c.files[path].isIgnored() {
		c.Revision = revision
	}
	// Hunks that someone else's edit took away may be back at the next look.
	if by != review.Other {
		c.dropIfEmpty(path)
	}
}

// takeBack records in a draft that an undo changed a file.
func (c *change) takeBack(move journal.Move) {
	c.revise(move.Path, move.Before, move.After, func(f review.File) review.File { return f.TakeBack(move.After, &c.Hunks) })
	c.dropIfEmpty(move.Path)
}

func (c *change) revise(path string, was, now review.Content, revise func(review.File) review.File) {
	old := c.files[path]
	if old == nil {
		old = &file{fileRecord{Path: store.Name(path)}, review.Track(was)}
	}
	if was == now && old.Current() == now {
		return
	}
	next := &file{old.fileRecord, revise(old.Edit(review.Other, was, &c.Hunks))}
	next.Blob = ""
	c.files[path] = next
	if !slices.Equal(old.Marks(), next.Marks()) {
		c.Revision++
	}
}

func (c *change) dropIfEmpty(path string) {
	if f := c.files[path]; f != nil && !f.HasHunks() {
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
		if f := c.files[path]; !f.isIgnored() || c.Source == reviews.Offer {
			edition.WriteString(f.Verdicts())
		}
	}
	return edition.String()
}

func (c *change) skip(path string, why git.Skip) {
	if c.Skipped == nil {
		c.Skipped = map[string]git.Skip{}
	}
	c.Skipped[strings.ToValidUTF8(path, "\ufffd")] = why
}

func (c *change) noteRenames(renamed map[string]string) {
	for path, source := range renamed {
		if f := c.files[path]; f != nil && f.From != store.Name(source) {
			c.amend(path, func(f *file) { f.From = store.Name(source) })
			c.Revision++
		}
	}
}
