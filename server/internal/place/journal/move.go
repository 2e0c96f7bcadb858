package journal

import (
	"cmp"
	"maps"
	"slices"

	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
)

// Move is a path's content before and after.
type Move struct {
	Path          string
	Before, After review.Content
}

// StoredMove is a Move whose contents are blobs.
type StoredMove struct {
	Path   store.Name     `json:"path"`
	Before review.Version `json:"before,omitzero"`
	After  review.Version `json:"after,omitzero"`
}

// Keyed returns moves as they are stored, and adds their contents to blobs.
func Keyed(moves []Move, blobs store.Blobs) (stored []StoredMove) {
	for _, move := range moves {
		stored = append(stored, StoredMove{store.Name(move.Path), blobs.Version(move.Before), blobs.Version(move.After)})
	}
	return stored
}

// Load reads stored moves.
func (j *Journal) Load(stored []StoredMove) (moves []Move, err error) {
	for _, move := range stored {
		before, err1 := j.Store.Content(move.Before)
		after, err2 := j.Store.Content(move.After)
		if err := cmp.Or(err1, err2); err != nil {
			return nil, err
		}
		moves = append(moves, Move{string(move.Path), before, after})
	}
	return moves, nil
}

// MarkUsed marks the blobs of stored moves.
func MarkUsed(stored []StoredMove, used map[string]bool) {
	for _, move := range stored {
		used[move.Before.Blob] = true
		used[move.After.Blob] = true
	}
}

// Paths lists the paths of moves.
func Paths(moves []Move) (paths []string) {
	for _, move := range moves {
		paths = append(paths, move.Path)
	}
	return paths
}

// Carry returns what the moves do to files that are now otherwise, and the paths where the two overlap, which it
// leaves alone.
func Carry(moves []Move, now git.Files) (carried []Move, overlaps []string) {
	return replay(moves, now, func(move Move, now review.Content) (review.Content, bool) {
		return review.Merge(move.Before, move.After, now)
	})
}

// replay merges each move in turn, and returns one move for each path that ends up changed.
func replay(moves []Move, now git.Files, merge func(Move, review.Content) (review.Content, bool)) (net []Move, overlaps []string) {
	next, clashed := git.Files{}, map[string]bool{}
	for _, move := range moves {
		content, moved := next[move.Path]
		if !moved {
			content = now[move.Path]
		}
		merged, clean := merge(move, content)
		next[move.Path] = merged
		clashed[move.Path] = clashed[move.Path] || !clean
	}
	for _, path := range slices.Sorted(maps.Keys(next)) {
		if clashed[path] {
			overlaps = append(overlaps, path)
		} else if next[path] != now[path] {
			net = append(net, Move{path, now[path], next[path]})
		}
	}
	return net, overlaps
}

func reversed(moves []Move) (back []Move) {
	for _, move := range slices.Backward(moves) {
		back = append(back, Move{move.Path, move.After, move.Before})
	}
	return back
}
