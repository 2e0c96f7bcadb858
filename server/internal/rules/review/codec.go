package review

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"strings"

	ext "lanehand/protocol-ext"
)

// stored is a File on disk. Its field names, and those of span and Mark, are a stored format.
type stored struct {
	Spans     []span
	Created   bool
	Last      Content
	LastRound int
}

// Encode returns the file's lines and hunks as bytes.
func (f File) Encode() ([]byte, error) {
	form := stored{Created: f.created, Last: f.last, LastRound: f.lastRound}
	for _, s := range f.spans {
		if !s.isHunk() {
			s = span{Head: s.Head}
		}
		form.Spans = append(form.Spans, s)
	}
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(form)
	return out.Bytes(), err
}

// Verdicts has a letter for each hunk. It is stored apart from the lines, so that a verdict is a small write.
func (f File) Verdicts() string {
	var letters strings.Builder
	for i := range f.spans {
		if s := &f.spans[i]; s.Gone {
			letters.WriteByte('g')
		} else if s.isHunk() {
			letters.WriteByte(s.Verdict[0])
		}
	}
	return letters.String()
}

var verdictOf = map[byte]ext.Verdict{'p': ext.VerdictPending, 'a': ext.VerdictAccepted, 'r': ext.VerdictRejected, 'g': ext.VerdictRejected}

// Decode reads what Encode wrote, with the verdicts given since.
func Decode(data []byte, verdicts string) (File, error) {
	var form stored
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&form); err != nil {
		return File{}, err
	}
	for i, s := range form.Spans {
		if !s.isHunk() {
			form.Spans[i] = common(s.Head)
		}
	}
	f := File{spans: form.Spans, created: form.Created, last: form.Last, lastRound: form.LastRound}
	if hunks := len(f.Marks()); hunks != len(verdicts) {
		return File{}, fmt.Errorf("%d verdicts are stored for %d hunks", len(verdicts), hunks)
	}
	f = f.remark(func(m *Mark) {
		m.Verdict, m.Gone, verdicts = verdictOf[verdicts[0]], verdicts[0] == 'g', verdicts[1:]
	})
	f.current = new(f.Current())
	return f, nil
}
