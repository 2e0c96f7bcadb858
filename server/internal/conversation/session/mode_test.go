package session

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/generated"
)

func TestTableOfModesIsCurrent(t *testing.T) {
	const page, start, end = "../../../../docs/reference/permissions.md", "<!-- generated from agents/profiles -->\n", "<!-- end -->\n"
	before, rest, _ := strings.Cut(generated.Read(t, page), start)
	_, after, _ := strings.Cut(rest, end)
	generated.Check(t, page, before+start+tableOfModes()+end+after)
}

func tableOfModes() string {
	var notes []string
	table := "| Agent |"
	for _, mode := range ladder {
		table += " `" + mode.ID + "` |"
	}
	table += "\n|---|" + strings.Repeat("---|", len(ladder)) + "\n"
	for _, profile := range agents.Profiles() {
		table += "| " + profile.Name + map[bool]string{true: " (untested)"}[profile.Support != agents.Tested] + " |"
		for _, mode := range ladder {
			cell := "yes"
			if _, judged := profile.WithJudgeRules(nil, nil); judged && mode.ID == string(ext.ModeAuto) {
				cell = "yes, by its own judge"
			}
			if gap := profile.Gaps[mode.ID]; gap != "" {
				if !slices.Contains(notes, gap) {
					notes = append(notes, gap)
				}
				cell = fmt.Sprintf("broader (%d)", slices.Index(notes, gap)+1)
			}
			table += " " + cell + " |"
		}
		table += "\n"
	}
	table += "\n"
	for i, note := range notes {
		table += fmt.Sprintf("%d. %s\n", i+1, note)
	}
	return table
}
