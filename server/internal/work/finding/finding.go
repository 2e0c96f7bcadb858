// Package finding keeps the problems that agents have found on lines of code, until each is fixed, filed or dismissed.
package finding

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/anchor"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/storage/store"
	"lanehand/server/internal/work/action"
)

// Keeper holds the findings of one repository. All its state is in the store.
type Keeper struct {
	Store   *store.Store
	Journal *journal.Journal
	Events  ext.Publisher
	Spaces  *workspace.Host
}

// record is a stored finding. One that is fixed stays stored, since an undo may bring it back.
type record struct {
	ext.Finding
	// Root is its checkout, and Head the commit that was at. Git can tell from those where its file has been moved.
	Root string `json:"root,omitzero"`
	Head string `json:"head,omitzero"`
	// Fixes are the sessions that were asked to fix it.
	Fixes []string `json:"fixes,omitzero"`
	// KeptBy is the step that was last seen to keep a fix. It stands in for that step once the journal has pruned it.
	KeptBy string `json:"keptBy,omitzero"`
}

var records = store.Table[record]("finding")

const (
	maxOpen         = 1000
	maxMessageBytes = 4 << 10
)

var severities = []string{"error", "warning", "information"}

// Add stores a finding in the checkout at root. One that is open already keeps its id. A relative path is from dir.
func (k Keeper) Add(ctx context.Context, root, dir string, found ext.Finding) (ext.Finding, error) {
	found, err := tie(root, dir, found)
	if err != nil {
		return found, err
	}
	added := record{Root: root}
	if repo, err := k.checkout(ctx, root); err == nil {
		added.Head, _ = repo.Resolve(ctx, "HEAD")
	}
	err = k.update(ctx, "finding/add", func(tx *store.Tx) error {
		open, err := k.open(tx)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(open, func(r record) bool {
			return r.Path == found.Path && r.Anchor == found.Anchor && r.Message == found.Message
		})
		if at >= 0 {
			found.ID = open[at].ID
			added.Finding, added.Fixes = found, open[at].Fixes
			return records.Put(tx, found.ID, added)
		}
		if len(open) >= maxOpen {
			return ext.Errorf(ext.Conflict, "%d findings are open already; put the rest in your answer", maxOpen)
		}
		found.ID, err = tx.NextID("F")
		added.Finding = found
		return errors.Join(err, records.Put(tx, found.ID, added))
	})
	return found, err
}

// tie checks what an agent has reported, and ties it to the text of its line.
func tie(root, dir string, found ext.Finding) (ext.Finding, error) {
	if !filepath.IsAbs(found.Path) {
		found.Path = filepath.Join(dir, found.Path)
	}
	found.Severity = cmp.Or(found.Severity, "warning")
	found.Message = prompt.Clip(strings.TrimSpace(found.Message), maxMessageBytes)
	below, _ := filepath.Rel(root, found.Path)
	text, err := action.ReadText(found.Path)
	lines := strings.Split(text, "\n")
	switch {
	case err != nil || !filepath.IsLocal(below):
		return found, ext.Errorf(ext.NotFound, "%s is no text file of this checkout", found.Path)
	case found.Line < 1 || found.Line > len(lines):
		return found, ext.Errorf(ext.Invalid, "%s has no line %d", below, found.Line)
	case found.Message == "" || !slices.Contains(severities, found.Severity):
		return found, ext.Errorf(ext.Invalid,
			"a finding needs a message, and the severity error, warning or information")
	}
	found.Anchor = strings.TrimSpace(lines[found.Line-1])
	found.Around = anchor.Around(text, found.Line)
	return found, nil
}

// update tells clients of a change once it is stored.
func (k Keeper) update(ctx context.Context, operation string, change func(*store.Tx) error) error {
	err := k.Store.Update(ctx, operation, change)
	if err == nil {
		ext.FindingsChanged.Publish(k.Events, ext.None{})
	}
	return err
}
