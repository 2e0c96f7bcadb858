package snapshot

import "lanehand/server/internal/storage/store"

// Unkept is a file or folder that no snapshot holds, and that cannot be had again. A write to it could not be undone.
type Unkept struct {
	Name store.Name `json:"name"`
	// Why is "" for the git directory of a repository within the checkout, which needs no mention.
	Why string `json:"why,omitzero"`
	// Inode tells it from an earlier file of that name.
	Inode uint64 `json:"inode,omitzero"`
}

// Unkept lists those of a checkout, as of its last snapshot. It never waits for one that is being taken.
func (s *Store) Unkept(root string) []Unkept {
	if s == nil {
		return nil
	}
	return s.camera(root).last.Load().Unkept
}

func (w *walk) unkept(path string, e *entry) (all []Unkept) {
	if path != "" && w.repositories[path] != nil {
		all = append(all, Unkept{Name: store.Name(below(path, ".git"))})
	}
	for i := range e.children {
		child := &e.children[i]
		if child.Why != "" && !child.Borrowed {
			all = append(all, Unkept{store.Name(below(path, child.Name)), child.Why, child.Stamp.Inode})
		} else if child.Kind == folder {
			all = append(all, w.unkept(below(path, child.Name), child)...)
		}
	}
	return all
}
