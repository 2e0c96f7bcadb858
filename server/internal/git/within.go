package git

import (
	"context"
	"path/filepath"

	ext "lanehand/protocol-ext"
	"lanehand/server/proc"
)

// Locate finds the checkout of this same repository that dir is in, and refuses a folder of any other.
func (p Place) Locate(ctx context.Context, dir string, env proc.Env) (Place, error) {
	found, err := Locate(ctx, dir, env)
	if err != nil || found.CommonDir == p.CommonDir {
		return found, err
	}
	if below, err := filepath.Rel(p.Root, found.Root); p.Private && found.Private && err == nil && filepath.IsLocal(below) {
		return p, nil
	}
	return Place{}, ext.Errorf(ext.Invalid, "%s is not part of the repository at %s; run Lanehand from there", dir, p.Root)
}
