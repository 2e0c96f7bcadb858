package store

import "lanehand/server/internal/rules/review"

// Version adds a content, and returns what records name it by.
func (b Blobs) Version(content review.Content) review.Version {
	if content.Mode == review.Absent {
		return review.Version{}
	}
	return review.Version{Mode: content.Mode, Blob: b.Add(content.Data)}
}

// Content reads a version.
func (s *Store) Content(version review.Version) (content review.Content, err error) {
	if version.Mode != review.Absent {
		content.Mode = version.Mode
		content.Data, err = s.Blob(version.Blob)
	}
	return content, err
}
