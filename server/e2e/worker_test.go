package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"lanehand/server/e2e/harness"
)

// workerScript logs each prompt, and stops in the middle of its first turn until ../go exists.
const workerScript = `on Also this
log-prompt WORK/prompts
run echo second > second.txt; echo built > build.log
mcp task_report {"summary": "Did both."}
on Twice
log-prompt WORK/prompts
run echo first > first.txt; echo built > build.log
say Stopping early.
on
log-prompt WORK/prompts
say Beginning.
run echo first > first.txt
wait WORK/go
ask frobnicate || true
say Ending.
mcp task_report {"summary": "Did it."}
`

// farProject has the queue q on a worker.
type farProject struct{ *harness.Project }

func newFarProject(t *testing.T, settings string) farProject {
	t.Parallel()
	p := harness.NewProject(t, "", map[string]string{"notes.txt": "notes\n", ".gitignore": "*.log\n"})
	p.Write("../agent.script", strings.ReplaceAll(workerScript, "WORK", p.Work))
	addWorker(p, settings)
	p.Run("lanehand", "queue", "set", "q", "--worker", "far")
	return farProject{p}
}

func (p farProject) task(path string) string {
	return gjson.Get(p.Run("lanehand", "task", "show", "T1", "--json"), path).String()
}

func (p farProject) await(path, part string) {
	harness.Until(p.T, path+" to have "+part, func() bool { return strings.Contains(p.task(path), part) })
}

func (p farProject) conversation() string { return p.Run("lanehand", "session", "show", "T1") }

// begin returns once the agent is in the middle of its turn.
func (p farProject) begin() {
	p.Run("lanehand", "task", "add", "Do the job", "--mode", "ask", "--queue", "q")
	p.await("session", "S")
	harness.Until(p.T, "the first edit", func() bool { return strings.Contains(p.conversation(), "first.txt") && p.farHas("first.txt") })
}

func (p farProject) farHas(name string) bool {
	found, _ := filepath.Glob(filepath.Join(p.Work, "far/home/.local/share/lanehand/*/*/q", name))
	return len(found) > 0
}

func (p farProject) question() (id string) {
	harness.Until(p.T, "a question", func() bool {
		id = gjson.Get(p.Run("lanehand", "questions", "--json"), "0.id").String()
		return id != ""
	})
	return id
}

// only returns the one file that a pattern has.
func (p farProject) only(pattern string) string {
	found, _ := filepath.Glob(filepath.Join(p.Work, pattern))
	if len(found) != 1 {
		p.T.Fatalf("%s is %q", pattern, found)
	}
	return found[0]
}

func (p farProject) pidIn(pattern string) int {
	text, err := os.ReadFile(p.only(pattern))
	harness.Must(p.T, err)
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return pid
}

const farDaemon = "far/home/.local/share/lanehand/workers/*/.git/lanehand/daemon.pid"

func (p farProject) cut() {
	p.Write("../link/down", "")
	kill(p.T, p.pidIn("link/pid"))
}

func (p farProject) awaitWorker(state string) {
	harness.Until(p.T, "the worker to be "+state, func() bool { return strings.Contains(p.Run("lanehand", "queue", "workers"), state) })
}

func (p farProject) mend() { harness.Must(p.T, os.Remove(filepath.Join(p.Work, "link/down"))) }

// land checks that the task was given once, that each of its words arrived once, and that its work lands.
func (p farProject) land(words ...string) {
	p.await("state", "review")
	conversation := p.conversation()
	for _, word := range words {
		p.once(conversation, word)
	}
	p.once(p.Read("../prompts"), "Do the job")
	p.Run("lanehand", "task", "commit", "T1")
	p.once(p.Run("git", "show", "main:first.txt"), "first")
}

func (p farProject) once(text, part string) {
	p.T.Helper()
	if count := strings.Count(text, part); count != 1 {
		p.T.Fatalf("%q is %d times in:\n%s", part, count, text)
	}
}

func TestWorkerLinkDropsAtEachRequest(t *testing.T) {
	t.Parallel()
	for _, when := range []string{"before", "after"} {
		t.Run(when, func(t *testing.T) {
			p := newFarProject(t, "")
			for _, method := range []string{"keep", "commits", "piece", "take", "begin", "watch", "work", "blobs", "received"} {
				p.Write(fmt.Sprintf("../link/%s-%s", when, method), "")
			}
			p.begin()
			p.Write("../link/"+when+"-tell", "")
			p.Run("lanehand", "task", "message", "T1", "Also this")
			p.Write("../go", "")
			asked := p.question()
			p.awaitWorker("connected")
			p.Write("../link/"+when+"-answer", "")
			p.once(p.Fail("lanehand", "answer", asked, "allow"), "the link to the worker far is down")
			// The answer may have arrived, in which case the question goes.
			harness.Until(t, "the end of the question", func() bool {
				return !strings.Contains(p.Run("sh", "-c", "lanehand answer $0 allow >/dev/null; lanehand questions", asked), asked)
			})
			p.land("Beginning.", "Ending.")
			p.once(p.Read("../prompts"), "Also this")
			p.once(p.Read("second.txt"), "second")
			p.once(p.Read("build.log"), "built")
			if left, _ := filepath.Glob(filepath.Join(p.Work, "link", when+"-*")); len(left) > 0 {
				t.Fatalf("these cuts were never made: %q", left)
			}
		})
	}
}

