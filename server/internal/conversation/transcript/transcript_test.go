package transcript

import (
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"

	"go.uber.org/zap"
	"pgregory.net/rapid"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/store"
)

// follower applies updates as a client does.
type follower struct {
	mu      sync.Mutex
	entries []ext.Entry
}

func (f *follower) Publish(_ string, payload any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, update := range payload.(ext.Transcript).Entries {
		if update.Index > len(f.entries) {
			f.entries = append(f.entries, ext.Entry{})
		}
		if update.Append {
			update.Text, update.Append = f.entries[update.Index-1].Text+update.Text, false
		}
		f.entries[update.Index-1] = update
	}
}

func TestClientsAndStoreAgreeAndNothingIsLost(t *testing.T) {
	db, err := store.Open(filepath.Join(t.TempDir(), "state.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	sessions := 0
	rapid.Check(t, func(t *rapid.T) {
		sessions++
		session, client := strconv.Itoa(sessions), &follower{}
		w, _ := Open(db, client, zap.NewNop(), session, 0)
		w.BeginTurn(1, "prompt", "", nil)
		said := "prompt"
		for range rapid.IntRange(0, 12).Draw(t, "steps") {
			text := strings.Repeat("é😀", rapid.SampledFrom([]int{1, 7, shownText / 8}).Draw(t, "length"))
			switch step := rapid.SampledFrom([]ext.EntryKind{ext.EntryMessage, ext.EntryThought, ext.EntryTool, ""}).Draw(t, "step"); step {
			case "":
				_ = w.Flush()
			case ext.EntryTool:
				w.Tool("only", func(call *ext.ToolCall) { call.Status, call.Output = ext.ToolRunning, text })
			default:
				w.Stream(step, text)
				said += text
			}
		}
		if err := w.EndTurn(); err != nil {
			t.Fatal(err)
		}
		stored, _ := store.Entries(db, ext.EntryRange{Session: session})
		if !reflect.DeepEqual(stored, client.entries) {
			t.Fatal("a client that followed the events differs from the store")
		}
		var kept string
		for _, entry := range stored {
			whole, _ := store.WholeEntry(db, ext.EntryRef{Session: session, Index: entry.Index})
			if kept += whole.Text; whole.Cut || len(entry.Text) > shownText {
				t.Fatalf("entry %d is cut wrongly", entry.Index)
			}
		}
		if kept != said {
			t.Fatalf("%d bytes are kept of %d", len(kept), len(said))
		}
	})
}

func TestAMessageEndsAtItsLimit(t *testing.T) {
	var it item
	piece := strings.Repeat("é", 1<<20)
	for range maxText/len(piece) + 2 {
		it.write(piece)
	}
	if rest := it.text.String()[maxText:]; rest != "\n[The rest is over the limit of 64 MiB, and is not kept.]" {
		t.Errorf("it ends with %.100q", rest)
	}
}
