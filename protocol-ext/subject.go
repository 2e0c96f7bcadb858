package ext

// SessionID names the session that the request is about.
func (p SessionRef) SessionID() string { return p.Session }

// SessionID names the session that the request is about.
func (p SessionChanges) SessionID() string { return p.Session }

// SessionID names the session that the request is about.
func (p Prompt) SessionID() string { return p.Session }

// SessionID names the session that the request is about.
func (p Accepted) SessionID() string { return p.Session }

// SessionID names the session that the request is about.
func (p EntryRange) SessionID() string { return p.Session }

// SessionID names the session that the request is about.
func (p EntryRef) SessionID() string { return p.Session }

// SessionID names the session that the request is about.
func (p Recall) SessionID() string { return p.Session }

// SessionID names the session that the request is about.
func (p Rewind) SessionID() string { return p.Session }

// SessionID names the session that the request is about.
func (p Fork) SessionID() string { return p.Session }
