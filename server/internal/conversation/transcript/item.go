package transcript

import (
	"fmt"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/secret"
)

// item is an entry that may still change.
type item struct {
	// entry is whole, except that streamed text is in text.
	entry ext.Entry
	text  strings.Builder
	// unsure has the end of streamed text for as long as that may be the start of a secret.
	unsure secret.Stream
	// summary, if set, is shown in place of the text.
	summary string
	// sent is how much of the shown text clients have.
	sent                int
	changed, cut, ended bool
}

// maxText bounds one message or thought, so that an agent in a loop cannot fill the memory.
const maxText = 64 << 20

func (it *item) write(text string) {
	if room := maxText - it.text.Len(); len(text) <= room {
		it.text.WriteString(text)
	} else if room >= 0 {
		fmt.Fprintf(&it.text, "%s\n[The rest is over the limit of %d MiB, and is not kept.]", prompt.Clip(text, room), maxText>>20)
	}
}

func (it *item) whole() ext.Entry {
	entry := it.entry
	entry.Text = it.text.String()
	return entry
}
