package queue

import (
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/work/evidence"
)

// These are the requests that a worker's daemon takes from the user's. Both are the same version, so no client knows them.
// Each can be repeated after a dropped link.
var (
	// farKeep stops every errand but those that it names.
	farKeep = ext.Method[[]string, ext.None]{Name: "lanehand/worker/keep"}
	// farCommits lists the commits that the worker has whole.
	farCommits = ext.Method[ext.None, []string]{Name: "lanehand/worker/commits"}
	farPiece   = ext.Method[piece, ext.None]{Name: "lanehand/worker/piece"}
	farBegin   = ext.Method[order, ext.None]{Name: "lanehand/worker/begin"}
	farWatch   = ext.Method[watching, report]{Name: "lanehand/worker/watch"}
	farTell    = ext.Method[telling, ext.Accepted]{Name: "lanehand/worker/tell"}
	farCancel  = ext.Method[string, ext.None]{Name: "lanehand/worker/cancel"}
	// farWork packs a commit for a repository that has its base.
	farWork = ext.Method[[2]string, []byte]{Name: "lanehand/worker/work"}
	// farIgnored returns what an errand has left in files that no commit holds.
	farIgnored = ext.Method[string, []looseFile]{Name: "lanehand/worker/ignored"}
	// farDoctor checks the worker's machine as an order would find it.
	farDoctor = ext.Method[order, []ext.Check]{Name: "lanehand/worker/doctor"}
)

// span is a duration that JSON can hold.
type span time.Duration

// piece is a part of the pack that goes with an errand's order.
type piece struct {
	Errand string
	Offset int64
	Data   []byte
}

// looseFile is a plain file. Its path has forward slashes, and like its data may be any bytes.
type looseFile struct{ Path, Data []byte }

// order hands a task over.
type order struct {
	Errand string
	// Task has only what its run reads, and Brief what its prompt says of the rest.
	Task  task.Task
	Brief task.Brief
	// Conversation is the key of the one that the task was last in, if that was on this worker.
	Conversation string
	Agent        string
	// Settings is a file of them for the folder Project, and Env has the variables that the user has named.
	Settings, Project string
	Env               []string
	Shallow           []string
	Patience          span
}

// watching asks for an errand's report, once that differs from the one with the digest Seen.
type watching struct {
	Errand, Seen string
	// Versions are those of the entries that the mirror of Conversation has.
	Conversation string
	Versions     []int
	Patience     span
}

// report is how an errand stands. It is state and not news, so that nothing is missed or taken twice.
type report struct {
	Digest string
	Task   task.Task
	Doing  string
	// Conversation is the key of the session that Session describes, or "".
	Conversation string
	Session      session.Reflection
	Questions    []ext.Question
	// The rest comes once the task is at rest. Filed are the problems that its agent has found.
	Tests evidence.Result
	Filed []string
	// Paused is true if the worker would start no other task, for a usage limit or an agent that is not set up.
	Paused bool
}

// telling has all the messages for an errand so far. Steer is one that may join the running turn.
type telling struct {
	Errand   string
	Messages []string
	Steer    string
}