func TestWorkerGoesOnWhileTheLinkIsDown(t *testing.T) {
	p := newFarProject(t, "")
	p.begin()
	p.cut()
	p.await("detail", "the network is down")
	p.awaitWorker("unreachable")
	p.Write("../go", "")
	p.mend()
	asked := p.question()

	p.cut()
	p.awaitWorker("unreachable")
	p.once(p.Fail("lanehand", "answer", asked, "allow"), "the question still waits")
	p.Run("lanehand", "task", "message", "T1", "Also this")
	p.mend()
	p.awaitWorker("connected")
	p.Run("lanehand", "answer", asked, "allow")
	p.land("Beginning.", "Ending.")
	p.once(p.Read("../prompts"), "Also this")
}

func TestWorkerOutlivesTheDaemon(t *testing.T) {
	p := newFarProject(t, "")
	p.begin()
	kill(t, p.pidIn("my projét/.git/lanehand/daemon.pid"))
	p.Write("../go", "")
	p.question()
	p.Run("lanehand", "daemon", "stop")
	p.Run("lanehand", "answer", p.question(), "allow")
	p.land("Beginning.", "Ending.")
}

func TestWorkerIsKilled(t *testing.T) {
	p := newFarProject(t, "")
	p.begin()
	kill(t, p.pidIn(farDaemon))
	p.await("state", "waiting")
	p.once(p.task("result.changed"), "first.txt")
	p.Write("../agent.script", "on\nsay Resumed.\nmcp task_report {\"summary\": \"Did it.\"}\n")
	p.Run("lanehand", "answer", p.question(), "resume")
	p.land("Beginning.", "Resumed.")
}

// The second turn waits for ever, and would hold the queue there if it were not called off.
func TestWorkerIsNotBelievedAboutPaths(t *testing.T) {
	p := newFarProject(t, "")
	p.Write("../link/swap", "build.log .git/evil")
	p.Run("lanehand", "task", "add", "Twice", "--queue", "q")
	p.await("detail", "has sent .git/evil, which is no file of the project")
	p.Write("../link/swap", "build.log notes.txt")
	p.Write("../agent.script", "on\nrun echo built > build.log\nmcp task_report {\"summary\": \"Built.\"}\n")
	p.Run("lanehand", "task", "retry", "T1")
	p.await("detail", "has sent notes.txt beside its commit")
}

func TestWorkerTakesAShallowCloneAndItsLineEnds(t *testing.T) {
	p := newFarProject(t, "")
	p.Run("git", "commit", "-q", "--allow-empty", "-m", "Second")
	p.Run("git", "clone", "-q", "--depth=1", "--no-local", ".", "../clone")
	p.Dir = filepath.Join(p.Work, "clone")
	p.Run("git", "config", "core.autocrlf", "true")
	p.Write("../agent.script", "on\nrun git log --format=%s%x0d > log.txt\nmcp task_report {\"summary\": \"Logged.\"}\n")
	p.Run("lanehand", "queue", "set", "q", "--worker", "far")
	p.Run("lanehand", "task", "add", "Log", "--queue", "q")
	p.Run("lanehand", "task", "wait", "T1")
	p.Run("lanehand", "task", "commit", "T1")
	if log := p.Run("git", "show", "HEAD:log.txt"); log != "Second\n" {
		t.Fatalf("the history there is %q", log)
	}

	// A commit from before that is in the history of one that the worker has, but only here.
	p.Run("sh", "-c", "git fetch -q --unshallow && git switch -qc old origin/main^")
	p.Run("lanehand", "task", "add", "Log", "--queue", "q")
	p.Run("lanehand", "task", "wait", "T2")
	p.once(p.Run("lanehand", "review", "show", "T2"), "+Start")
}

func TestWorkerHandsBackALargeChange(t *testing.T) {
	p := newFarProject(t, "")
	p.Write("../agent.script", "on\nrun head -c 20000000 /dev/urandom | tee "+p.Work+"/noise > noise\nmcp task_report {\"summary\": \"Made.\"}\n")
	p.Run("lanehand", "task", "add", "Make noise", "--queue", "q")
	p.Run("lanehand", "task", "wait", "T1")
	p.Run("lanehand", "task", "commit", "T1")
	p.Run("cmp", "noise", "../noise")
}

