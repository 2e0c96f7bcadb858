package queue

import (
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/work/evidence"
)

// These are the requests that a worker's daemon takes from the user's. Both are the same version, so no client knows them.
// Each can be repeated after a dropped link.
var (
	farKeep = ext.Method[keeping, ext.None]{Name: "lanehand/worker/keep"}
	farTidy = ext.Method[inUse, ext.None]{Name: "lanehand/worker/tidy"}
	// farCommits lists the commits that one of the worker's repositories has whole.
	farCommits = ext.Method[repository, git.Stock]{Name: "lanehand/worker/commits"}
	farPiece   = ext.Method[piece, ext.None]{Name: "lanehand/worker/piece"}
	// farTake is for a pack, and returns the objects of LFS that are lacking. farTakeLarge is for a tar of those.
	farTake      = ext.Method[delivery, []string]{Name: "lanehand/worker/take"}
	farTakeLarge = ext.Method[delivery, ext.None]{Name: "lanehand/worker/large"}
	farBegin     = ext.Method[order, ext.None]{Name: "lanehand/worker/begin"}
	farWatch     = ext.Method[watching, report]{Name: "lanehand/worker/watch"}
	farTell      = ext.Method[telling, ext.Accepted]{Name: "lanehand/worker/tell"}
	farCancel    = ext.Method[string, ext.None]{Name: "lanehand/worker/cancel"}
	// farWork packs a commit for a repository that has its base.
	farWork = ext.Method[[2]string, []byte]{Name: "lanehand/worker/work"}
	// farObject reads an object of LFS, and farBlobs the files that a task has changed beside its commit.
	farObject = ext.Method[string, []byte]{Name: "lanehand/worker/object"}
	farBlobs  = ext.Method[[]string, contents]{Name: "lanehand/worker/blobs"}
	// farSkipped wraps the files that an errand's work leaves out, if there are any, and farUnwrap reads a piece of that tar.
	farSkipped = ext.Method[string, parcel]{Name: "lanehand/worker/skipped"}
	farUnwrap  = ext.Method[piece, []byte]{Name: "lanehand/worker/unwrap"}
	// farReceived says that all of an errand that is at rest has been stored.
	farReceived = ext.Method[string, ext.None]{Name: "lanehand/worker/received"}
	// farDoctor checks the worker's machine as an order would find it.
	farDoctor = ext.Method[order, []ext.Check]{Name: "lanehand/worker/doctor"}
)

// span is a duration that JSON can hold.
type span time.Duration

// keeping stops every errand but those that it names.
type keeping struct {
	Errands  []string
	Patience span
}

// inUse has the queues that run on a worker, and their open tasks.
type inUse struct{ Queues, Tasks []string }

// repository is the top one on a worker, or that of the submodule at Path, which has the hash function Format.
type repository struct{ Path, Format string }

// parcel is a file that is sent in pieces. Each try at one has a name of its own.
type parcel struct{ Errand, Name string }

type piece struct {
	Of     parcel
	Offset int64
	Data   []byte
}

// delivery gives a repository the commits that a queue's task starts from. Parcel is absent if it has them.
type delivery struct {
	To               repository
	Parcel           parcel
	Queue            string
	Commits, Shallow []string
	// LFS is true if they may have files there, and Normalize if the user's git stores text with LF.
	LFS, Normalize bool
}

// contents are those of blobs.
type contents [][]byte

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
	Patience          span
	// Worker and Filters are as in task.Guest, and Blobs are those of the changes beside the task's commit.
	Worker  string
	Filters []string
	Blobs   contents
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
