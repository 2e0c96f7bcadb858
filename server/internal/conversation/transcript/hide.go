package transcript

import (
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/secret"
)

// WithoutSecrets returns a tool call as it may be shown and kept.
func WithoutSecrets(call ext.ToolCall) ext.ToolCall {
	call.Diffs, call.Links = slices.Clone(call.Diffs), slices.Clone(call.Links)
	texts := []*string{&call.Title, &call.Input, &call.Output, &call.Decision}
	for i := range call.Diffs {
		texts = append(texts, &call.Diffs[i].Patch)
	}
	for i := range call.Links {
		texts = append(texts, &call.Links[i].Title, &call.Links[i].URL)
	}
	for _, text := range texts {
		*text = secret.Hide(*text)
	}
	return call
}