func TestWorkerAsksAboutFailingTestsAndHeedsLimits(t *testing.T) {
	p := newFarProject(t, "[testing]\nrounds = 1\ncommand = ['test', '!', '-f', 'bad.txt']")
	p.Write("../agent.script", "on\nlimit\n")
	p.Run("lanehand", "task", "add", "Break it", "--queue", "q")
	p.await("detail", "has reached a usage limit")
	p.Write("../agent.script", "on\nrun echo bad > bad.txt\nmcp task_report {\"summary\": \"Broke it.\"}\n")
	p.Run("lanehand", "queue", "resume", "q")
	p.await("detail", "Tests still fail")
	p.Run("lanehand", "answer", p.question(), "review")
	p.await("state", "review")
	p.once(p.task("result.testState"), "failed")
	p.once(p.Fail("lanehand", "task", "commit", "T1"), "Tests fail on what would be committed")
}

func TestWorkerPlansFirst(t *testing.T) {
	p := newFarProject(t, "")
	p.Write("../agent.script", "on\nmcp task_report {\"summary\": \"First think.\"}\n")
	p.Run("lanehand", "task", "add", "Do it well", "--mode", "plan", "--queue", "q")
	p.await("plan", "First think.")
	p.Write("../agent.script", "on First think.\nwrite done.txt done\nmcp task_report {\"summary\": \"Did it.\"}\n")
	p.Run("lanehand", "answer", p.question(), "approve")
	p.await("state", "review")
	p.once(p.task("result.changed"), "done.txt")
}

// twoTurns returns once the first turn's work has been received, and the second waits.
func (p farProject) twoTurns() {
	p.Run("lanehand", "task", "add", "Twice", "--queue", "q")
	p.await("result.changed", "first.txt")
}

func (p farProject) retryHere() {
	p.await("state", "failed")
	p.once(p.task("detail"), "last received is kept")
	p.Write("../agent.script", "on\nrun cp first.txt copy.txt\nmcp task_report {\"summary\": \"Went on.\"}\n")
	p.Run("lanehand", "task", "queue", "local", "T1")
	p.await("state", "review")
	p.Run("lanehand", "task", "commit", "T1")
	p.once(p.Read("copy.txt"), "first")
}

func TestWorkerLosesItsDisk(t *testing.T) {
	p := newFarProject(t, "")
	p.twoTurns()
	p.cut()
	kill(t, p.pidIn(farDaemon))
	harness.Must(t, os.Rename(filepath.Join(p.Work, "far/home/.local"), filepath.Join(p.Work, "lost")))
	p.mend()
	p.retryHere()
}

func TestWorkerIsAbandoned(t *testing.T) {
	t.Parallel()
	project := harness.NewProject(t, "", nil)
	project.Env = project.Env.With("LANEHAND_IDLE_EXIT=2s")
	project.Write("../agent.script", strings.ReplaceAll(workerScript, "WORK", project.Work))
	addWorker(project, "patience = '8s'")
	p := farProject{project}
	p.Run("lanehand", "queue", "set", "q", "--worker", "far")
	p.twoTurns()
	far := p.pidIn(farDaemon)
	p.cut()
	awaitEnd(t, far)
	p.retryHere()
}

func TestWorkerStopsWhatWasCancelledMeanwhile(t *testing.T) {
	p := newFarProject(t, "")
	p.begin()
	p.cut()
	p.Run("lanehand", "task", "cancel", "T1")
	p.once(p.task("notes"), "did not answer the cancel")
	p.mend()
	// The first task would hold the queue there for ever.
	p.Run("lanehand", "task", "add", "Also this", "--queue", "q")
	p.Run("lanehand", "task", "wait", "T2")
	p.Run("lanehand", "task", "commit", "T2")
	p.once(p.Run("git", "show", "--name-only", "--format=", "main"), ".txt")

	// The worker lets go of T2, and keeps what T1 did, which never arrived.
	station := filepath.Dir(filepath.Dir(filepath.Dir(p.only(farDaemon))))
	pins := func() string { return p.Run("git", "-C", station, "for-each-ref", "--format=%(refname)") }
	harness.Until(t, "the end of T2 there", func() bool { return !strings.Contains(pins(), "tasks/T2") })
	p.Write("../agent.script", "on\nmcp task_report {\"summary\": \"Nothing.\"}\n")
	p.Run("lanehand", "task", "retry", "T1")
	p.await("notes", "Its last run ended out of touch")
	p.once(p.Run("sh", "-c", strings.Split(p.task(`notes.#(%"*ended out of touch*")`), "`")[1]), "+first")
}
