package review

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
)

// Folder shows the files of one review, and leaves out the patches that nobody would read through.
type Folder struct {
	// Whole has it leave out none.
	Whole bool
	shown int
}

// The most bytes of changed lines that are shown unasked: of a generated file, of any other, and of a whole review.
const (
	generatedBytes = 2 << 10
	fileBytes      = 256 << 10
	reviewBytes    = 2 << 20
)

// Show describes a file.
func (d *Folder) Show(name string, f File) ext.ReviewFile { return f.show(d.reason(name, f)) }

// ShowRenamed describes a new file as the deleted one under another name. Its first hunk stands for the move.
func (d *Folder) ShowRenamed(name string, f, deleted File) ext.ReviewFile {
	if len(f.Marks()) > 1 {
		shown := d.Show(name, f)
		shown.Status = ext.FileRenamed
		return shown
	}
	moved := d.Show(name, Track(deleted.Base()).Edit(Agent, f.Proposed(), &Counter{}))
	var patch strings.Builder
	for _, hunk := range moved.Hunks {
		patch.WriteString(hunk.Patch)
	}
	shown := f.show("its patch is replaced")
	shown.Status, shown.Notes, shown.Folded = ext.FileRenamed, moved.Notes, moved.Folded
	shown.Added, shown.Removed = moved.Added, moved.Removed
	shown.Hunks[0].Patch = cmp.Or(patch.String(), "renamed, with no other change\n")
	return shown
}

func (d *Folder) reason(name string, f File) string {
	size := f.patchBytes()
	switch {
	case d.Whole:
	case size > generatedBytes && isGenerated(name, f):
		return "it is generated"
	case size > fileBytes:
		return fmt.Sprintf("its changed lines have %d KiB", size>>10)
	case size > 0 && d.shown+size > reviewBytes:
		return "the review is very large"
	}
	d.shown += size
	return ""
}

// patchBytes counts the lines of all hunks, and their context.
func (f File) patchBytes() (size int) {
	for i := range f.spans {
		first, second := text(f.spans[i].Prior), text(f.spans[i].Head)
		if !f.spans[i].isHunk() {
			first = first[:min(len(first), contextLines)]
			second = second[max(len(second)-contextLines, len(first)):]
		}
		for _, lines := range [][]string{first, second} {
			for _, line := range lines {
				size += len(line)
			}
		}
	}
	return size
}

var generatedNames = []string{
	"*.lock", "*-lock.json", "*-lock.yaml", "npm-shrinkwrap.json", "go.sum", "*.min.js", "*.min.css", "*.js.map", "*.css.map", "*_pb2.py",
}

// isGenerated goes by what the file was before the change, if it was there, so that no agent can fold its edit away.
func isGenerated(name string, f File) bool {
	named := slices.ContainsFunc(generatedNames, func(pattern string) bool {
		matched, _ := path.Match(pattern, path.Base(name))
		return matched
	})
	start := cmp.Or(f.Base().Data, f.Proposed().Data)
	start = start[:min(len(start), 512)]
	return named || strings.Contains(start, "DO NOT EDIT") || strings.Contains(start, "@generated")
}
