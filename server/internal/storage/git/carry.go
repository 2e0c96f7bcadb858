package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"lanehand/server/internal/rules/review"
	"lanehand/server/proc"
)

// Carried is a change put on top of another commit.
type Carried struct {
	Tree string
	// Conflicts are the paths where the two overlap. A text file holds both sides between markers; any other has the change's.
	Conflicts []string
}

// Carry applies what differs between base and head to onto. Edits to neighbouring lines merge, as they do in a landing.
func (r Repo) Carry(ctx context.Context, base, head, onto string) (carried Carried, err error) {
	change, err := r.Diff(ctx, base, head)
	if err != nil {
		return carried, err
	}
	there, err := r.TreeEntries(ctx, onto, change.Paths())
	if err != nil {
		return carried, err
	}
	edits, contested := Entries{}, Difference{Old: Entries{}, New: Entries{}}
	for path, entry := range change.New {
		if edits[path] = entry; there[path] != change.Old[path] && there[path] != entry {
			contested.Old[path], contested.New[path] = change.Old[path], entry
		} else {
			delete(there, path)
		}
	}
	before, err1 := r.Read(ctx, contested.Old)
	after, err2 := r.Read(ctx, contested.New)
	theirs, err3 := r.Read(ctx, there)
	if err := errors.Join(err1, err2, err3); err != nil {
		return carried, err
	}
	merged := Files{}
	for _, path := range contested.Paths() {
		content, clean := review.Merge(before[path], after[path], theirs[path])
		if !clean {
			carried.Conflicts = append(carried.Conflicts, path)
		}
		if !clean && after[path].IsText() && theirs[path].IsText() {
			if content.Data, err = r.withMarkers(ctx, after[path].Data, before[path].Data, theirs[path].Data); err != nil {
				return carried, err
			}
		}
		merged[path] = content
	}
	written, err := r.Write(ctx, merged)
	if err != nil {
		return carried, err
	}
	for path, entry := range written {
		edits[path] = entry
	}
	carried.Tree, err = r.EditTree(ctx, onto, edits)
	return carried, err
}

// Marker begins a conflict in a file that Carry could not merge.
const Marker = "<<<<<<< this task"

func (r Repo) withMarkers(ctx context.Context, ours, base, theirs string) (string, error) {
	dir, err := r.tempDir()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	args := []string{"merge-file", "-p", "--diff3", "-L", "this task", "-L", "before both", "-L", "the branch"}
	for i, text := range []string{ours, base, theirs} {
		name := filepath.Join(dir, string(rune('a'+i)))
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			return "", err
		}
		args = append(args, name)
	}
	out, err := r.run(ctx, "", args...)
	// Its status counts the conflicts.
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Code < 128 {
		err = nil
	}
	return out, err
}

// Note makes a commit for our own books: unsigned, and in our name. parent may be "".
func (r Repo) Note(ctx context.Context, tree, parent, message string) (string, error) {
	r = r.with("GIT_AUTHOR_NAME=Lanehand", "GIT_AUTHOR_EMAIL=lanehand@localhost",
		"GIT_COMMITTER_NAME=Lanehand", "GIT_COMMITTER_EMAIL=lanehand@localhost")
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	return r.line(ctx, message+"\n", args...)
}
