package session

import (
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
)

//go:generate go test -run TestTableOfModesIsCurrent . -update

// DefaultMode is that of a new conversation.
const DefaultMode = ext.ModeAsk

var ladder = []ext.Choice{
	{ID: string(ext.ModeChat), Name: "Chat", Description: "Talks, with no tools"},
	{ID: string(ext.ModePlan), Name: "Plan", Description: "Reads, and changes nothing"},
	{ID: string(ext.ModeManual), Name: "Manual", Description: "Asks before every edit and command"},
	{ID: string(ext.ModeAsk), Name: "Ask", Description: "Does what is pre-approved, and asks about the rest"},
	{ID: string(ext.ModeAuto), Name: "Auto", Description: "Works on in its checkout, and asks about what is risky"},
	{ID: string(ext.ModeUnrestricted), Name: "Unrestricted", Description: "Does anything, unasked"},
}

// Modes lists the modes that a kind of session can run in. We enforce each for any agent that we drive, but an agent's
// own interface always has its tools.
func Modes(kind ext.SessionKind) []ext.Choice {
	if kind == ext.KindTerminal {
		return ladder[1:]
	}
	return ladder
}

func checkMode(kind ext.SessionKind, mode ext.Mode) error {
	return checkChoice("mode", string(mode), Modes(kind))
}

func checkChoice(what, id string, choices []ext.Choice) error {
	ids := make([]string, len(choices))
	for i, choice := range choices {
		ids[i] = choice.ID
	}
	if slices.Contains(ids, id) {
		return nil
	}
	return ext.Errorf(ext.Invalid, "there is no %s %q here; choose one of: %s", what, id, strings.Join(ids, ", "))
}

// Mode is the mode in force: the running turn's own, or else the session's. A turn that began read-only stays so,
// since it does not hold the checkout.
func (s *Session) Mode() ext.Mode {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.running
	if t != nil && (t.Mode != "" || t.began.ReadOnly() && !s.record.Mode.ReadOnly()) {
		return t.began
	}
	return s.record.Mode
}

// tellMode returns what to add to a prompt when the agent enters or leaves a read-only mode.
func (r *record) tellMode(mode ext.Mode) string {
	if !mode.ReadOnly() {
		mode = ""
	}
	if mode == r.Told {
		return ""
	}
	r.Told = mode
	return "\n\n" + prompt.Render("mode", string(mode))
}

// tellRegimen returns what goes with the first prompt under which the agent may write.
func (r *record) tellRegimen(mode ext.Mode) string {
	if r.ToldRegimen || mode.ReadOnly() {
		return ""
	}
	r.ToldRegimen = true
	if text := prompt.Render("regimen", r.Regimen); text != "" {
		return "\n\n" + text
	}
	return ""
}
