package finding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/store"
)

// Fix starts a session on the finding that a request names. The finding stays open until that session's work is kept.
func (k Keeper) Fix(
	ctx context.Context, request ext.Action, run func(context.Context, ext.Action) (ext.Accepted, error),
) (turn ext.Accepted, err error) {
	found, err := k.named(ctx, request)
	if err != nil {
		return turn, err
	}
	request.Name = ext.ActionFix
	request.Path = found.Path
	request.StartLine, request.EndLine = found.Line, found.Line
	request.Diagnostics = []ext.Diagnostic{
		{Line: found.Line, Severity: found.Severity, Source: "a review", Message: found.Message},
	}
	turn, err = run(ctx, request)
	if err != nil {
		return turn, err
	}
	err = k.Store.Update(ctx, "finding/fix", func(tx *store.Tx) error {
		r, err := records.Get(tx, found.ID)
		if errors.Is(err, store.ErrMissing) {
			return nil // it was dismissed meanwhile
		}
		if err != nil {
			return err
		}
		r.Fixes = append(r.Fixes, turn.Session)
		return records.Put(tx, r.ID, r)
	})
	if err != nil {
		return turn, err
	}
	// A quick agent may have committed its fix by now.
	return turn, k.follow(ctx, turn.Session)
}

// File closes a finding, once a draft task has taken it over.
func (k Keeper) File(
	ctx context.Context, request ext.Action, add func(context.Context, ext.NewTask) (ext.Task, error),
) error {
	found, err := k.named(ctx, request)
	if err != nil {
		return err
	}
	file, _ := filepath.Rel(ext.CallerOf(ctx).Dir, found.Path)
	text := fmt.Sprintf("%s\n\n%s:%d: %s", found.Message, filepath.ToSlash(file), found.Line, found.Anchor)
	filed, err := add(ctx, ext.NewTask{Prompt: text})
	if err != nil {
		return err
	}
	ext.Notified.Publish(k.Events, ext.Notice{Level: ext.LevelInfo, Text: "Filed as the draft " + filed.ID + "."})
	return k.update(ctx, "finding/file", func(tx *store.Tx) error { return records.Delete(tx, found.ID) })
}

// Dismiss closes a finding for good.
func (k Keeper) Dismiss(ctx context.Context, request ext.Action) error {
	found, err := k.named(ctx, request)
	if err != nil {
		return err
	}
	return k.update(ctx, "finding/dismiss", func(tx *store.Tx) error { return records.Delete(tx, found.ID) })
}

// named returns the open finding that a request is about. An editor knows its line better than the disk does.
func (k Keeper) named(ctx context.Context, request ext.Action) (ext.Finding, error) {
	open, err := k.open(k.Store)
	if err != nil {
		return ext.Finding{}, err
	}
	at := slices.IndexFunc(open, func(r record) bool { return strings.EqualFold(r.ID, request.ID) })
	if at < 0 {
		return ext.Finding{}, ext.Errorf(ext.NotFound,
			"there is no finding %q; `lanehand findings` lists them", request.ID)
	}
	found, _ := k.finder().place(ctx, open[at])
	found.Line = cmp.Or(request.StartLine, found.Line)
	return found, nil
}
