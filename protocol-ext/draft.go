package ext

var (
	// DraftGet returns what the user has written in a session and not sent. With no session, it is the draft for a new one.
	DraftGet = method[SessionRef, Draft]("draft/get")
	// DraftSet replaces a draft, and returns it as it is stored.
	DraftSet = method[Draft, Draft]("draft/set")
	// DraftAdd adds text and attachments to a draft, whoever is typing in it.
	DraftAdd = method[Draft, None]("draft/add")

	// DraftChanged carries a draft that has changed.
	DraftChanged = event[Draft]("draftChanged")
)

// Draft is all that the user has written in one session and not sent.
type Draft struct {
	Session     string       `json:"session"`
	Text        string       `json:"text"`
	Attachments []Attachment `json:"attachments"`
	// Answers are to open questions. One whose question has gone becomes part of Text.
	Answers []DraftAnswer `json:"answers"`
	// Returns counts the times that prompts have come back into it. Send it as it was read, and none of them is overwritten.
	Returns int `json:"returns"`
	// By is any name by which a client knows its own change in the event.
	By string `json:"by,omitzero"`
}

// DraftAnswer is an answer that is being written.
type DraftAnswer struct {
	Question string `json:"question"`
	Text     string `json:"text"`
	// Arguments has the text of each one that is edited, by its name.
	Arguments map[string]string `json:"arguments,omitzero"`
}
