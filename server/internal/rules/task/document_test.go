package task

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	ext "lanehand/protocol-ext"
)

func FuzzADocumentKeepsItsTask(f *testing.F) {
	f.Add("Title\n+++\nmore", "A 'goal'", "src/**", 3)
	f.Add("+++\ngoal = 1\n+++", "\n+++\n", "\"", -1)
	f.Fuzz(func(t *testing.T, prompt, goal, glob string, priority int) {
		if !utf8.ValidString(prompt + " " + goal + " " + glob) {
			return // the API carries only UTF-8
		}
		want := ext.NewTask{Prompt: prompt, Goal: goal, TaskOptions: ext.TaskOptions{Files: []string{glob}, Mode: ext.ModeAsk, Context: ext.ContextNew, Priority: priority}}
		got, err := ParseDocument(Document(want))
		want.Prompt = strings.TrimSpace(strings.ReplaceAll(prompt, "\r\n", "\n"))
		if err != nil || fmt.Sprintf("%+v", got) != fmt.Sprintf("%+v", want) {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}

func FuzzAnyDocumentIsReadOrRefusedByLine(f *testing.F) {
	f.Add("\ufeff+++\r\nafter = ['T1']\r\n+++\r\nTitle")
	f.Add("+++\npriority = 'high'\n[x]\n+++")
	f.Fuzz(func(t *testing.T, text string) {
		read, err := ParseDocument(text)
		if err != nil {
			if ext.CodeOf(err) != ext.Invalid || !strings.Contains(err.Error(), "line ") {
				t.Fatalf("refused with %v", err)
			}
			return
		}
		if again, err := ParseDocument(Document(read)); err != nil || again.Goal != read.Goal || fmt.Sprint(again.After, again.Files) != fmt.Sprint(read.After, read.Files) {
			t.Fatalf("%+v became %+v, %v", read, again, err)
		}
	})
}
