package queue

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"maps"
	"path"
	"slices"

	"lanehand/server/internal/place/remote"
	"lanehand/server/internal/storage/git"
	"lanehand/server/tarfile"
)

// pieceSize is small enough for a slow link to answer its probes between two pieces.
const pieceSize = 256 << 10

// supplier sends a worker what it lacks of some commits, of their submodules and of their files in LFS. It reads only
// what is committed.
type supplier struct {
	ctx           context.Context
	link          *remote.Link
	errand, queue string
	// filters are those which decode some of the files here.
	filters []string
}

// supply does so for the repository at a path, which is "" for the top one, and for those within it.
func (s *supplier) supply(repo git.Repo, at repository, commits []string) error {
	needs, err := repo.NeedsOf(s.ctx, commits...)
	if err != nil {
		return err
	}
	decoding, err := repo.Decoding(s.ctx, needs.Filters)
	if err != nil {
		return err
	}
	s.filters = append(s.filters, decoding...)
	lacking, err := s.sendCommits(repo, delivery{To: at, Queue: s.queue, Commits: commits, LFS: needs.UsesLFS()})
	if err == nil && len(lacking) > 0 {
		err = s.sendLarge(repo, at, needs, lacking)
	}
	for _, folder := range slices.Sorted(maps.Keys(needs.Submodules)) {
		if err == nil {
			err = s.supplyModule(repo, at, folder, needs.Submodules[folder])
		}
	}
	return err
}

// supplyModule passes over what the user has not fetched. The worker finds that missing, and says so.
func (s *supplier) supplyModule(above git.Repo, at repository, folder string, commits []string) (err error) {
	module, there := above.Nested(s.ctx, folder)
	commits = slices.DeleteFunc(commits, func(commit string) bool { return !there || !module.Has(s.ctx, commit) })
	if len(commits) == 0 {
		return nil
	}
	at.Path = path.Join(at.Path, folder)
	if at.Format, err = module.ObjectFormat(s.ctx); err != nil {
		return err
	}
	return s.supply(module, at, commits)
}

// sendCommits returns the objects of LFS that the worker then lacks.
func (s *supplier) sendCommits(repo git.Repo, d delivery) ([]string, error) {
	stock, err := farCommits.Call(s.ctx, s.link, d.To)
	if err != nil {
		return nil, err
	}
	if d.Shallow, err = repo.Shallow(); err != nil {
		return nil, err
	}
	if d.Normalize, err = repo.NormalizesLineEnds(s.ctx); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(d.Commits, func(commit string) bool { return !slices.Contains(stock.Commits, commit) }) {
		d.Parcel, err = s.send(func(out io.Writer) error { return repo.Pack(s.ctx, d.Commits, stock, out) })
	}
	if err != nil {
		return nil, err
	}
	return farTake.Call(s.ctx, s.link, d)
}

// sendLarge sends no object but those that the commits point to, whatever the worker asks for.
func (s *supplier) sendLarge(repo git.Repo, to repository, needs git.Needs, asked []string) error {
	store, err := repo.LargeStore(s.ctx)
	if err != nil {
		return err
	}
	objects, err := repo.LargeObjects(s.ctx, needs)
	slices.Sort(asked)
	objects = slices.DeleteFunc(objects, func(id string) bool {
		_, isAsked := slices.BinarySearch(asked, id)
		return !isAsked || !store.Has(id)
	})
	if err != nil || len(objects) == 0 {
		return err
	}
	sent, err := s.send(func(out io.Writer) error { return archive(store, objects, out) })
	if err == nil {
		_, err = farTakeLarge.Call(s.ctx, s.link, delivery{To: to, Parcel: sent})
	}
	return err
}

func archive(store git.LargeStore, objects []string, out io.Writer) error {
	all := tar.NewWriter(out)
	for _, id := range objects {
		file, err := store.Open(id)
		if err == nil {
			err = tarfile.Add(all, id, file)
		}
		if err != nil {
			return err
		}
	}
	return all.Close()
}

// send makes a parcel on the worker of all that is written.
func (s *supplier) send(write func(io.Writer) error) (parcel, error) {
	sender := &pieceSender{supplier: s, next: piece{Of: parcel{Errand: s.errand, Name: rand.Text()}}}
	buffered := bufio.NewWriterSize(sender, pieceSize)
	err := write(buffered)
	// A piece that was not taken is the cause of whatever the writer then says.
	return sender.next.Of, cmp.Or(buffered.Flush(), err)
}

// pieceSender sends each write as a piece.
type pieceSender struct {
	*supplier
	next piece
}

func (s *pieceSender) Write(data []byte) (int, error) {
	s.next.Data = data
	if _, err := farPiece.Call(s.ctx, s.link, s.next); err != nil {
		return 0, err
	}
	s.next.Offset += int64(len(data))
	return len(data), nil
}
