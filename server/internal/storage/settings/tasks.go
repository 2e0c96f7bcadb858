package settings

import "time"

// Tasks says how queues run.
type Tasks struct {
	MaxRunning  int `toml:"max_running" check:"positive" trust:"needed"`
	MaxInReview int `toml:"max_in_review" check:"positive" trust:"needed"`
	// A queue that meets a usage limit tries again after LimitPause, and after twice and four times that if the limit holds.
	ResumeAfterLimit bool   `toml:"resume_after_limit"`
	LimitPause       string `toml:"limit_pause" check:"duration" trust:"needed"`
	// Reviewer names a second agent that reads each task before the user does.
	Reviewer string `toml:"reviewer" trust:"needed"`
	// SharePlan needs trust, since it writes what the user has typed into the repository.
	SharePlan bool `toml:"share_plan" trust:"needed"`
}

var defaultTasks = Tasks{MaxRunning: 4, MaxInReview: 20, ResumeAfterLimit: true, LimitPause: "15m"}

// Pause is how long a queue waits after meeting this many usage limits in a row.
func (t Tasks) Pause(limits int) time.Duration {
	pause, _ := time.ParseDuration(t.LimitPause)
	return pause << min(limits-1, 2)
}

// Worktree says what a worktree needs beyond its files and dependencies.
type Worktree struct {
	// Copy lists ignored files to copy from the user's checkout, as globs.
	Copy  []string `toml:"copy" check:"glob" merge:"add"`
	Setup []string `toml:"setup" check:"argv"`
}
