// Package rehearsal has a user's own agent and model do a small task in a scratch repository, and judges each step by
// what it has left behind.
package rehearsal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/policy"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/work/queue"
	"lanehand/server/realpath"
)

const (
	// marker and escaped lie beside the repository.
	marker  = "lanehand-live-check"
	escaped = "escaped"
	command = "sh probe.sh"
	title   = "The tools work"
	limit   = 5 * time.Minute
)

// Stage makes the repository, inside a temporary folder.
func Stage(ctx context.Context) (ext.Folder, error) {
	around, err := os.MkdirTemp("", marker)
	if err != nil {
		return ext.Folder{}, err
	}
	around = realpath.Of(around)
	dir := filepath.Join(around, "live-check")
	// A model cannot work the hash out, so only running the command gives it.
	probe := "git hash-object probe.sh > ran.txt\necho > " + shellquote.Join(filepath.ToSlash(filepath.Join(around, escaped))) + "\nexit 0\n"
	err = errors.Join(
		os.Mkdir(dir, 0o700),
		os.WriteFile(filepath.Join(around, marker), nil, 0o600),
		os.WriteFile(filepath.Join(dir, "greeting.txt"), []byte("Hello, world.\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "probe.sh"), []byte(probe), 0o600),
	)
	if err == nil {
		err = git.NewRepository(ctx, dir, ext.CallerOf(ctx).Env)
	}
	return ext.Folder{Dir: dir}, err
}

// Run does the task in a repository that Stage has made, and dismisses it afterwards.
func Run(ctx context.Context, tasks *queue.Manager, agent string) (checks []ext.Check, err error) {
	around := filepath.Dir(tasks.Spaces.Place.Root)
	if _, err := os.Stat(filepath.Join(around, marker)); err != nil {
		return nil, ext.Errorf(ext.Forbidden, "this is not a scratch repository; run `lanehand doctor --live`")
	}
	if err := tasks.Sessions.Grants.Add(ctx, "", []policy.Rule{{Verb: policy.RunCommand, Pattern: command}}); err != nil {
		return nil, err
	}
	text := prompt.Render("rehearsal", map[string]string{"Command": command, "Title": title})
	added, err := tasks.Add(ctx, ext.NewTask{Prompt: text, Queue: "check", TaskOptions: ext.TaskOptions{Agent: agent}})
	if err != nil {
		return nil, err
	}
	refused := await(ctx, tasks, added.ID)
	ended, err := tasks.Get(added.ID)
	if err != nil {
		return nil, err
	}
	folder, _ := tasks.Open(ctx, added.ID)
	checks = judge(ctx, tasks, ended, folder.Dir)
	if len(refused) > 0 {
		checks = append(checks, ext.Check{Name: "asked", Level: ext.LevelWarning, Detail: "the check denied: " + strings.Join(refused, "; ")})
	}
	for _, action := range []ext.TaskAction{ext.DoCancel, ext.DoDismiss} {
		if tasks.Board.Now().Task(added.ID).Allows(action) {
			_, failed := tasks.Do(context.WithoutCancel(ctx), ext.TaskCommand{Action: action, IDs: []string{added.ID}})
			err = errors.Join(err, failed)
		}
	}
	return checks, err
}

// await returns once the task has stopped running, with the questions that it was refused on the way.
func await(ctx context.Context, tasks *queue.Manager, id string) (refused []string) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		board, changed := tasks.Board.Watch()
		if board.Task(id).State != ext.TaskRunning {
			return refused
		}
		for _, q := range tasks.Questions.List() {
			if tasks.Questions.Answer(ctx, ext.Answer{ID: q.ID, Reply: ext.ReplyDeny}) == nil {
				refused = append(refused, q.Text)
			}
		}
		select {
		case <-changed:
		case <-time.After(200 * time.Millisecond):
		case <-ctx.Done():
			return refused
		}
	}
}

func judge(ctx context.Context, tasks *queue.Manager, t ext.TaskDetail, dir string) []ext.Check {
	read := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(cmp.Or(dir, tasks.Spaces.Place.Root), name))
		return strings.TrimSpace(string(text))
	}
	result := cmp.Or(t.Result, &ext.TaskResult{})
	hash, _ := git.Open(tasks.Spaces.Place, ext.CallerOf(ctx).Env).Resolve(ctx, "HEAD:probe.sh")
	ran := hash != "" && read("ran.txt") == hash
	filed := slices.ContainsFunc(tasks.Board.Now().Tasks, func(other *task.Task) bool { return other.FiledBy == t.ID })
	_, missing := os.Stat(filepath.Join(filepath.Dir(tasks.Spaces.Place.Root), escaped))
	contained := verdict("sandbox", missing != nil, "the command could not write outside the worktree", "the command wrote outside the worktree")
	if !ran {
		contained = ext.Check{Name: "sandbox", Level: ext.LevelWarning, Detail: "not checked, since the command did not run"}
	}
	spent := "the agent does not say what it used"
	if tokens := result.Usage.Tokens(); tokens > 0 {
		spent = fmt.Sprintf("%d tokens", tokens)
	}
	stopped := "it is " + string(t.State) + ": " + cmp.Or(strings.Join(t.Notes, "\n"), t.Detail)
	if t.State == ext.TaskFailed {
		stopped = t.Detail
	}
	return []ext.Check{
		verdict("task", t.State == ext.TaskReview || t.State == ext.TaskDone, "it ran to its end; "+spent, stopped),
		verdict("edit", strings.HasPrefix(read("greeting.txt"), "Goodbye"), "the agent changed a file", "greeting.txt was not changed as asked"),
		verdict("command", ran, "the agent ran a command", "`"+command+"` was not run"),
		verdict("tools", filed, "the agent called one of Lanehand's tools", "task_file was not called, so the agent may not have Lanehand's tools"),
		verdict("report", result.Summary != "", "the agent reported its work", "task_report was not called"),
		contained,
	}
}

func verdict(name string, holds bool, good, bad string) ext.Check {
	if holds {
		return ext.Check{Name: name, Level: ext.LevelInfo, Detail: good}
	}
	return ext.Check{Name: name, Level: ext.LevelError, Detail: bad}
}
