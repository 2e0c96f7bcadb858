package git

import (
	"context"
	"errors"
	"slices"
	"strings"

	"lanehand/server/internal/rules/review"
)

// LineChanges is how a change alters one file's lines. A file that is not text has none.
type LineChanges struct {
	Path           string
	Removed, Added []string
	// AddedAt has the number that each added line has afterwards, in order.
	AddedAt []int
}

// Adds reports whether the line of that number is new.
func (c LineChanges) Adds(number int) bool {
	_, found := slices.BinarySearch(c.AddedAt, number)
	return found
}

// Lines lists the files that differ between two commits or trees, with their lines. A renamed file counts under its new name.
func (r Repo) Lines(ctx context.Context, from, to string) (files []LineChanges, err error) {
	change, err := r.Diff(ctx, from, to)
	if err != nil {
		return nil, err
	}
	before, err1 := r.Read(ctx, change.Old)
	after, err2 := r.Read(ctx, change.New)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	for path, source := range change.Renamed {
		before[path] = before[source]
		delete(before, source)
	}
	for _, path := range change.Paths() {
		files = append(files, LinesOf(path, before[path], after[path]))
	}
	return files, nil
}

// LinesOf compares two versions of a file, whatever their line ends.
func LinesOf(path string, before, after review.Content) LineChanges {
	file := LineChanges{Path: path, AddedAt: []int{}}
	old, now := textLines(before), textLines(after)
	for _, hunk := range review.DiffLines(old, now) {
		file.Removed = append(file.Removed, within(old, hunk.Base.Start, hunk.Base.Count)...)
		for i, line := range within(now, hunk.Current.Start, hunk.Current.Count) {
			file.Added, file.AddedAt = append(file.Added, line), append(file.AddedAt, hunk.Current.Start+i)
		}
	}
	return file
}

func textLines(content review.Content) (lines []string) {
	if content.IsText() {
		for line := range strings.Lines(content.Data) {
			lines = append(lines, strings.TrimRight(line, "\r\n"))
		}
	}
	return lines
}

func within(lines []string, start, count int) []string {
	if count == 0 {
		return nil
	}
	return lines[start-1 : start-1+count]
}
