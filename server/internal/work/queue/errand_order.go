package queue

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/remote"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/rules/task"
	"lanehand/server/secret"
)

// pieceSize is small enough for a slow link to answer its probes between two pieces.
const pieceSize = 256 << 10

// handOver sends the commits that the worker lacks, and then the order, unless it has that.
func (e *errand) handOver(link *remote.Link) error {
	t := e.task()
	if !e.unsent {
		// Telling it nothing shows whether it has the errand.
		if _, err := farTell.Call(e.ctx, link, telling{Errand: t.Run.Errand.ID}); ext.CodeOf(err) != ext.NotFound {
			return err
		}
	}
	e.unsent = false
	e.say("sending its files to " + e.target.Name)
	o, err := orderFor(e.origin, e.target, cmp.Or(t.Options.Agent, e.m.Board.Now().Queue(t.Queue).Agent))
	if err != nil {
		return &refusal{err}
	}
	o.Errand, o.Conversation, o.Brief = t.Run.Errand.ID, e.conversation(), briefOf(e.m.Board.Now(), t)
	o.Task = task.Task{Prompt: t.Prompt, Options: t.Options, Queue: t.Queue, Result: t.Result}
	o.Task.Origin.Folder = t.Origin.Folder
	o.Task.Run = task.Run{Base: t.Run.Base, Head: t.Run.Head, Approved: t.Run.Approved}
	o.Task.Run.TakeProgress(t.Run)
	if o.Shallow, err = e.m.Spaces.Place.Shallow(); err != nil {
		return &refusal{err}
	}
	err = e.sendCommits(link, o)
	if err == nil {
		_, err = farBegin.Call(e.ctx, link, o)
	}
	if err != nil && !errors.Is(err, remote.ErrDropped) {
		return e.refuse("could not take the task: %w", err)
	}
	return err
}

// orderFor returns an order with all that a worker gets of the user's, beside the task and the repository.
func orderFor(origin workspace.Workspace, target remote.Target, agent string) (o order, err error) {
	o = order{Agent: cmp.Or(agent, origin.Settings.Agent), Patience: span(target.Wait())}
	for _, name := range target.Env {
		value := origin.Env.Get(name)
		if value == "" {
			return o, ext.Errorf(ext.Invalid, "[workers.%s] sends $%s, which is not set here", target.Name, name)
		}
		o.Env = append(o.Env, name+"="+value)
	}
	o.Project = filepath.ToSlash(strings.TrimPrefix(origin.Settings.ProjectDir, origin.Root))
	secret.LearnEnvironment(o.Env)
	o.Settings, err = origin.Settings.ForWorker()
	return o, err
}

func (e *errand) sendCommits(link *remote.Link, o order) error {
	had, err := farCommits.Call(e.ctx, link, ext.None{})
	wanted := []string{o.Task.Run.Base, o.Task.Run.Head}
	if err != nil || slices.Contains(had, wanted[0]) && slices.Contains(had, wanted[1]) {
		return err
	}
	sender := &packSender{ctx: e.ctx, link: link, next: piece{Errand: o.Errand}}
	buffered := bufio.NewWriterSize(sender, pieceSize)
	err = e.m.repo(e.ctx).Pack(e.ctx, wanted, had, buffered)
	// A piece that was not taken is the cause of whatever git then says.
	return cmp.Or(buffered.Flush(), err)
}

// packSender sends each write as a piece.
type packSender struct {
	ctx  context.Context
	link *remote.Link
	next piece
}

func (s *packSender) Write(data []byte) (int, error) {
	s.next.Data = data
	if _, err := farPiece.Call(s.ctx, s.link, s.next); err != nil {
		return 0, err
	}
	s.next.Offset += int64(len(data))
	return len(data), nil
}
