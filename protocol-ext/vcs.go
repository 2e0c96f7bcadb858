package ext

var (
	// VcsStatus describes the caller's checkout.
	VcsStatus = method[None, CheckoutStatus]("vcs/status", RoleAgent)
	// VcsDiff returns what is uncommitted, new files too, as a unified diff.
	VcsDiff = method[DiffQuery, DiffText]("vcs/diff", RoleAgent)
	// VcsCommit commits the calling session's own changes so far. Only the commit mode `discretion` allows it.
	VcsCommit = method[CommitRequest, Finished]("vcs/commit", RoleAgent)
)

// CheckoutStatus is the branch and what differs from it.
type CheckoutStatus struct {
	// Branch is absent when HEAD is detached.
	Branch string `json:"branch,omitzero"`
	// Head is absent before the first commit.
	Head       string        `json:"head,omitzero"`
	CommitMode string        `json:"commitMode"`
	Files      []ChangedFile `json:"files"`
}

// ChangedFile is a path with uncommitted changes.
type ChangedFile struct {
	Path string `json:"path"`
	// Code is the two letters of `git status --short`.
	Code string `json:"code"`
}

// DiffQuery limits a diff.
type DiffQuery struct {
	// Paths are files or folders, relative to the top of the checkout.
	Paths []string `json:"paths,omitzero"`
}

// DiffText is a unified diff.
type DiffText struct {
	Patch string `json:"patch"`
}

// CommitRequest asks for a commit.
type CommitRequest struct {
	Message string `json:"message"`
}
