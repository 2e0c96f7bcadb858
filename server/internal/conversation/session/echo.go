package session

import (
	"cmp"
	"slices"
	"strings"

	"lanehand/server/internal/rules/prompt"
)

// recentPrompts is more than an agent's title lags behind its prompts.
const recentPrompts = 4

// notePrompt notes how a prompt begins, as an agent would make a title of it.
func (r *record) notePrompt(text string) {
	start := oneLine(strings.Join(strings.Fields(prompt.Clip(text, 1<<10)), " "))
	r.Opening = cmp.Or(r.Opening, start)
	recent := slices.Concat([]string{start}, r.Recent)
	r.Recent = recent[:min(len(recent), recentPrompts)]
}

// isEcho reports whether an agent's title is only a prompt given back, which may be one that Lanehand wrote.
func (r *record) isEcho(title string) bool {
	return title == r.Opening || slices.Contains(r.Recent, title)
}
