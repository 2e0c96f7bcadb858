package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"lanehand/server/e2e/harness"
)

// Each piece of work in the model is one line, which occurs nowhere else and names its owner:
//
//	j7a, j7b   the two hunks of the task "Job j7", in j7.txt
//	j7s        that task's line at the end of shared.txt, where tasks conflict
//	j7n12      what a message, an answer or a comment asked of that task, in j7n12.txt
//	c8a, c8b   the two hunks of one turn of the conversation, in c8.txt
//	u9         a line of the user's own
var modelLine = regexp.MustCompile(`^([jcu][0-9]+)([abs]|n[0-9]+)?$`)

func ownerOfLine(line string) string { return modelLine.FindStringSubmatch(line)[1] }

func isSharedLine(line string) bool { return strings.HasSuffix(line, "s") }

// modelFiles is how many tasks there can be, and how many turns.
const modelFiles = 16

const modelBlank = "top\n-1\n-2\nmiddle\n-3\n-4\nbottom\n"

const modelScript = `on talk=
run sh WORK/work.sh "$LANEHAND_PROMPT"
say Done.
on Ask me first
run sh WORK/work.sh "$LANEHAND_HISTORY"
mcp task_ask {"question": "Anything else?"}
on
run sh WORK/work.sh "$LANEHAND_HISTORY"
mcp task_report {"summary": "Worked."}
`

// modelWork writes each line that was asked for and is missing, so that a turn can be cut short and repeated. Like a
// good agent, it does not bring back a line that the user has rejected.
const modelWork = `wanted() { ! grep -qsx "$1" "$2" && [ ! -e "WORK/rejected/$1" ]; }
# The draft is kept outside the checkout, where no snapshot can catch it.
rewrite() { sed "$1" "$2" > "WORK/draft.$$" && mv "WORK/draft.$$" "$2"; }
if grep -q '^<<<<<<<' shared.txt; then rewrite '/^[<=>|]\{7\}/d' shared.txt; fi
for request in $(printf %s "$1" | grep -oE '(job|talk|share|note)=[a-z0-9]+' | sort -u); do
	name=${request#*=}
	case $request in
	note=*) if wanted "$name" "$name.txt"; then echo "$name" > "$name.txt"; fi ;;
	share=*) if wanted "$name" shared.txt; then echo "$name" >> shared.txt; fi ;;
	*)
		if wanted "${name}a" "$name.txt"; then rewrite "s/^top$/${name}a/" "$name.txt"; fi
		if wanted "${name}b" "$name.txt"; then rewrite "s/^bottom$/${name}b/" "$name.txt"; fi ;;
	esac
done
`

// modelPreCommit can also be held, for as long as the file "hold" exists.
const modelPreCommit = `#!/bin/sh
if [ -e "WORK/hold" ]; then
	: > "WORK/held"
	for _ in $(seq 6000); do
		[ -e "WORK/hold" ] || exit 0
		sleep 0.02
	done
fi
sleep %.3f
`

var modelBranches = []string{"main", "side"}

func newModelProject(t harness.T) *harness.Project {
	files := map[string]string{"shared.txt": "shared\n", "notes.txt": "u0\n"}
	for i := 1; i <= modelFiles; i++ {
		files[fmt.Sprintf("j%d.txt", i)] = modelBlank
		files[fmt.Sprintf("c%d.txt", i)] = modelBlank
	}
	p := harness.NewProject(t, "", files)
	p.Write("../agent.script", strings.ReplaceAll(modelScript, "WORK", p.Work))
	p.Write("../work.sh", strings.ReplaceAll(modelWork, "WORK", p.Work))
	p.Write("../rejected/none", "")
	p.AddSettings("[commit]\nmode = 'generated'\n[testing]\nregimen = 'none'\n")
	p.Run("git", "branch", "side")
	// One of the queues runs on a worker, which goes on through the kills of the daemon.
	addWorker(p, "")
	p.Run("lanehand", "queue", "set", modelQueues[2], "--worker", "far")
	return p
}

// slowHooks is for quiet points only, since a hook must not be rewritten while it starts.
func (m *modelRun) slowHooks(pre, post time.Duration) {
	preCommit := strings.ReplaceAll(fmt.Sprintf(modelPreCommit, pre.Seconds()), "WORK", m.Work)
	writeProgram(m.Project, ".git/hooks/pre-commit", preCommit)
	writeProgram(m.Project, ".git/hooks/post-commit", fmt.Sprintf("#!/bin/sh\nsleep %.3f\n", post.Seconds()))
}
