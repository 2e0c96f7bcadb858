package lsp

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	ext "lanehand/protocol-ext"
	"lanehand/server/wire"
)

const (
	// briefRunes keeps a message on the one line that a terminal editor has for it.
	briefRunes = 70
	// keepDocuments is how long the files of answers stay in the cache.
	keepDocuments = 7 * 24 * time.Hour
)

// report tells how a turn that this editor started has ended. It runs on a goroutine of its own.
func (v *standard) report(turn ext.Accepted) {
	switch result, err := ext.SessionWait.Call(v.ctx, v.folder, turn); {
	case err != nil || result.Outcome == ext.TurnCancelled:
	case result.Error != "":
		v.tell(ext.LevelError, result.Error)
	case result.Changes > 0:
		review, _ := ext.ReviewShow.Call(v.ctx, v.folder, ext.ReviewQuery{ID: result.Session})
		v.tell(ext.LevelInfo, strings.Join(slices.Concat([]string{brief(result.Reply), "Review the marked lines."}, review.Checks), " "))
	case brief(result.Reply) == strings.TrimSpace(result.Reply):
		v.tell(ext.LevelInfo, brief(result.Reply))
	default:
		v.open(fmt.Sprintf("%s-%d.md", turn.Session, turn.Turn), result.Reply)
	}
}

// tell queues a message behind the events so far, since Helix wipes its message when progress ends.
func (v *standard) tell(level ext.Level, text string) {
	notice, _ := ext.Marshal(ext.Notice{Level: level, Text: text})
	v.events.Add(wire.Event{Name: ext.Notified.Name, Payload: notice})
}

// showReview has all that no line can be marked for: the answer, the checks, and deleted and binary files.
func (v *standard) showReview(id string) error {
	review, err := ext.ReviewShow.Call(v.ctx, v.folder, ext.ReviewQuery{ID: id})
	if err != nil {
		return err
	}
	parts := slices.Concat([]string{"# " + review.Title, review.Summary}, review.Checks)
	for _, file := range review.Files {
		parts = append(append(parts, fmt.Sprintf("## %s (%s)", file.Path, file.Status)), file.Notes...)
		for _, hunk := range file.Hunks {
			parts = append(parts, fmt.Sprintf("%s, %s:", hunk.ID, hunk.Verdict), indented(hunk.Patch))
			parts = append(parts, notesOn(&review, hunk)...)
		}
	}
	for _, comment := range review.Comments {
		if comment.By != "" && comment.Hunk == "" {
			parts = append(parts, "## "+strings.TrimSuffix(comment.By+" on "+comment.Path, " on "), comment.Text)
		}
	}
	v.open(id+"-review.md", paragraphs(parts...))
	return nil
}

// open shows text as a file beside the user's work.
func (v *standard) open(name, text string) {
	path, err := v.store(name, text)
	if err != nil {
		v.tell(ext.LevelInfo, text)
		return
	}
	if !v.showDocument(protocol.ShowDocumentParams{URI: uri.File(path), TakeFocus: new(false)}) {
		v.tell(ext.LevelInfo, brief(text)+" The rest is in "+path)
	}
}

// showDocument asks whatever the editor's capabilities say: Helix can, and does not say so.
func (v *standard) showDocument(params protocol.ShowDocumentParams) bool {
	var shown struct {
		Success bool `json:"success"`
	}
	_ = v.server.editor.Call(v.ctx, protocol.MethodWindowShowDocument, encode(params), &shown)
	return shown.Success
}

// store puts each text in a folder of its own, so that an editor never shows an older one that it holds under the name.
func (v *standard) store(name, text string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	all := filepath.Join(cache, "lanehand", "documents")
	entries, _ := os.ReadDir(all)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepDocuments {
			_ = os.RemoveAll(filepath.Join(all, entry.Name()))
		}
	}
	path := filepath.Join(all, fmt.Sprintf("%.4x", sha256.Sum256([]byte(text))), filepath.Base(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, []byte(strings.TrimRight(text, "\n")+"\n"), 0o600)
}

// brief is the start of a text, and ends in an ellipsis if there is more.
func brief(text string) string {
	text = strings.TrimSpace(text)
	if start := fmt.Sprintf("%.*s", briefRunes, text[:lineLength(text)]); start != text {
		return start + "…"
	}
	return text
}

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), "\n\n")
}

// indented makes a Markdown code block.
func indented(text string) string {
	if text == "" {
		return ""
	}
	return "    " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n    ")
}
