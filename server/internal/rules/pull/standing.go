package pull

import (
	"maps"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/task"
)

// Standing is what is left to do on a pull request. It is derived from the forge's word and from the tasks that follow it up.
type Standing struct {
	// Checks and Remarks have no task, and have not been waved through. Keys names them.
	Checks  []ext.PullCheck
	Remarks []ext.Remark
	Keys    []string
	// Fresh is true if one of them has never had a task, not even one that was dismissed.
	Fresh bool
	// Open are the follow-ups under way, and Unasked counts all that a setting has made.
	Open    []string
	Unasked int
}

// StandingOf works that out. seen has the keys that the user has waved through.
func StandingOf(pull ext.Pull, tasks []*task.Task, seen []string) (s Standing) {
	followUps := slices.DeleteFunc(slices.Clone(tasks), func(t *task.Task) bool { return t.FollowUp.Pull != pull.URL })
	for _, t := range followUps {
		if !t.Closed() {
			s.Open = append(s.Open, t.ID)
		}
		if t.FollowUp.Unasked {
			s.Unasked++
		}
	}
	isLeft := func(key string, settles func(*task.Task) bool) bool {
		tried := slices.DeleteFunc(slices.Clone(followUps), func(t *task.Task) bool { return !slices.Contains(t.FollowUp.Keys, key) })
		if slices.Contains(seen, key) || slices.ContainsFunc(tried, settles) {
			return false
		}
		s.Keys, s.Fresh = append(s.Keys, key), s.Fresh || len(tried) == 0
		return true
	}
	// A comment may need no more than an answer, but a check goes on failing without a commit.
	mends := func(t *task.Task) bool { return !t.Closed() || t.Result.Commit != "" }
	answers := func(t *task.Task) bool { return t.State != ext.TaskDismissed }
	for _, check := range pull.Checks {
		if check.State == ext.CheckFailed && isLeft(pull.Commit+" "+check.Name, mends) {
			s.Checks = append(s.Checks, check)
		}
	}
	for _, remark := range pull.Remarks {
		if remark.Writer && !remark.Approves && strings.TrimSpace(remark.Text) != "" && isLeft(remark.ID, answers) {
			s.Remarks = append(s.Remarks, remark)
		}
	}
	return s
}

// Named lists the checks that are in a state.
func Named(checks []ext.PullCheck, state ext.CheckState) (names []string) {
	for _, check := range checks {
		if check.State == state {
			names = append(names, check.Name)
		}
	}
	return names
}

// Sentences sums up an open pull request.
func (s Standing) Sentences(pull ext.Pull) (all []string) {
	if failed := Named(pull.Checks, ext.CheckFailed); len(failed) > 0 {
		all = append(all, "Failed: "+prompt.Listed(failed)+".")
	}
	for _, state := range []ext.CheckState{ext.CheckPending, ext.CheckPassed, ext.CheckSkipped} {
		if n := len(Named(pull.Checks, state)); n > 0 {
			all = append(all, prompt.Count(n, "check")+" "+string(state)+".")
		}
	}
	if len(pull.Checks) == 0 {
		all = append(all, "No check has reported.")
	}
	approves := map[string]bool{}
	for _, remark := range pull.Remarks {
		if remark.Writer && (remark.Approves || remark.Objects) {
			approves[remark.Author] = remark.Approves
		}
	}
	for _, author := range slices.Sorted(maps.Keys(approves)) {
		all = append(all, author+map[bool]string{true: " approves.", false: " asks for changes."}[approves[author]])
	}
	if len(s.Remarks) > 0 {
		all = append(all, prompt.Count(len(s.Remarks), "comment")+" to deal with.")
	}
	if len(s.Open) > 0 {
		all = append(all, "Followed up by "+strings.Join(s.Open, ", ")+".")
	}
	return all
}
