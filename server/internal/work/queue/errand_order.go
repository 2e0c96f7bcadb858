package queue

import (
	"cmp"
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
	o.Task.Run.Beside = slices.DeleteFunc(slices.Clone(t.Run.Beside), isUsers)
	if o.Blobs, err = e.m.readBlobs(blobsOf(o.Task.Run.Beside)); err != nil {
		return &refusal{err}
	}
	o.Filters, err = e.supply(link, t)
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
	o = order{Worker: target.Name, Agent: cmp.Or(agent, origin.Settings.Agent), Patience: span(target.Wait())}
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

// supply has the errands of a link take turns, so that two do not send the same commits. It returns the filters that
// decode some of the files here.
func (e *errand) supply(link *remote.Link, t *task.Task) (filters []string, err error) {
	release, err := link.Turn(e.ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	repo, err := e.origin.Checkout(e.ctx)
	if err != nil {
		return nil, err
	}
	s := &supplier{ctx: e.ctx, link: link, errand: t.Run.Errand.ID, queue: t.Queue}
	err = s.supply(repo, repository{}, []string{t.Run.Base, t.Run.Head})
	return slices.Compact(slices.Sorted(slices.Values(s.filters))), err
}
