package queue

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/task"
	"lanehand/server/secret"
)

// haveRead has the second agent read the task's change, if the settings name one. The first time that it has findings,
// they go back to the task's own agent. After that they stay with the change, for the user.
func (r *runner) haveRead() (sentBack bool, err error) {
	origin, err := r.m.originOf(r.ctx, r.task())
	reviewer := origin.Settings.Tasks.Reviewer
	if err != nil || reviewer == "" || len(r.work.Files) == 0 {
		return false, err
	}
	r.say("being read by " + reviewer)
	findings, used, failure := r.read(reviewer)
	err = r.amend("task/read", func(t *task.Task) {
		t.Result.Usage = t.Result.Usage.Plus(used)
		t.Run.Findings = findings
		if failure != nil && r.ctx.Err() == nil {
			r.leftOut = append(r.leftOut, fmt.Sprintf("%s could not read it: %s", reviewer, secret.Hide(failure.Error())))
		}
		sentBack = len(findings) > 0 && !t.Run.Advised
		if sentBack {
			t.Run.Advised, t.Run.Findings = true, nil
			t.Tell(prompt.Render("task-findings", findings))
		}
	})
	return sentBack, cmp.Or(context.Cause(r.ctx), err)
}

// read runs one read-only turn in a session of its own, which knows nothing of how the change came about.
func (r *runner) read(reviewer string) (findings []task.Finding, used ext.Usage, err error) {
	t := r.task()
	patch, err := r.m.repo(r.ctx).Patch(r.ctx, r.work.Base, r.work.Head)
	if r.work.Base == "" {
		patch, err = strings.Join(t.Result.Changed, "\n"), nil
	}
	if err != nil {
		return nil, used, err
	}
	want := ext.NewSession{Agent: reviewer, Mode: ext.ModePlan, Title: "Reading " + t.ID, Dir: r.session.Scope().Dir}
	s, err := r.m.Sessions.New(r.ctx, want)
	if err != nil {
		return nil, used, err
	}
	defer func() { _ = s.Close(context.WithoutCancel(r.ctx)) }()
	text := prompt.Render("task-reviewer", map[string]string{"Prompt": t.Prompt, "Patch": prompt.Clip(patch, 256<<10)})
	turn, err := s.Send(r.ctx, session.Request{Text: text, Summary: "Read the change of " + t.ID + "."})
	if err != nil {
		return nil, used, err
	}
	result, err := r.await(s, turn)
	if err == nil && result.Outcome != ext.TurnDone {
		err = fmt.Errorf("its turn was %s. %s", result.Outcome, result.Error)
	}
	return task.FindingsIn(secret.Hide(result.Reply), s.View().AgentName), s.View().Usage, err
}
