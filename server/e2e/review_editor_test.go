package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// buffer is one open file of an editor.
type buffer struct {
	*harness.Editor
	project *harness.Project
	version int
}

func openBuffer(p *harness.Project) *buffer {
	b := &buffer{Editor: p.Editor(), project: p, version: 1}
	b.Open("a.txt", "plaintext")
	b.settle()
	return b
}

func (b *buffer) document() harness.Object {
	return harness.Object{"uri": b.URI("a.txt"), "version": b.version}
}

func (b *buffer) change(text string) {
	b.version++
	b.Tell("textDocument/didChange", harness.Object{"textDocument": b.document(), "contentChanges": []harness.Object{{"text": text}}})
	b.settle()
}

func (b *buffer) save(text string) {
	b.project.Write("a.txt", text)
	b.Tell("textDocument/didSave", harness.Object{"textDocument": b.document()})
	b.settle()
}

// settle returns when the server and the daemon have dealt with all that was sent.
func (b *buffer) settle() { b.Request(ext.DaemonStatus.Name, harness.Object{}) }

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestSavesDuringATurnAreNotTheAgents(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, `on
		run printf 'A\nb\nc\nd\ne\n' > a.txt
		say Halfway
		wait .git/go-on
		run sed -i.bak s/e/E/ a.txt && rm a.txt.bak`, map[string]string{"a.txt": "a\nb\nc\nd\ne\n"})
	b := openBuffer(p)
	session := harness.Call(t, b, ext.SessionNew, ext.NewSession{}).ID
	turn := harness.Call(t, b, ext.SessionPrompt, ext.Prompt{Session: session, Text: "shout"})
	b.Await(ext.EntriesChanged.Name, `entries.@tostr%"*Halfway*"`)
	b.change("A\nb\nc\nd\ne\n")
	b.change("A\nb\nminx\nd\ne\n")
	b.save("A\nb\nminx\nd\ne\n")
	p.Write(".git/go-on", "")
	harness.Call(t, b, ext.SessionWait, turn)

	if shown := harness.Call(t, b, ext.ReviewShow, ext.ReviewQuery{ID: session}); shown.Pending != 2 {
		t.Fatalf("got %+v, want the agent's two hunks", shown.Files)
	}
	base := harness.Call(t, b, ext.ReviewText, ext.SideRef{ReviewFileRef: ext.ReviewFileRef{ID: session, Path: "a.txt"}, Side: ext.SideBase})
	wantText(t, base.Text, "a\nb\nminx\nd\ne\n")
	harness.Call(t, b, ext.Undo, ext.UndoRef{})
	wantText(t, p.Read("a.txt"), "a\nb\nminx\nd\ne\n")
}

func TestRejectedHunkDoesNotComeBackOnSave(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, `on
		run printf 'A\nb\nc\n' > a.txt`, map[string]string{"a.txt": "a\nb\nc\n"})
	p.Run("lanehand", "run", "shout")
	b := openBuffer(p)
	b.change("A\nb\nc\nunsaved\n")
	p.Run("lanehand", "review", "reject", "S1")
	p.Run("lanehand", "review", "finish", "S1")
	takesItOut := func(edits gjson.Result) {
		t.Helper()
		wantText(t, edits.Get(`[#,0.range.start.line,0.range.end.line,0.newText]`).Raw, `[1,0,1,"a\n"]`)
	}

	// This editor ignores each offer, so that all three defences are seen.
	takesItOut(b.Await("workspace/applyEdit", "").Get("edit.documentChanges.0.edits"))
	takesItOut(b.Request("textDocument/willSaveWaitUntil", harness.Object{"textDocument": b.document(), "reason": 1}))
	b.save("A\nb\nc\nunsaved\n")
	wantText(t, p.Read("a.txt"), "a\nb\nc\nunsaved\n")

	// Once it has caught up, the same line is the user's to write.
	b.Await(ext.DocumentWritten.Name, "")
	b.Await(ext.DocumentWritten.Name, "")
	b.change("a\nb\nc\nunsaved\n")
	b.change("A\nb\nc\nunsaved\n")
	b.save("A\nb\nc\nunsaved\n")
	wantText(t, p.Read("a.txt"), "A\nb\nc\nunsaved\n")
}

func TestEachWorkspaceFolderHasItsOwnReviews(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "on\nrun echo new > new.txt", map[string]string{"sub/a.txt": ""})
	p.Write("../second/b.txt", "")
	p.Run("git", "init", "-q", "../second")
	editor := p.StartEditor("lanehand", "lsp")
	editor.Initialize(harness.Object{"workspaceFolders": []harness.Object{{"uri": editor.URI("sub"), "name": "a"}, {"uri": editor.URI("../second"), "name": "b"}}})
	p.Run("lanehand", "-C", "sub", "run", "write")
	p.Run("lanehand", "-C", "../second", "run", "write")

	first := editor.Request(ext.ReviewShow.Name, harness.Object{"folder": editor.URI("sub"), "id": "S1"})
	wantText(t, filepath.Join(first.Get("root").Str, first.Get("files.0.path").Str), filepath.Join(p.Dir, "sub/new.txt"))
	editor.Request(ext.ReviewFinish.Name, harness.Object{"folder": editor.URI("../second"), "id": "S1", "message": "First"})
	wantText(t, p.Run("git", "-C", "../second", "ls-tree", "--name-only", "HEAD"), "new.txt\n")
	wantText(t, p.Run("git", "status", "--porcelain"), "?? sub/new.txt\n")
}

func TestASaveInTheDiffOfATaskThatIsReworkedIsKept(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, `
on Louder
	say Halfway
	wait "$HOME/go-on"
	run printf 'LOUDER\nb\nc\nd\ne\nf\nG\n' > a.txt
	mcp task_report {"summary": "Louder."}
on
	edit a.txt a A
	mcp task_report {"summary": "Loud."}`, map[string]string{"a.txt": "a\nb\nc\nd\ne\nf\ng\n"})
	p.Write("../agent.script", strings.ReplaceAll(p.Read("../agent.script"), "$HOME", p.Work))
	p.Run("lanehand", "task", "add", "--queue", "q", "Shout")
	p.Run("lanehand", "task", "wait", "T1")
	api := p.Connect(ext.ClientScript)
	desk := filepath.Join(harness.Call(t, api, ext.ReviewShow, ext.ReviewQuery{ID: "T1"}).Root, "a.txt")
	p.Run("lanehand", "review", "comment", "T1", "H1", "-m", "Louder")
	p.Run("lanehand", "review", "finish", "T1")
	harness.Until(t, "the agent to have begun", func() bool { return strings.Contains(p.Run("lanehand", "status"), "Halfway") })

	file := ext.ReviewFileRef{ID: "T1", Path: "a.txt"}
	harness.Call(t, api, ext.ReviewEditBegin, ext.ReviewEdit{ReviewFileRef: file})
	harness.Must(t, os.WriteFile(desk, []byte("A\nb\nc\nmine\ne\nf\nmine too\n"), 0o644))
	harness.Call(t, api, ext.ReviewEditEnd, file)
	p.Write("../go-on", "")
	p.Run("lanehand", "task", "wait", "T1")
	wantIn(t, p.Run("lanehand", "review", "show", "T1"), "your edit", "the same lines of a.txt in this round. Yours were kept.")
	p.Run("lanehand", "review", "finish", "T1", "-m", "Done")
	wantText(t, p.Read("a.txt"), "LOUDER\nb\nc\nmine\ne\nf\nmine too\n")
}
