package git

import "context"

// Files lists the paths that are tracked, or new and not ignored. Some may be gone from the disk.
func (r Repo) Files(ctx context.Context) ([]string, error) {
	return r.list(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate")
}
