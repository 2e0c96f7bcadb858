package transcript

import (
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
)

// How much is shown without asking for the whole.
const (
	shownText  = 64 << 10
	shownField = 4 << 10
	shownItems = 20
)

// shorten returns an entry as it is shown, marked if anything is left out.
func shorten(entry ext.Entry, summary string) ext.Entry {
	cut := func(text *string, limit int) {
		entry.Cut = entry.Cut || len(*text) > limit
		*text = prompt.Clip(*text, limit)
	}
	if summary != "" {
		entry.Text, entry.Cut = summary, true
	}
	cut(&entry.Text, shownText)
	entry.Attachments = slices.Clone(entry.Attachments)
	for i := range entry.Attachments {
		entry.Attachments[i].Text = ""
	}
	if entry.Tool == nil {
		return entry
	}
	call := *entry.Tool
	entry.Tool, entry.Cut = &call, len(call.Diffs) > shownItems || len(call.Links) > shownItems
	call.Diffs = slices.Clone(call.Diffs[:min(len(call.Diffs), shownItems)])
	call.Links = call.Links[:min(len(call.Links), shownItems)]
	for _, field := range []*string{&call.Title, &call.Input, &call.Output} {
		cut(field, shownField)
	}
	for i := range call.Diffs {
		cut(&call.Diffs[i].Patch, shownField)
	}
	return entry
}
