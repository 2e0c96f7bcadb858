package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"lanehand/server/e2e/harness"
)

var (
	modelSeeds = flag.String("seeds", "1-4", "the model test's seeds, such as 7 or 1-200,314")
	modelUsers = flag.Int("users", 3, "how many users work at once in the model test")
	modelKills = flag.Bool("kills", true, "whether the model test kills the daemon")
)

const (
	modelRounds = 3
	// modelMoves is the number of moves in a round, shared among the users.
	modelMoves = 21
)

// TestModel has several users work on one repository at random, while its daemon is killed now and then. After each
// round the board, the branches and the files must agree with each other, and with what the users were told.
//
// A seed fixes each user's dice, but not the timing, so a failure may take several runs to come back:
//
//	go test ./server/e2e -run TestModel -seeds 17 -count 10
func TestModel(t *testing.T) {
	t.Parallel()
	seeds, err := parseSeeds(*modelSeeds)
	harness.Must(t, err)
	tally := &modelTally{counts: map[string]int{}}
	// A cleanup runs after the parallel subtests.
	t.Cleanup(func() {
		t.Logf("what took effect: %v", tally.counts)
		counts := tally.counts
		gentle := counts["landing"] == 0 || counts["undo"] == 0 || *modelKills && counts["kill"] == 0
		// One or two seeds, run again to find a fault, may well miss a kind.
		if gentle && len(seeds) > 2 && !t.Failed() {
			t.Error("the run was too gentle: it needs a landing, an undo and a kill")
		}
	})
	for _, seed := range seeds {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			runModel(newModel(t, tally), seed)
		})
	}
}

func runModel(m *modelRun, seed uint64) {
	defer m.explain(seed)
	owner := m.newUser("owner", seed, 0)
	var users []*modelUser
	for i := range *modelUsers {
		users = append(users, m.newUser(fmt.Sprint("user", i+1), seed, uint64(i+1)))
	}
	for range 4 {
		owner.addTask()
	}
	owner.awaitTasks()

	for round := range modelRounds {
		m.logf("round %d", round+1)
		m.slowHooks(owner.pause(150), owner.pause(150))
		playRound(owner, users)
		m.check()
	}
	m.logf("closing every task")
	m.slowHooks(0, 0)
	owner.closeAll()
	m.check()
	m.Run("git", "fsck", "--no-dangling")
}

func playRound(owner *modelUser, users []*modelUser) {
	var playing sync.WaitGroup
	defer playing.Wait()
	for _, user := range users {
		playing.Go(func() {
			for range max(1, modelMoves/len(users)) {
				user.move()
			}
		})
	}
	if *modelKills && owner.chance(60) {
		time.Sleep(owner.pause(600))
		owner.killDaemon()
	}
}

// modelUser makes one move at a time, with dice of its own.
type modelUser struct {
	*modelRun
	name string
	dice *rand.Rand
}

func (m *modelRun) newUser(name string, seed, stream uint64) *modelUser {
	return &modelUser{modelRun: m, name: name, dice: rand.New(rand.NewPCG(seed, stream))}
}

var modelRepertoire = []struct {
	weight int
	play   func(*modelUser)
}{
	{7, (*modelUser).addTask},
	{10, (*modelUser).steerTask},
	{7, (*modelUser).messageTask},
	{5, (*modelUser).answerQuestion},
	{2, (*modelUser).openTask},
	{3, (*modelUser).awaitTasks},
	{4, (*modelUser).converse},
	{14, (*modelUser).judgeHunks},
	{3, (*modelUser).commentOnTask},
	{20, (*modelUser).finishReview},
	{13, (*modelUser).undoStep},
	{3, (*modelUser).editOwnLines},
	{5, (*modelUser).commitOwnFile},
	{2, (*modelUser).switchBranch},
	{1, (*modelUser).stashAndPop},
	{2, (*modelUser).useGitDuringHook},
}

func (u *modelUser) move() {
	total := 0
	for _, move := range modelRepertoire {
		total += move.weight
	}
	roll := u.dice.IntN(total)
	for _, move := range modelRepertoire {
		if roll < move.weight {
			move.play(u)
			return
		}
		roll -= move.weight
	}
}

func (u *modelUser) chance(percent int) bool { return u.dice.IntN(100) < percent }

func (u *modelUser) pause(mostMilliseconds int) time.Duration {
	return time.Duration(u.dice.IntN(mostMilliseconds)) * time.Millisecond
}

func oneOf[T any](u *modelUser, options ...T) T { return options[u.dice.IntN(len(options))] }

// modelTally counts what took effect, over all seeds.
type modelTally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *modelTally) add(what string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[what]++
}

func parseSeeds(list string) (seeds []uint64, err error) {
	for part := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.ParseUint(from, 10, 32)
		last, errLast := strconv.ParseUint(to, 10, 32)
		if errFirst != nil || errLast != nil || last < first {
			return nil, fmt.Errorf("%q is neither a seed nor a range of seeds, such as 1-200", part)
		}
		for seed := first; seed <= last; seed++ {
			seeds = append(seeds, seed)
		}
	}
	return seeds, nil
}
