package journal

import (
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/store"
)

// outsider is a file of a step that is ignored, or in a nested repository.
type outsider struct {
	Name store.Name  `json:"name"`
	Why  ext.Outside `json:"why"`
}

// NoteOutside records why one of a step's files is not for a commit, unless it is.
func (s *Step) NoteOutside(path string, why ext.Outside) {
	if why != "" {
		s.Outside = append(s.Outside, outsider{store.Name(path), why})
	}
}

// OutsideFiles returns what has been noted, by path.
func (s *Step) OutsideFiles() map[string]ext.Outside {
	files := map[string]ext.Outside{}
	for _, file := range s.Outside {
		files[string(file.Name)] = file.Why
	}
	return files
}
