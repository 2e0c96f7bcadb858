package transcript

import (
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/store"
)

// SettleTurn cancels the tool calls that a crash left open in a session's last turn.
func SettleTurn(tx *store.Tx, session string, turn int) error {
	const page = 200
	for before := 0; before != 1; {
		entries, err := store.Entries(tx, ext.EntryRange{Session: session, Before: before, Limit: page})
		if err != nil || len(entries) == 0 {
			return err
		}
		var settled []store.Entry
		for _, entry := range entries {
			if entry.Tool != nil && open(entry.Tool.Status) {
				entry.Tool.Status = ext.ToolCancelled
				entry.Version++
				settled = append(settled, store.Entry{Shown: entry})
			}
		}
		if err := tx.PutEntries(session, settled); err != nil || entries[0].Turn != turn {
			return err
		}
		before = entries[0].Index
	}
	return nil
}
