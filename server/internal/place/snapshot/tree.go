package snapshot

import (
	"fmt"
	"path"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/compact"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/store"
)

// A snapshot is a tree of blobs: one for each folder, with its records in order of name, and one for each file that
// git does not lend. A folder in which nothing has changed keeps its blob.

// record is one name in a folder. It, Stamp and the numbers of kind are a stored format.
type record struct {
	_     struct{} `cbor:",toarray"`
	Name  string
	Kind  kind
	Stamp Stamp
	// Key is that of a blob or, if Borrowed, the id of git's object. For a file that is left out, Borrowed says that git has it.
	Key      string
	Borrowed bool
	// Racy is true if it changed while the snapshot was taken, so that a later change could leave the same stamp.
	Racy            bool
	Ignored, Nested bool
	// Why says what keeps it, or some of what is in it, out of the snapshot.
	Why string
	// Index is, for the top of a repository, the stamp of the index that vouched for its borrowed files.
	Index string
}

// Stamp differs once a file has changed, unless that was within the same tick of the clock.
type Stamp struct {
	_                       struct{} `cbor:",toarray"`
	Size, Modified, Changed int64
	Inode                   uint64
}

type kind uint8

const (
	absent kind = iota
	regular
	executable
	link
	folder
	// leftOut could not be kept, and disposable need not be.
	leftOut
	disposable
)

var modes = map[kind]review.Mode{regular: review.Regular, executable: review.Executable, link: review.Link}

func (k kind) isFile() bool { return k == regular || k == executable || k == link }

func (r record) held() bool { return r.Kind.isFile() || r.Kind == folder }

func (r record) outside() ext.Outside {
	switch {
	case r.Ignored:
		return ext.OutsideIgnored
	case r.Nested:
		return ext.OutsideNested
	}
	return ""
}

// entry is a record in memory.
type entry struct {
	record
	// children are a folder's. They are nil until they have been read.
	children []entry
}

// child returns an absent entry for a name that the folder does not have.
func (e *entry) child(name string) *entry {
	at, found := slices.BinarySearchFunc(e.children, name, func(child entry, name string) int { return strings.Compare(child.Name, name) })
	if !found {
		return &entry{}
	}
	return &e.children[at]
}

// has implements remade.Has.
func (e *entry) has(pattern string) bool {
	if !strings.Contains(pattern, "*") {
		return e.child(pattern).Name != ""
	}
	return slices.ContainsFunc(e.children, func(child entry) bool {
		matched, _ := path.Match(pattern, child.Name)
		return matched
	})
}

func (e *entry) leaveOut(kind kind, why string) {
	e.Kind, e.Why = kind, why
	e.Key, e.children = "", nil
}

func byName(a, b entry) int { return strings.Compare(a.Name, b.Name) }

// load reads a folder's children, unless they are in memory.
func (e *entry) load(db *store.Store) error {
	if e.Kind != folder || e.children != nil {
		return nil
	}
	var records []record
	data, err := db.Blob(e.Key)
	if err == nil {
		err = compact.Unmarshal(data, &records)
	}
	if err != nil {
		return fmt.Errorf("cannot read a folder of the snapshot: %w", err)
	}
	e.children = make([]entry, len(records))
	for i := range records {
		e.children[i].record = records[i]
	}
	return nil
}

// seal gives a folder and those in it their keys, and adds to blobs those that are not as they were in old.
func (e *entry) seal(old *entry, blobs store.Blobs) error {
	e.children = slices.DeleteFunc(e.children, func(child entry) bool { return child.Kind == absent })
	for i := range e.children {
		if child := &e.children[i]; child.Kind == folder {
			if err := child.seal(old.child(child.Name), blobs); err != nil {
				return err
			}
		}
	}
	if old.children != nil && slices.EqualFunc(e.children, old.children, func(a, b entry) bool { return a.record == b.record }) {
		e.Key = old.Key
		return nil
	}
	records := make([]record, len(e.children))
	for i := range e.children {
		records[i] = e.children[i].record
	}
	data, err := compact.Marshal(records)
	e.Key = blobs.Add(data)
	return err
}

// mark adds the blobs that an entry needs to used.
func (e entry) mark(db *store.Store, used map[string]bool) error {
	if !e.held() || e.Borrowed || e.Kind == folder && used[folderMark+e.Key] {
		return nil
	}
	used[e.Key] = true
	if e.Kind == folder {
		used[folderMark+e.Key] = true
	}
	err := e.load(db)
	for i := 0; i < len(e.children) && err == nil; i++ {
		err = e.children[i].mark(db, used)
	}
	return err
}

// folderMark tells a folder that has been gone through from a file that happens to have its bytes.
const folderMark = "/"

func below(folder, name string) string {
	if folder == "" {
		return name
	}
	return folder + "/" + name
}
