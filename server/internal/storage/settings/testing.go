package settings

import "time"

// Testing says how the project's tests are run.
type Testing struct {
	Regimen string `toml:"regimen" oneof:"none minimal balanced thorough obsessive custom"`
	// Write, TaskEnd, BeforeReview and BeforeCommit are the axes of the custom regimen.
	Write        bool   `toml:"write"`
	TaskEnd      string `toml:"task_end" oneof:"nothing new stale-in-folders stale folders all"`
	BeforeReview string `toml:"before_review" oneof:"nothing new stale-in-folders stale folders all"`
	BeforeCommit string `toml:"before_commit" oneof:"nothing new stale-in-folders stale folders all"`
	// Rounds is how often failures go back to the agent.
	Rounds int `toml:"rounds" check:"count"`
	// Budget bounds the time that one testing of a change may take.
	Budget string `toml:"budget" check:"duration"`
	// RecordLater lets tests run twice: plainly for their results, and then for their coverage.
	RecordLater bool `toml:"record_later"`
	// SideBySide lets the test files that were seen to share nothing run in several processes.
	SideBySide bool `toml:"side_by_side"`
	// Frameworks and Exclude need trust, since leaving tests out lets work pass without them.
	Frameworks []string `toml:"frameworks" names:"frameworks" trust:"needed"`
	Exclude    []string `toml:"exclude" check:"glob" trust:"needed"`
	// Timeout is in seconds, for each test. Without one, the engine's default holds.
	Timeout int      `toml:"timeout"`
	Python  []string `toml:"python" check:"argv" trust:"needed"`
	Node    []string `toml:"node" check:"argv" trust:"needed"`
	// Args are further arguments for each framework's runner.
	Args map[string][]string `toml:"args" names:"frameworks" trust:"needed"`
	// Command is another suite, run as one test.
	Command []string `toml:"command" check:"argv" trust:"needed"`
}

var defaultTesting = Testing{
	Regimen: "thorough", Write: true, TaskEnd: "new", BeforeReview: "nothing", BeforeCommit: "nothing", Rounds: 3, Budget: "10m",
	RecordLater: true, SideBySide: true,
}

// TimeLimit is the budget as a duration.
func (t Testing) TimeLimit() time.Duration {
	limit, _ := time.ParseDuration(t.Budget)
	return limit
}
