package finding

import (
	"context"
	"os"
	"path/filepath"

	ext "lanehand/protocol-ext"
	"lanehand/server/anchor"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/work/action"
)

// List returns the open findings, in the files and at the lines that they are on now. One whose file is gone is left out.
func (k Keeper) List(ctx context.Context) (found []ext.Finding, err error) {
	open, err := k.open(k.Store)
	finder := k.finder()
	for _, r := range open {
		if now, there := finder.place(ctx, r); there {
			found = append(found, now)
		}
	}
	return found, err
}

// finder reads each file, and asks git about each commit, once.
type finder struct {
	Keeper
	texts map[string]string
	moves map[[2]string]map[string]string
}

func (k Keeper) finder() finder {
	return finder{k, map[string]string{}, map[[2]string]map[string]string{}}
}

func (f finder) place(ctx context.Context, r record) (now ext.Finding, there bool) {
	now = r.Finding
	if _, err := os.Stat(now.Path); err != nil {
		below, _ := filepath.Rel(r.Root, now.Path)
		moved := f.movesSince(ctx, r)[filepath.ToSlash(below)]
		if moved == "" {
			return now, false
		}
		now.Path = filepath.Join(r.Root, moved)
	}
	if _, read := f.texts[now.Path]; !read {
		f.texts[now.Path], _ = action.ReadText(now.Path)
	}
	now.Line = anchor.Finding(f.texts[now.Path], now)
	return now, true
}

// movesSince is empty where git cannot say.
func (f finder) movesSince(ctx context.Context, r record) map[string]string {
	key := [2]string{r.Root, r.Head}
	if _, asked := f.moves[key]; !asked && r.Head != "" {
		f.moves[key] = nil
		if repo, err := f.checkout(ctx, r.Root); err == nil {
			f.moves[key], _ = repo.MovedSince(ctx, r.Head)
		}
	}
	return f.moves[key]
}

func (k Keeper) checkout(ctx context.Context, root string) (git.Repo, error) {
	space, err := k.Spaces.At(ctx, root, ext.CallerOf(ctx).Env, workspace.User())
	if err != nil {
		return git.Repo{}, err
	}
	return space.Checkout(ctx)
}
