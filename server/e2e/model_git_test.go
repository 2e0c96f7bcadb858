package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/proc"
)

// gitIsBusy matches the failures after which a user simply tries again.
var gitIsBusy = regexp.MustCompile(`index\.lock|cannot lock ref`)

// tryGit runs one of the user's git commands, again and again while something else is at work in the repository.
func (u *modelUser) tryGit(args ...string) (out string, err error) {
	u.logf("%s > git %s", u.name, strings.Join(args, " "))
	u.await("git "+args[0]+" to get its lock", func() bool {
		var printed []byte
		printed, err = proc.Output(u.t.Context(), u.Cmd(append([]string{"git"}, args...)...))
		out = string(printed)
		return err == nil || !gitIsBusy.MatchString(err.Error())
	})
	u.logf("%s < git %s %.160q %v", u.name, args[0], out, err)
	return out, err
}

func (u *modelUser) git(args ...string) string {
	out, err := u.tryGit(args...)
	if err != nil {
		u.faultf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

func (u *modelUser) newOwnLine() string { return fmt.Sprint("u", u.serial.Add(1)) }

// editOwnLines leaves a line uncommitted: in the user's notes, staged in a new file, or between an agent's two hunks.
func (u *modelUser) editOwnLines() {
	u.keyboard.Lock()
	defer u.keyboard.Unlock()
	if u.chance(30) {
		u.stageOwnFile()
		return
	}
	u.files.Lock()
	defer u.files.Unlock()
	name := oneOf(u, "notes.txt", "c1.txt", "j1.txt", "j2.txt", "j3.txt")
	old, err := os.ReadFile(filepath.Join(u.Dir, name))
	if err != nil {
		u.faultf("%v", err)
		return
	}
	line := u.newOwnLine()
	text := strings.Replace(string(old), "middle", line, 1)
	if name == "notes.txt" {
		text += line + "\n"
	}
	if text != string(old) {
		u.logf("%s writes %s in %s", u.name, line, name)
		u.put(name, text)
		u.own[line] = ""
	}
}

func (u *modelUser) stageOwnFile() {
	line := u.newOwnLine()
	u.put(line+".txt", line+"\n")
	u.git("add", line+".txt")
	u.own[line] = ""
}

const ownSubject = "By hand"

// commitOwnFile commits all that is staged, whatever Lanehand is doing at that moment.
func (u *modelUser) commitOwnFile() {
	u.keyboard.Lock()
	defer u.keyboard.Unlock()
	u.stageOwnFile()
	u.git("commit", "-q", "-m", ownSubject)
	branch := strings.TrimSpace(u.git("branch", "--show-current"))
	for line, committed := range u.own {
		if committed == "" && pathExists(u.Dir, line+".txt") {
			u.own[line] = branch
		}
	}
	u.tally.add("git commit")
}

// alone keeps everybody else from the checkout, until the result is called.
func (u *modelUser) alone() (release func()) {
	u.keyboard.Lock()
	u.files.Lock()
	return func() {
		u.files.Unlock()
		u.keyboard.Unlock()
	}
}

func (u *modelUser) switchBranch() {
	defer u.alone()()
	u.switchAway(regexp.MustCompile(`would be overwritten`))
}

// switchAway goes to the other branch, unless git refuses for an expected reason.
func (u *modelUser) switchAway(expected *regexp.Regexp) {
	other := "main"
	if u.git("branch", "--show-current") == "main\n" {
		other = "side"
	}
	_, err := u.tryGit("switch", "-q", other)
	if err == nil {
		u.tally.add("git switch")
	} else if !expected.MatchString(err.Error()) {
		u.faultf("git switch: %v", err)
	}
}

func (u *modelUser) stashAndPop() {
	defer u.alone()()
	pop := u.stash()
	// An editor would look at the reviews now, and find the conversation's hunks gone.
	query(u, ext.ReviewList, ext.None{})
	pop()
}

func (u *modelUser) stash() (pop func()) {
	if strings.Contains(u.git("stash"), "No local changes") {
		return func() {}
	}
	u.tally.add("git stash")
	return func() { u.git("stash", "pop", "-q") }
}

// useGitDuringHook switches or stashes while a task's pre-commit hook runs, which is when a user has time to.
func (u *modelUser) useGitDuringHook() {
	defer u.alone()()
	task, found := u.taskFor(ext.DoCommit)
	if !found {
		return
	}
	_ = os.Remove(filepath.Join(u.Work, "held"))
	u.put("../hold", "")
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		u.finish(task, ext.Finish{ID: task.ID})
	}()
	u.await("the pre-commit hook", func() bool {
		select {
		case <-ended:
			return true
		default:
			return pathExists(u.Work, "held")
		}
	})
	if u.chance(50) {
		// The hook's own worktree is on the task's branch, which git lets no second one be.
		u.switchAway(regexp.MustCompile(`would be overwritten|already (checked out|used by worktree)`))
	} else {
		defer u.stash()()
	}
	_ = os.Remove(filepath.Join(u.Work, "hold"))
	<-ended
}
