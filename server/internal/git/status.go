package git

import (
	"context"

	ext "lanehand/protocol-ext"
)

// Status lists what is uncommitted, as the user's own git sees it. Submodules are left out.
func (r Repo) Status(ctx context.Context) ([]ext.ChangedFile, error) {
	items, err := r.list(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
	var files []ext.ChangedFile
	for _, item := range items {
		files = append(files, ext.ChangedFile{Code: item[:2], Path: item[3:]})
	}
	return files, err
}
