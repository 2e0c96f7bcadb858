package task

// Regimen says which tests an agent writes, and which are run when. It is stored with each session.
type Regimen struct {
	Write bool  `json:"write,omitzero"`
	End   Tests `json:"end,omitzero"`
	// Review is run before review, and again on the tree that lands. Commit is run in its place when there is no review.
	Review Tests `json:"review,omitzero"`
	Commit Tests `json:"commit,omitzero"`
	// Rounds is how often failures go back to the agent.
	Rounds int `json:"rounds,omitzero"`
}

// Tests is a choice of tests for a change. Each but NoTests includes the new ones.
type Tests string

// The choices of tests. A changed folder is one that holds a changed file, with all below it.
// What counts is whether a test runs code there, not where the test lives.
const (
	NoTests        Tests = "nothing"
	NewTests       Tests = "new"
	StaleInFolders Tests = "stale-in-folders"
	StaleTests     Tests = "stale"
	FolderTests    Tests = "folders"
	AllTests       Tests = "all"
)

var regimens = map[string]Regimen{
	"none":      {End: NoTests, Review: NoTests, Commit: NoTests},
	"minimal":   {Write: true, End: NewTests, Review: NoTests, Commit: NoTests},
	"balanced":  {Write: true, End: NewTests, Review: StaleInFolders, Commit: StaleInFolders},
	"thorough":  {Write: true, End: StaleTests, Review: StaleTests, Commit: StaleTests},
	"obsessive": {Write: true, End: FolderTests, Review: AllTests, Commit: AllTests},
}

// RegimenNamed returns a named regimen, or for any other name the custom one.
func RegimenNamed(name string, custom Regimen) Regimen {
	named, known := regimens[name]
	if !known {
		return custom
	}
	named.Rounds = custom.Rounds
	return named
}

// Any reports whether the choice can hold a test.
func (c Tests) Any() bool { return c != "" && c != NoTests }

// Includes reports whether the choice holds a test of which this is known.
func (c Tests) Includes(isNew, stale, inChangedFolder bool) bool {
	switch c {
	case NewTests:
		return isNew
	case StaleInFolders:
		return isNew || stale && inChangedFolder
	case StaleTests:
		return isNew || stale
	case FolderTests:
		return isNew || inChangedFolder
	default:
		return c == AllTests
	}
}

var wordings = map[Tests]string{
	NewTests: "the tests that you add", StaleInFolders: "the new tests, and the stale ones that run code in the folders that you change",
	StaleTests: "the new and the stale tests", FolderTests: "all tests that run code in the folders that you change", AllTests: "the whole suite",
}

// Words names the choice to an agent, and is "" for none.
func (c Tests) Words() string { return wordings[c] }
