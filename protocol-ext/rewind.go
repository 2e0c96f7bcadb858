package ext

var (
	// SessionRewind takes a conversation and its files back to before a turn, whose prompt returns to the draft.
	// It is refused, with code 4009, if the user has since changed the same lines.
	SessionRewind = method[Rewind, Rewound]("session/rewind")
	// SessionFork starts a new session from a point of an earlier one, which stays as it is.
	SessionFork = method[Fork, Rewound]("session/fork")
)

// Rewind names the turn to go back to the start of.
type Rewind struct {
	Session string `json:"session"`
	Turn    int    `json:"turn"`
	// KeepFiles takes only the conversation back.
	KeepFiles bool `json:"keepFiles,omitzero"`
}

// Fork names the point to branch off at.
type Fork struct {
	Session string `json:"session"`
	// Turn is the first that is left out. Without it the fork has them all.
	Turn int `json:"turn,omitzero"`
	// Mode replaces the session's. In one that writes, the fork gets a worktree.
	Mode Mode `json:"mode,omitzero"`
}

// Rewound is what has come of a rewind or a fork.
type Rewound struct {
	// Session is the one to go on in, and Dir its folder.
	Session string `json:"session"`
	Dir     string `json:"dir"`
	// Text says what has happened to the files and to the agent's memory.
	Text string `json:"text"`
	// Prompt is that of the turn, and is now in the session's draft.
	Prompt string `json:"prompt,omitzero"`
	// Undo is the step that a rewind has taken.
	Undo string `json:"undo,omitzero"`
}
