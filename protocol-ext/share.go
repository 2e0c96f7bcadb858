package ext

// SharedPlans lists the plans that others have shared in the caller's project. They are only to be read, and never run.
var SharedPlans = method[None, []SharedPlan]("plan/shared")

// SharedPlan is one developer's goals, tasks and history.
type SharedPlan struct {
	Developer string       `json:"developer"`
	Tasks     []SharedTask `json:"tasks"`
}

// SharedTask is someone else's task.
type SharedTask struct {
	// ID is unique among all developers.
	ID    string    `json:"id"`
	Title string    `json:"title"`
	State TaskState `json:"state"`
	// Goal is its title.
	Goal    string `json:"goal,omitzero"`
	Summary string `json:"summary,omitzero"`
	// File is the absolute path of its document.
	File string `json:"file"`
}
