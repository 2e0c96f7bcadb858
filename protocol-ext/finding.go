package ext

var (
	// FindingAdd reports something that a review has found.
	FindingAdd = method[Finding, Finding]("finding/add", RoleAgent)
	// FindingList lists the open findings, at the lines that they are on in the files now. It leaves out those whose file is gone.
	FindingList = method[None, []Finding]("finding/list")

	// FindingsChanged says that findings have come or gone.
	FindingsChanged = event[None]("findingsChanged")
)

// Finding is a problem that an agent has found on a line.
type Finding struct {
	ID string `json:"id,omitzero"`
	// Path is absolute once the finding is stored.
	Path string `json:"path"`
	// Line counts from 1.
	Line int `json:"line"`
	// Severity is error, warning or information.
	Severity string `json:"severity"`
	Message  string `json:"message"`
	// Anchor is the text of the line, without the space around it.
	Anchor string `json:"anchor,omitzero"`
	// Around has that line in the middle of its neighbours, by which it is found after edits.
	Around []string `json:"around,omitzero"`
}
