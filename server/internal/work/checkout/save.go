package checkout

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"strconv"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/store"
)

// effect is what turns a stored change into a draft of it.
type effect struct {
	Change changeRecord `json:"change"`
	Put    []fileRecord `json:"put,omitzero"`
	Delete []name       `json:"delete,omitzero"`
}

// save stores a draft, together with whatever else belongs to the operation.
func (m *Manager) save(ctx context.Context, operation string, draft *change, also ...func(*store.Tx) error) error {
	if old := m.changes[draft.ID]; len(also) == 0 && old != nil && maps.Equal(old.files, draft.files) && reflect.DeepEqual(old.changeRecord, draft.changeRecord) {
		return nil
	}
	err := m.Store.Update(ctx, operation, func(tx *store.Tx) error {
		e, err := m.effectOf(tx, draft)
		if err != nil {
			return err
		}
		for _, more := range also {
			err = errors.Join(err, more(tx))
		}
		return errors.Join(err, e.write(tx))
	})
	if err == nil {
		m.adopt(draft)
	}
	return err
}

// effectOf stores the lines of the draft's new files, and returns the rest.
func (m *Manager) effectOf(tx *store.Tx, draft *change) (*effect, error) {
	var old map[string]*file
	if c := m.changes[draft.ID]; c != nil {
		old = c.files
	}
	draft.Waiting = 0
	for _, f := range draft.shown() {
		if f.Live() {
			draft.Waiting++
		}
	}
	e := &effect{Change: draft.changeRecord}
	for path, f := range draft.files {
		if f == old[path] {
			continue
		}
		if f.Letters = f.Verdicts(); f.Blob == "" {
			data, err := f.Encode()
			if err != nil {
				return nil, err
			}
			if f.Blob, err = tx.PutBlob(data); err != nil {
				return nil, err
			}
		}
		e.Put = append(e.Put, f.fileRecord)
	}
	for path := range old {
		if draft.files[path] == nil {
			e.Delete = append(e.Delete, name(path))
		}
	}
	return e, nil
}

func (e *effect) write(tx *store.Tx) error {
	key := func(path name) string { return e.Change.ID + "/" + strconv.Quote(string(path)) }
	err := changeRecords.Put(tx, e.Change.ID, e.Change)
	for _, record := range e.Put {
		err = errors.Join(err, fileRecords.Put(tx, key(record.Path), record))
	}
	for _, path := range e.Delete {
		err = errors.Join(err, fileRecords.Delete(tx, key(path)))
	}
	return err
}

// adopt makes a stored change the one in use, and tells clients.
func (m *Manager) adopt(c *change) {
	m.changes[c.ID] = c
	m.board.Lock()
	m.board.news = m.board.news || m.board.files[c.ID] != c.Waiting
	m.board.files[c.ID] = c.Waiting
	m.board.Unlock()
	m.publish(c)
}

func (m *Manager) publish(c *change) {
	if c != nil && c.files != nil {
		ext.ReviewChanged.Publish(m.Events, m.summary(c))
	}
}

// move is a path's content before and after.
type move struct {
	path          string
	before, after review.Content
}

type moveRecord struct {
	Path   name    `json:"path"`
	Before version `json:"before,omitzero"`
	After  version `json:"after,omitzero"`
}

type version struct {
	Mode review.Mode `json:"mode"`
	Blob string      `json:"blob"`
}

func storeMoves(tx *store.Tx, moves []move) (records []moveRecord, err error) {
	records = recordsOf(moves, func(data []byte) string {
		key, failed := tx.PutBlob(data)
		err = cmp.Or(err, failed)
		return key
	})
	return records, err
}

func recordsOf(moves []move, keyOf func([]byte) string) (records []moveRecord) {
	put := func(content review.Content) version { return version{content.Mode, keyOf([]byte(content.Data))} }
	for _, mv := range moves {
		records = append(records, moveRecord{name(mv.path), put(mv.before), put(mv.after)})
	}
	return records
}

func (m *Manager) loadMoves(records []moveRecord) (moves []move, err error) {
	get := func(v version) review.Content {
		data, failed := store.Blob(m.Store, v.Blob)
		err = cmp.Or(err, failed)
		return review.Content{Mode: v.Mode, Data: string(data)}
	}
	for _, record := range records {
		moves = append(moves, move{string(record.Path), get(record.Before), get(record.After)})
	}
	return moves, err
}

func pathsOf(moves []move) (paths []string) {
	for _, mv := range moves {
		paths = append(paths, mv.path)
	}
	return paths
}
