package rust

import (
	"bytes"
	"compress/zlib"
	"crypto/md5"
	"debug/elf"
	"debug/macho"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"lanehand/coverage/braces"
)

// mapping says which code each counter of a program stands for.
type mapping map[functionID]*function

type function struct {
	// expressions are pairs of terms. A term's two low bits say whether it is zero, a counter, a difference or a sum.
	expressions [][2]uint64
	regions     []region
}

type region struct {
	// file is absolute.
	file  string
	term  uint64
	start braces.Position
	end   int
}

var errMapping = errors.New("its program's coverage map is in a form that this version of Lanehand cannot read")

func readMapping(program string) (mapping, error) {
	lists, functions, err := sections(program)
	if err != nil {
		return nil, fmt.Errorf("its program's coverage map cannot be read: %w", err)
	}
	return decodeMapping(lists, functions)
}

func sections(program string) (lists, functions []byte, err error) {
	type section interface{ Data() ([]byte, error) }
	var found []section
	names := []string{"__llvm_covmap", "__llvm_covfun"}
	if file, err := elf.Open(program); err == nil {
		defer file.Close()
		for _, name := range names {
			if s := file.Section(name); s != nil {
				found = append(found, s)
			}
		}
	} else if file, err := macho.Open(program); err == nil {
		defer file.Close()
		for _, name := range names {
			if s := file.Section(name); s != nil {
				found = append(found, s)
			}
		}
	}
	if len(found) < len(names) {
		return nil, nil, errors.New("it has none")
	}
	lists, err = found[0].Data()
	if err != nil {
		return nil, nil, err
	}
	functions, err = found[1].Data()
	return lists, functions, err
}

func decodeMapping(lists, functions []byte) (mapping, error) {
	const listHeader, functionHeader = 16, 28
	files := map[uint64][]string{}
	for len(lists) >= listHeader {
		size, version := int(binary.LittleEndian.Uint32(lists[4:])), binary.LittleEndian.Uint32(lists[12:])
		// Versions 6 and 7 are stored as one less.
		if version != 5 && version != 6 || listHeader+size > len(lists) {
			return nil, errMapping
		}
		encoded := lists[listHeader:][:size]
		sum := md5.Sum(encoded)
		files[binary.LittleEndian.Uint64(sum[:])] = decodeFiles(encoded)
		lists = afterRecord(lists, listHeader+size)
	}
	m := mapping{}
	for len(functions) >= functionHeader {
		size := int(binary.LittleEndian.Uint32(functions[8:]))
		if functionHeader+size > len(functions) {
			return nil, errMapping
		}
		id := functionID{binary.LittleEndian.Uint64(functions), binary.LittleEndian.Uint64(functions[12:])}
		f := decodeFunction(functions[functionHeader:][:size], files[binary.LittleEndian.Uint64(functions[20:])])
		if f == nil {
			return nil, errMapping
		}
		m[id] = f
		functions = afterRecord(functions, functionHeader+size)
	}
	return m, nil
}

// afterRecord skips a record and the padding that aligns the next.
func afterRecord(data []byte, size int) []byte { return data[min((size+7)&^7, len(data)):] }

// numbers reads LEB128. After a fault it gives zeros.
type numbers struct {
	rest   []byte
	faulty bool
}

func (n *numbers) next() uint64 {
	value, size := binary.Uvarint(n.rest)
	if size <= 0 {
		n.faulty = true
		return 0
	}
	n.rest = n.rest[size:]
	return value
}

// count reads how many things follow, each of which takes a byte at least.
func (n *numbers) count() int {
	value := n.next()
	if value > uint64(len(n.rest)) {
		n.faulty = true
		return 0
	}
	return int(value)
}

// decodeFiles returns nothing if the list is damaged. Its first entry is the folder that the others start from.
func decodeFiles(encoded []byte) []string {
	n := &numbers{rest: encoded}
	count := n.next()
	n.next()
	if compressed := n.next(); compressed > 0 {
		reader, err := zlib.NewReader(bytes.NewReader(n.rest))
		if err != nil {
			return nil
		}
		n.rest, err = io.ReadAll(reader)
		n.faulty = err != nil
	}
	var files []string
	for i := uint64(0); i < count && !n.faulty; i++ {
		size := n.count()
		file := string(n.rest[:size])
		n.rest = n.rest[size:]
		if i > 0 && !filepath.IsAbs(file) {
			file = filepath.Join(files[0], file)
		}
		files = append(files, filepath.Clean(file))
	}
	if n.faulty {
		return nil
	}
	return files
}

func decodeFunction(encoded []byte, listed []string) *function {
	n, f := &numbers{rest: encoded}, &function{}
	var files []string
	for range n.count() {
		index := n.next()
		if index >= uint64(len(listed)) {
			return nil
		}
		files = append(files, listed[index])
	}
	for range n.count() {
		f.expressions = append(f.expressions, [2]uint64{n.next(), n.next()})
	}
	for _, file := range files {
		line := 0
		for range n.count() {
			r := region{file: file, term: n.next()}
			// Any other zero term marks a region that is not plain code, which the stable compiler does not emit.
			if r.term&3 == 0 && r.term != 0 {
				return nil
			}
			line += int(uint32(n.next()))
			r.start = braces.Position{Line: line, Column: int(n.next())}
			r.end = line + int(uint32(n.next()))
			n.next()
			f.regions = append(f.regions, r)
		}
	}
	if n.faulty {
		return nil
	}
	return f
}

// counter returns a function that says how often a term's code ran.
func (f *function) counter(counts []int64) func(term uint64) int64 {
	known := map[uint64]int64{}
	var value func(term uint64) int64
	value = func(term uint64) int64 {
		kind, index := term&3, term>>2
		switch sum, seen := known[term]; {
		case seen:
			return sum
		case kind == 0:
			return 0
		case kind == 1 && index < uint64(len(counts)):
			return counts[index]
		case kind == 1 || index >= uint64(len(f.expressions)):
			return 1
		}
		known[term] = 1
		left, right := value(f.expressions[index][0]), value(f.expressions[index][1])
		if kind == 2 {
			right = -right
		}
		known[term] = left + right
		return left + right
	}
	return value
}
