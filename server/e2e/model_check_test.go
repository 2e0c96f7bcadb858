package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// check ends the seed unless all is in order. No user is at work, though agents may be.
func (m *modelRun) check() {
	m.t.Helper()
	faults := m.inspect()
	// What a killed daemon had started may still be running, and hold a lock for a moment.
	for deadline := time.Now().Add(2 * time.Second); len(faults) > 0 && time.Now().Before(deadline); {
		time.Sleep(200 * time.Millisecond)
		faults = m.inspect()
	}
	for _, fault := range faults {
		m.faultf("%s", fault)
	}
	if m.t.Failed() {
		m.t.FailNow()
	}
}

// inspection is one look at the board and at where each line is.
type inspection struct {
	*modelRun
	branches     map[string][]string
	head         []string
	index, files []string
	// kept has the owners of tasks that are done without a commit.
	kept   map[string]bool
	faults []string
}

func (m *modelRun) inspect() []string {
	in := &inspection{modelRun: m, branches: map[string][]string{}, kept: map[string]bool{}}
	for _, branch := range modelBranches {
		in.branches[branch] = m.linesAt(branch)
	}
	in.head = m.linesAt("HEAD")
	in.index = m.linesAt("--cached")
	in.files = m.linesAt("--untracked")

	for _, task := range harness.Call(m.t, m.api, ext.TaskList, ext.TaskQuery{}).Tasks {
		in.checkTask(harness.Call(m.t, m.api, ext.TaskGet, ext.TaskRef{ID: task.ID}))
	}
	in.checkConversation()
	in.checkOwnLines()
	in.checkCommits()
	in.checkStatus()
	return in.faults
}

func (m *modelRun) linesAt(place string) []string {
	return strings.Fields(m.Run("git", "grep", "-h", "-E", "-e", modelLine.String(), place))
}

func (in *inspection) want(holds bool, format string, args ...any) {
	if !holds {
		in.faults = append(in.faults, fmt.Sprintf(format, args...))
	}
}

func (in *inspection) isCommitted(line string) bool {
	return slices.ContainsFunc(modelBranches, func(branch string) bool {
		return slices.Contains(in.branches[branch], line)
	})
}

func (in *inspection) checkTask(task ext.TaskDetail) {
	owner := ownerOfTask(task.Task)
	name := fmt.Sprintf("%s (%s, %s)", task.ID, owner, task.State)
	done := task.State == ext.TaskDone
	landed := done && task.Result != nil && task.Result.Commit != ""
	in.kept[owner] = done && !landed
	in.want(done || !in.ledger.must(owner+" done", true), "%s was committed, and nothing has been undone since", name)
	in.want(task.State == ext.TaskDismissed || !in.ledger.must(owner+" dismissed", true), "%s was dismissed", name)
	if landed {
		commits := strings.Fields(in.Run("git", "rev-list", task.Branch))
		in.want(slices.Contains(commits, task.Result.Commit), "the commit of %s is not on %s", name, task.Branch)
	}

	lines := []string{owner + "a", owner + "b", owner + "s"}
	for serial := range in.serial.Load() {
		lines = append(lines, fmt.Sprint(owner, "n", serial+1))
	}
	for _, line := range lines {
		wanted := in.ledger.must(line, true)
		if landed && wanted {
			in.want(slices.Contains(in.branches[task.Branch], line), "%s lacks %s on %s", name, line, task.Branch)
		}
		// Whoever resolves a conflict keeps both sides, and so may land another task's shared line.
		if isSharedLine(line) {
			continue
		}
		rejected := in.ledger.must(line, false)
		for _, branch := range modelBranches {
			belongs := landed && branch == task.Branch
			isThere := slices.Contains(in.branches[branch], line)
			in.want(!isThere || belongs, "%s has %s on %s", name, line, branch)
			in.want(!isThere || !rejected, "%s was rejected, and is on %s", line, branch)
		}
		if in.kept[owner] {
			isThere := slices.Contains(in.files, line)
			in.want(isThere || !wanted, "%s has no commit, and %s is not in the files", name, line)
			in.want(!isThere || !rejected, "%s was rejected, and is in the files", line)
		}
	}
}

func (in *inspection) checkConversation() {
	for turn := range in.turns.Load() {
		for _, hunk := range []string{"a", "b"} {
			line := fmt.Sprint("c", turn+1, hunk)
			exists := in.isCommitted(line) || slices.Contains(in.files, line)
			in.want(exists || !in.ledger.must(line, true), "the conversation's line %s is lost", line)
			in.want(!exists || !in.ledger.must(line, false), "%s was rejected, and is committed or in the files", line)
		}
	}
}

func (in *inspection) checkOwnLines() {
	for _, line := range slices.Sorted(maps.Keys(in.own)) {
		branch := in.own[line]
		if branch != "" {
			in.want(slices.Contains(in.branches[branch], line), "the user's commit of %s has left %s", line, branch)
			continue
		}
		in.want(slices.Contains(in.files, line), "the user's line %s is lost", line)
		in.want(!in.isCommitted(line), "the user's line %s was committed for them", line)
		wasStaged := pathExists(in.Dir, line+".txt")
		in.want(slices.Contains(in.index, line) == wasStaged, "the user's line %s was staged or unstaged", line)
	}
}

// checkCommits wants the user's files in the user's commits, and nothing else there.
func (in *inspection) checkCommits() {
	log := in.Run("git", "log", "--min-parents=1", "--format=%x00%h %s", "--name-only", "main", "side")
	for _, commit := range strings.Split(log, "\x00")[1:] {
		title, names, _ := strings.Cut(commit, "\n")
		for name := range strings.FieldsSeq(names) {
			in.want(strings.HasPrefix(name, "u") == strings.HasSuffix(title, ownSubject), "%q changes %s", title, name)
		}
	}
}

// checkStatus allows only the user's lines, the conversation's and kept work to be uncommitted.
func (in *inspection) checkStatus() {
	in.want(!pathExists(in.Dir, ".git", "index.lock"), "index.lock is left behind")
	for _, line := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(in.head, in.index, in.files)))) {
		inHead := slices.Contains(in.head, line)
		_, isOwn := in.own[line]
		if isOwn && !inHead {
			continue
		}
		in.want(slices.Contains(in.index, line) == inHead, "the index and HEAD differ in %s", line)
		mayDiffer := line[0] == 'c' || in.kept[ownerOfLine(line)]
		in.want(slices.Contains(in.files, line) == inHead || mayDiffer, "the files and HEAD differ in %s", line)
	}
	for entry := range strings.Lines(in.Run("git", "--no-optional-locks", "status", "--porcelain")) {
		name := strings.TrimSuffix(entry[3:], ".txt\n")
		in.want(name == "notes" || modelLine.MatchString(name), "git status shows %q", entry)
	}
}
