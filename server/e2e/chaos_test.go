package e2e

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
	"lanehand/server/proc"
)

// The agent writes a file of its own. Every fifth task also adds its id to the one line of shared.txt, which conflicts.
// It goes by the whole conversation, since a kill may come between a prompt and the work.
const chaosAgent = `id=$(printf %s "$LANEHAND_HISTORY" | sed -n 's/^Job \([0-9]*\)$/\1/p' | head -n 1)
if [ -n "$id" ] && [ ! -e "job-$id.txt" ]; then
	if [ $((id % 5)) = 0 ]; then echo " j$id" >> shared.txt; fi
	echo "$id" > "job-$id.txt"
fi
if [ $(wc -l < shared.txt) -gt 1 ]; then
	words=$(grep -o 'j[0-9]*' shared.txt | sort -u | tr '\n' ' ')
	echo "$words" > shared.txt
fi
`

// TestTasksSurviveKills runs 100 tasks over 8 queues, as a user who edits, answers, retries and commits, while the daemon
// and the agents are killed again and again.
func TestTasksSurviveKills(t *testing.T) {
	t.Parallel()
	const queues = 8
	tasks := 100
	// The race detector looks for other faults, and makes every step several times as slow.
	if testing.Short() {
		tasks = 40
	}
	kills := tasks / 4
	random := rand.New(rand.NewPCG(7, 11))
	p := harness.NewProject(t, "on\nrun sh work.sh\nmcp task_report {\"summary\": \"Worked.\"}\n", map[string]string{"work.sh": chaosAgent, "shared.txt": "\n", "notes.txt": ""})
	p.Write("../home/.config/lanehand/config.toml", p.Read("../home/.config/lanehand/config.toml")+
		"[tasks]\nmax_running = 8\n[commit]\nmode = 'generated'\n[testing]\nregimen = 'none'\n")
	api := p.Attach()
	for i := 1; i <= tasks; i++ {
		want := ext.NewTask{Prompt: fmt.Sprint("Job ", i), Queue: fmt.Sprint("q", random.IntN(queues))}
		if i > 1 && random.IntN(4) == 0 {
			want.After = []string{fmt.Sprint("T", 1+random.IntN(i-1))}
		}
		harness.Call(t, api, ext.TaskAdd, want)
	}

	var notes strings.Builder
	killed, conflicts, done := 0, 0, 0
	progressed := time.Now()
	for done < tasks {
		// A kill is due as the work advances, and strikes a moment into whatever happens next.
		struck := make(chan struct{})
		if killed*tasks > done*kills {
			close(struck)
		} else {
			killed++
			pid, agents, delay := api.Info.PID, killed%2 == 0, time.Duration(random.IntN(80))*time.Millisecond
			time.AfterFunc(delay, func() {
				defer close(struck)
				strike(pid, agents)
			})
		}
		fmt.Fprintln(&notes, "my edit", notes.Len())
		p.Write("notes.txt", notes.String())
		answered, refused := tend(t.Context(), api)
		conflicts += answered
		<-struck
		history, err := ext.TaskList.Call(t.Context(), api, ext.TaskQuery{States: []ext.TaskState{ext.TaskDone}, Limit: 1})
		if err != nil {
			awaitEnd(t, api.Info.PID)
			api = p.Attach()
		} else if history.Total > done {
			done, progressed = history.Total, time.Now()
		} else if time.Sleep(20 * time.Millisecond); time.Since(progressed) > harness.Patience {
			t.Fatalf("the work has stalled: %v\n%s", refused, p.Run("lanehand", "status"))
		}
	}

	landed, shared := strings.Fields(p.Run("git", "ls-tree", "--name-only", "HEAD")), strings.Fields(p.Run("git", "show", "HEAD:shared.txt"))
	commits := strings.Fields(p.Run("git", "rev-list", "HEAD"))
	for i, task := range harness.Call(t, api, ext.TaskList, ext.TaskQuery{}).Tasks {
		if !slices.Contains(landed, fmt.Sprintf("job-%d.txt", i+1)) || (i+1)%5 == 0 && !slices.Contains(shared, fmt.Sprint("j", i+1)) {
			t.Errorf("the work of %s is lost: %+v\n%s", task.ID, task.Result, p.Run("lanehand", "task", "show", task.ID)+p.Run("lanehand", "session", "show", task.Session))
		}
		if !slices.Contains(commits, task.Result.Commit) {
			t.Errorf("the commit of %s is not on the branch: %+v", task.ID, task.Result)
		}
	}
	if status := p.Run("git", "status", "--short"); len(commits) != tasks+1 || status != " M notes.txt\n" || p.Read("notes.txt") != notes.String() {
		t.Errorf("there are %d commits, and the checkout has:\n%s", len(commits), status)
	}
	if conflicts == 0 || killed < kills/2 {
		t.Errorf("the run was too gentle: %d conflicts, %d kills", conflicts, killed)
	}
}

// strike kills a daemon that the test has started, or else the agents below it.
func strike(pid int, agents bool) {
	victims := []int{pid}
	if agents {
		victims = slices.DeleteFunc(proc.Descendants(pid), func(pid int) bool { return !strings.HasPrefix(harness.Program(pid), "scripted-agent") })
	}
	for _, victim := range victims {
		if process, err := os.FindProcess(victim); err == nil {
			_ = process.Kill()
		}
	}
}

// tend does what the board asks of the user. Any call may fail, as the daemon may die; the next round tries again.
func tend(ctx context.Context, api ext.Client) (conflicts int, refused error) {
	questions, _ := ext.QuestionList.Call(ctx, api, ext.None{})
	for _, q := range questions {
		if _, err := ext.QuestionAnswer.Call(ctx, api, ext.Answer{ID: q.ID, Reply: ext.ReplyAllow}); err == nil && q.Kind == ext.AskConflict {
			conflicts++
		}
	}
	failed, _ := ext.TaskList.Call(ctx, api, ext.TaskQuery{States: []ext.TaskState{ext.TaskFailed}})
	for _, task := range failed.Tasks {
		_, _ = ext.TaskDo.Call(ctx, api, ext.TaskCommand{Action: ext.DoRetry, IDs: []string{task.ID}})
	}
	waiting, _ := ext.TaskList.Call(ctx, api, ext.TaskQuery{Section: ext.SectionReview, Limit: 4})
	for _, task := range waiting.Tasks {
		if _, err := ext.TaskCommit.Call(ctx, api, ext.TaskRef{ID: task.ID}); err != nil {
			refused = errors.Join(refused, fmt.Errorf("%s: %w", task.ID, err))
		}
	}
	return conflicts, refused
}
