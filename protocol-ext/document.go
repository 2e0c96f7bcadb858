package ext

// The language server calls these for its editor; a client has no need to.
var (
	// DocumentSaved reports a save, so that it is not taken for the work of an agent whose turn is running.
	DocumentSaved = method[Save, None]("document/saved")
	// DocumentCatchUp carries Lanehand's own writes to a file over to an editor's copy of it.
	DocumentCatchUp = method[StaleCopy, FreshCopy]("document/catchUp")

	// DocumentWritten says that a reject, an undo or a landing has rewritten a file.
	DocumentWritten = event[Written]("documentWritten")
)

// Save is a file's exact bytes around a save.
type Save struct {
	// Path is absolute.
	Path string `json:"path"`
	// Before and After are in base64. Before is absent for a new file.
	Before *string `json:"before,omitzero"`
	After  string  `json:"after"`
	// Missed is the first write that the saved copy lacked. It is applied to the file again.
	Missed int `json:"missed,omitzero"`
}

// Written names one of Lanehand's writes.
type Written struct {
	// Path is absolute.
	Path  string `json:"path"`
	Write int    `json:"write"`
}

// StaleCopy is an editor's text, which lacks Write and all later writes to its file.
type StaleCopy struct {
	Written
	Text string `json:"text"`
}

// FreshCopy is an editor's text with the writes applied, where they do not overlap its own edits.
type FreshCopy struct {
	Text string `json:"text"`
	// Unsaved is true when the copy had edits of its own, so that its editor will not reload it.
	Unsaved bool `json:"unsaved"`
}
