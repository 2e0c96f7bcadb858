package queue

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/remote"
	"lanehand/server/internal/storage/git"
	"lanehand/server/tarfile"
)

// givenPins is the folder that keeps the commits which each queue was last given. The latest of all has a pin of its
// own, so that a new queue is not sent the whole history once the others have gone.
const (
	givenPins = "given/"
	latestPin = givenPins + "latest"
)

func pinsOf(queue string) string { return givenPins + remote.Digest(queue) }

// within runs work on one of the worker's repositories. That is seen through even if the link drops, and the request
// which is then sent again waits for it.
func within[T any](ctx context.Context, h *Host, at repository, work func(context.Context, git.Repo) (T, error)) (none T, err error) {
	ctx = context.WithoutCancel(ctx)
	release, _ := h.repositories.Take(ctx, at.Path)
	defer release()
	repo := h.m.repo(ctx)
	if at.Path != "" {
		if repo, err = repo.Module(ctx, at.Path, at.Format); err != nil {
			return none, err
		}
	}
	return work(ctx, repo)
}

func (h *Host) stock(ctx context.Context, at repository) (git.Stock, error) {
	return within(ctx, h, at, func(ctx context.Context, repo git.Repo) (git.Stock, error) {
		commits, err1 := repo.Pinned(ctx, givenPins)
		shallow, err2 := repo.Shallow()
		return git.Stock{Commits: commits, Shallow: shallow}, errors.Join(err1, err2)
	})
}

// take adds a delivery's commits, and returns the objects of LFS that those lack, if they could be used here.
func (h *Host) take(ctx context.Context, d delivery) ([]string, error) {
	return within(ctx, h, d.To, func(ctx context.Context, repo git.Repo) ([]string, error) {
		if err := errors.Join(repo.AddShallow(d.Shallow), repo.SetLineEnds(ctx, d.Normalize)); err != nil {
			return nil, err
		}
		if err := h.unwrap(d.Parcel, func(pack io.Reader) error { return repo.TakePack(ctx, pack) }); err != nil {
			return nil, err
		}
		first, last := d.Commits[0], d.Commits[len(d.Commits)-1]
		err := repo.Pin(ctx, map[string]string{pinsOf(d.Queue) + "-base": first, pinsOf(d.Queue) + "-head": last, latestPin: first})
		if err == nil && d.To.Path != "" {
			err = repo.Detach(ctx, last) // or git would clone it as an empty repository
		}
		if err != nil || !d.LFS || !repo.RunsLFS(ctx) {
			return nil, err
		}
		return lackingLarge(ctx, repo, d.Commits)
	})
}

func lackingLarge(ctx context.Context, repo git.Repo, commits []string) ([]string, error) {
	needs, err1 := repo.NeedsOf(ctx, commits...)
	objects, err2 := repo.LargeObjects(ctx, needs)
	store, err3 := repo.LargeStore(ctx)
	return slices.DeleteFunc(objects, store.Has), errors.Join(err1, err2, err3, repo.TolerateMissingLFS(ctx))
}

func (h *Host) takeLarge(ctx context.Context, d delivery) (ext.None, error) {
	return within(ctx, h, d.To, func(ctx context.Context, repo git.Repo) (none ext.None, err error) {
		store, err := repo.LargeStore(ctx)
		if err != nil {
			return none, err
		}
		return none, h.unwrap(d.Parcel, func(archive io.Reader) error { return unarchive(store, archive) })
	})
}

func unarchive(store git.LargeStore, archive io.Reader) error {
	return tarfile.Each(archive, func(_ *tar.Header, object io.Reader) error {
		_, err := store.Put(object)
		return err
	})
}
