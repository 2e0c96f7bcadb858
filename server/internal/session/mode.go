package session

import (
	"slices"
	"strings"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
)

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

// Modes lists the modes that an agent can run in.
func Modes(string) []ext.Choice { return ladder }

func checkMode(agent string, mode ext.Mode) error {
	return checkChoice("mode", string(mode), Modes(agent))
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

// stance keeps the agent asking, so that we answer for it, in every mode but the last.
func stance(agent *agents.Agent, mode ext.Mode) agents.Stance {
	if mode == ext.ModeUnrestricted && agent.Supports(agents.Unrestricted) {
		return agents.Unrestricted
	}
	return agents.Asking
}
