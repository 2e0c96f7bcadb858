package git

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"

	"lanehand/server/atomicfile"
)

// Sparsity is the part of a repository that a checkout has. The zero value is all of it.
type Sparsity struct {
	Patterns string `json:"patterns"`
	Cone     bool   `json:"cone,omitzero"`
}

func (p Place) sparseFile() string { return filepath.Join(p.GitDir, "info", "sparse-checkout") }

// Sparsity returns that of the checkout.
func (r Repo) Sparsity(ctx context.Context) (s Sparsity, err error) {
	patterns, _ := os.ReadFile(r.sparseFile())
	if len(patterns) == 0 {
		return s, nil
	}
	if sparse, err := r.setting(ctx, "core.sparseCheckout", "false"); err != nil || !sparse {
		return s, err
	}
	s.Patterns = string(patterns)
	s.Cone, err = r.setting(ctx, "core.sparseCheckoutCone", "false")
	return s, err
}

// SetSparsity gives a worktree of ours another, which holds from the next Show of a whole tree.
func (r Repo) SetSparsity(ctx context.Context, s Sparsity) error {
	// Only patterns that take in everything bring back what earlier ones left out.
	if err := atomicfile.Write(r.sparseFile(), []byte(cmp.Or(s.Patterns, "/*\n")), 0o644); err != nil {
		return err
	}
	own := filepath.Join(r.GitDir, "config.worktree")
	_, err1 := r.run(ctx, "", "config", "--file", own, "core.sparseCheckout", "true")
	_, err2 := r.run(ctx, "", "config", "--file", own, "core.sparseCheckoutCone", strconv.FormatBool(s.Cone))
	return errors.Join(err1, err2)
}

// Reveal writes out those of the paths that a worktree's sparsity hides.
func (r Repo) Reveal(ctx context.Context, paths []string) error {
	hidden, err := r.Hidden(ctx, paths)
	if err != nil || len(hidden[SkipWorktree]) == 0 {
		return err
	}
	listed := nulList(hidden[SkipWorktree])
	if _, err := r.ownIndex().run(ctx, listed, "update-index", "--no-skip-worktree", "-z", "--stdin"); err != nil {
		return err
	}
	_, err = r.ownIndex().run(ctx, listed, "checkout-index", "--force", "--index", "-z", "--stdin")
	return err
}
