package review

import (
	"encoding/gob"
	"fmt"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/compact"
)

// layout is a File on disk, but for the contents that its lines come from. It and the types in it are a stored format.
type layout struct {
	_         struct{} `cbor:",toarray"`
	Spans     []laidSpan
	Created   bool
	LastRound int
}

type laidSpan struct {
	_    struct{} `cbor:",toarray"`
	Base run
	Head run
	// Hunk is nil for common lines.
	Hunk *laidHunk
}

type laidHunk struct {
	ID       int      `cbor:"1,keyasint"`
	Round    int      `cbor:"2,keyasint"`
	Yours    bool     `cbor:"3,keyasint,omitempty"`
	Conflict bool     `cbor:"4,keyasint,omitempty"`
	Shared   bool     `cbor:"5,keyasint,omitempty"`
	Edited   bool     `cbor:"6,keyasint,omitempty"`
	Own      []string `cbor:"7,keyasint,omitempty"`
	// Prior is nil where it is the same as the base.
	Prior *run `cbor:"8,keyasint,omitempty"`
}

// run is the next Count lines of a content. Lines has them where the content does not, as when it had to end one.
type run struct {
	_     struct{} `cbor:",toarray"`
	Count int
	Lines []string
}

// rest is the lines of a content that no run has taken yet.
type rest []string

func (r *rest) take(n int) []string {
	n = min(max(n, 0), len(*r))
	taken := (*r)[:n:n]
	*r = (*r)[n:]
	return taken
}

func (r *rest) lay(lines []string) run {
	if slices.Equal(r.take(len(lines)), lines) {
		return run{Count: len(lines)}
	}
	return run{Count: len(lines), Lines: lines}
}

func (r *rest) read(laid run) []string {
	if taken := r.take(laid.Count); laid.Lines == nil {
		return taken
	}
	return laid.Lines
}

// Sides are the contents that a stored File is rebuilt from: its base, what was proposed, and the last round's.
type Sides [3]Content

// Encode returns the file's hunks as bytes. They name lines of the sides, which are stored apart, and so only once.
func (f File) Encode() (string, Sides, error) {
	sides := Sides{f.Base(), f.Proposed(), f.last}
	base, head := f.linesOf(sides[0]), f.linesOf(sides[1])
	form := layout{Created: f.created, LastRound: f.lastRound}
	for _, s := range f.spans {
		laid := laidSpan{Base: base.lay(s.Base), Head: head.lay(s.Head)}
		if s.isHunk() {
			laid.Hunk = &laidHunk{ID: s.ID, Round: s.Round, Yours: s.Yours, Conflict: s.Conflict, Shared: s.Shared, Edited: s.Edited}
			if s.Conflict {
				laid.Hunk.Own = s.Own
			}
			if !slices.Equal(s.Prior, s.Base) {
				laid.Hunk.Prior = &run{Lines: s.Prior}
			}
		}
		form.Spans = append(form.Spans, laid)
	}
	data, err := compact.Marshal(form)
	return data, sides, err
}

// linesOf gives a side that does not exist yet the mode line that a new file's spans begin with.
func (f File) linesOf(side Content) rest {
	if f.created && side.Mode == Absent {
		return rest{modeMark + string(Regular)}
	}
	return side.lines()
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
func Decode(data string, sides Sides, verdicts string) (File, error) {
	var form layout
	if err := compact.Unmarshal(data, &form); err != nil {
		return File{}, err
	}
	f := File{created: form.Created, last: sides[2], lastRound: form.LastRound, known: [2]Content{sides[0], sides[1]}}
	base, head := f.linesOf(sides[0]), f.linesOf(sides[1])
	for _, laid := range form.Spans {
		s := span{Base: base.read(laid.Base), Head: head.read(laid.Head)}
		s.Prior = s.Base
		if hunk := laid.Hunk; hunk != nil {
			s.Mark = Mark{ID: hunk.ID, Round: hunk.Round, Verdict: ext.VerdictPending, Yours: hunk.Yours, Conflict: hunk.Conflict}
			s.Own, s.Shared, s.Edited = hunk.Own, hunk.Shared, hunk.Edited
			if hunk.Prior != nil {
				s.Prior = hunk.Prior.Lines
			}
		}
		f.spans = append(f.spans, s)
	}
	return f.withVerdicts(verdicts)
}

// DecodeWhole reads a File as schema version 1 stored it, lines and all. It goes by the field names of span and Mark.
func DecodeWhole(data, verdicts string) (File, error) {
	var form struct {
		Spans     []span
		Created   bool
		Last      Content
		LastRound int
	}
	if err := gob.NewDecoder(strings.NewReader(data)).Decode(&form); err != nil {
		return File{}, err
	}
	for i, s := range form.Spans {
		if !s.isHunk() {
			form.Spans[i] = common(s.Head)
		}
	}
	return File{spans: form.Spans, created: form.Created, last: form.Last, lastRound: form.LastRound}.withVerdicts(verdicts)
}

func (f File) withVerdicts(verdicts string) (File, error) {
	if hunks := len(f.Marks()); hunks != len(verdicts) {
		return File{}, fmt.Errorf("%d verdicts are stored for %d hunks", len(verdicts), hunks)
	}
	f = f.remark(func(m *Mark) {
		m.Verdict, m.Gone, verdicts = verdictOf[verdicts[0]], verdicts[0] == 'g', verdicts[1:]
	})
	f.current = new(f.Current())
	return f, nil
}
