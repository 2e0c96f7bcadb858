package git

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Ignored returns the paths that git ignores and does not track. A folder stands for all that is in it.
func (r Repo) Ignored(ctx context.Context) (map[string]bool, error) {
	paths, err := r.guarded().list(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	ignored := map[string]bool{}
	for _, path := range paths {
		ignored[strings.TrimSuffix(path, "/")] = true
	}
	return ignored, err
}

// Indexed is what an index knows of a file: its object, and how it lay on disk when git last read or wrote it.
type Indexed struct {
	ID string
	// Changed and Modified are in Unix nanoseconds. The index has only the lower halves of Inode and Size.
	Changed, Modified int64
	Inode, Size       uint32
}

// Unfiltered is a pathspec for the files that pass through no filter and no change of encoding.
const Unfiltered = ":(attr:!filter !working-tree-encoding)"

// Literal is the pathspec for one path.
func Literal(path string) string { return ":(literal)" + path }

// IndexStamp differs whenever the index does.
func (p Place) IndexStamp() string {
	if info, err := os.Stat(filepath.Join(p.GitDir, "index")); err == nil {
		return stamp(info)
	}
	return "none"
}

// Indexed returns what the index knows of the files that match pathspecs. It leaves out those that changed so shortly
// before it was written that a later change could have the same times.
func (r Repo) Indexed(ctx context.Context, pathspecs ...string) (map[string]Indexed, error) {
	found := map[string]Indexed{}
	index, err := os.Stat(r.indexFile())
	if err != nil {
		return found, nil //nolint:nilerr // nothing has been added yet
	}
	return found, r.guarded().follow(ctx, "", func(out *bufio.Reader) error {
		for {
			path, file, err := readIndexed(out)
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			if file.Modified < index.ModTime().UnixNano() {
				found[path] = file
			}
		}
	}, append([]string{"--no-literal-pathspecs", "ls-files", "--stage", "--debug", "-z", "--"}, pathspecs...)...)
}

// readIndexed reads one entry: its mode, id, stage and path, and then five lines of two numbers each.
func readIndexed(out *bufio.Reader) (path string, file Indexed, err error) {
	head, err := out.ReadString(0)
	if err != nil {
		return "", file, err
	}
	head, path, _ = strings.Cut(strings.TrimSuffix(head, "\x00"), "\t")
	_, rest, _ := strings.Cut(head, " ")
	file.ID, _, _ = strings.Cut(rest, " ")
	var lines [5][2]int64
	for i := range lines {
		line, err := out.ReadSlice('\n')
		if err != nil {
			return "", file, err
		}
		lines[i] = twoNumbers(line)
	}
	file.Changed = lines[0][0]*1e9 + lines[0][1]
	file.Modified = lines[1][0]*1e9 + lines[1][1]
	file.Inode = uint32(lines[2][1])
	file.Size = uint32(lines[4][0])
	return path, file, nil
}

func twoNumbers(line []byte) (numbers [2]int64) {
	at, within := -1, false
	for _, c := range line {
		digit := '0' <= c && c <= '9'
		if digit && !within {
			at++
		}
		if digit && at < len(numbers) {
			numbers[at] = numbers[at]*10 + int64(c-'0')
		}
		within = digit
	}
	return numbers
}

// Listing returns every file of a commit.
func (r Repo) Listing(ctx context.Context, commit string) (Entries, error) {
	everything, err := r.Diff(ctx, "", commit)
	return everything.New, err
}
