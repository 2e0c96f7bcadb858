package queue

import (
	"errors"
	"io"
	"os"

	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/place/remote"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/rules/task"
)

// rescueSkipped copies the files that are too large for a task's work out of a Pod, which would take them with it.
// Any other worker keeps them.
func (e *errand) rescueSkipped(link *remote.Link, far task.Task) (notes []string, err error) {
	if e.target.Kubernetes == nil {
		return nil, nil
	}
	wrapped, err := farSkipped.Call(e.ctx, link, far.Guest.Errand)
	if err == nil && wrapped == (parcel{}) {
		return nil, nil
	}
	var folder string
	if err == nil {
		e.say("fetching large files from " + e.target.Name)
		folder, err = e.unwrapAside(&pieceReader{errand: e, link: link, next: piece{Of: wrapped}})
	}
	if errors.Is(err, remote.ErrDropped) {
		return nil, err
	}
	if err != nil {
		return nil, e.refuse("has files that are too large for the change, and they could not be copied here: %w", err)
	}
	return []string{"A Pod does not last, so what is not part of the change has been copied to " + folder + "."}, nil
}

// unwrapAside leaves no folder that has only a part.
func (e *errand) unwrapAside(archive io.Reader) (folder string, err error) {
	aside, err := checkout.Aside(e.m.Spaces.Place, e.id)
	if err != nil {
		return "", err
	}
	if err := worktree.ReadSkipped(archive, aside.Root); err != nil {
		return "", errors.Join(err, os.RemoveAll(aside.Root))
	}
	return aside.Root, nil
}

// pieceReader reads a parcel on the worker. next.Data has what is left of the last piece.
type pieceReader struct {
	*errand
	link *remote.Link
	next piece
}

func (r *pieceReader) Read(into []byte) (count int, err error) {
	if len(r.next.Data) == 0 {
		r.next.Data, err = farUnwrap.Call(r.ctx, r.link, r.next)
		r.next.Offset += int64(len(r.next.Data))
	}
	if err == nil && len(r.next.Data) == 0 {
		err = io.EOF
	}
	count = copy(into, r.next.Data)
	r.next.Data = r.next.Data[count:]
	return count, err
}
