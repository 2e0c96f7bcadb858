package share

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
)

func FuzzOthersReadWhatWasShared(f *testing.F) {
	f.Add("Zoë/..", "Title\n+++\nstate = 'done'", "A \"goal\"", "Done.\n+++\n")
	f.Fuzz(func(t *testing.T, name, prompt, goal, summary string) {
		if !utf8.ValidString(prompt + " " + goal + " " + summary) {
			return
		}
		shared := &task.Task{ID: "T1", Number: 1, Prompt: strings.TrimSpace(prompt), Goal: "G1", State: ext.TaskReview, Result: ext.TaskResult{Summary: summary}}
		w := Writer{Author: NewAuthor(name, "", ""), Project: t.TempDir(), Redact: strings.Clone, Wrote: func(string, []byte, []byte) {}}
		if err := w.Write(&task.Board{Tasks: []*task.Task{shared}, Goals: []*task.Goal{{ID: "G1", Title: goal}}}); err != nil {
			t.Fatal(err)
		}
		plans, err := Read(w.Project, Author{})
		if err != nil || len(plans) != 1 {
			t.Fatalf("got %+v, %v", plans, err)
		}
		if got := plans[0].Tasks[0]; got.Title != shared.Title() || got.State != ext.TaskReview || got.Goal != goal || got.Summary != summary {
			t.Fatalf("got %+v", got)
		}
		if own, _ := Read(w.Project, w.Author); len(own) > 0 {
			t.Fatalf("the author is shown their own plan: %+v", own)
		}
	})
}

func TestAnOversizedPlanIsNotRead(t *testing.T) {
	project := t.TempDir()
	file := filepath.Join(project, plansFolder, "other", "T1.md")
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(strings.Repeat("x", maxFile+1)), 0o644)); err != nil {
		t.Fatal(err)
	}
	if plans, err := Read(project, Author{}); err != nil || !strings.Contains(plans[0].Tasks[0].Title, "limit of 3 MiB") {
		t.Errorf("got %.200v, %v", plans, err)
	}
}
