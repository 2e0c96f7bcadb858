package rust

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// functionID is the hash of a function's name, and that of its code.
type functionID struct{ name, code uint64 }

// profile has the counters of each function that ran.
type profile map[functionID][]int64

const profileMagic = 0xff6c70726f667281

// profileLayout is where a version of LLVM's raw profile keeps what we need. Fields of the header count words.
type profileLayout struct {
	headerWords, deltaWord int
	recordSize, countAt    int
}

var profileLayouts = map[uint32]profileLayout{
	8:  {headerWords: 11, deltaWord: 8, recordSize: 48, countAt: 40},
	9:  {headerWords: 14, deltaWord: 10, recordSize: 64, countAt: 48},
	10: {headerWords: 16, deltaWord: 10, recordSize: 64, countAt: 48},
}

var errCutShort = errors.New("its profile is cut short, as when a process aborts")

// readProfile decodes a .profraw file of a 64-bit, little-endian machine.
func readProfile(raw []byte) (profile, error) {
	const smallestHeader = 16 * 8
	if len(raw) < smallestHeader {
		return nil, errCutShort
	}
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(raw[8*i:]) }
	layout, known := profileLayouts[uint32(word(1))]
	if word(0) != profileMagic || !known {
		return nil, fmt.Errorf("its profile has format %d, which this version of Lanehand cannot read", uint32(word(1)))
	}
	size := uint64(len(raw))
	identifiers, records, padding, counters := word(2), word(3), word(4), word(5)
	recordsAt := uint64(8*layout.headerWords) + identifiers
	countersAt := recordsAt + records*uint64(layout.recordSize) + padding
	if max(identifiers, records, padding, counters) > size || countersAt+8*counters > size {
		return nil, errCutShort
	}
	p := profile{}
	for i := range records {
		offset := i * uint64(layout.recordSize)
		record := raw[recordsAt+offset:]
		// A record points at its counters from its own address.
		first := binary.LittleEndian.Uint64(record[16:]) - word(layout.deltaWord) + offset
		count := uint64(binary.LittleEndian.Uint32(record[layout.countAt:]))
		if first > 8*counters || first+8*count > 8*counters {
			return nil, errors.New("its profile points outside itself")
		}
		id := functionID{binary.LittleEndian.Uint64(record), binary.LittleEndian.Uint64(record[8:])}
		p.add(id, raw[countersAt+first:][:8*count])
	}
	return p, nil
}

func (p profile) add(id functionID, counters []byte) {
	for i := range len(counters) / 8 {
		count := int64(binary.LittleEndian.Uint64(counters[8*i:]))
		if count == 0 {
			continue
		}
		if missing := len(counters)/8 - len(p[id]); missing > 0 {
			p[id] = append(p[id], make([]int64, missing)...)
		}
		p[id][i] += count
	}
}
