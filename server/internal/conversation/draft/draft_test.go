package draft

import (
	"testing"

	ext "lanehand/protocol-ext"
)

type unheard struct{}

func (unheard) Publish(string, any) {}

func TestNoWordIsLost(t *testing.T) {
	open := []ext.Question{{ID: "Q1"}}
	k := &Keeper{Dir: t.TempDir(), Events: unheard{}, Questions: func() []ext.Question { return open }}
	expect := func(want string) func(ext.Draft, error) ext.Draft {
		return func(got ext.Draft, err error) ext.Draft {
			t.Helper()
			if err != nil || got.Text != want {
				t.Fatalf("want %q, got %+v and %v", want, got, err)
			}
			return got
		}
	}
	expect("first")(k.Set(ext.Draft{Text: "first"}))
	if err := k.Adopt("S1"); err != nil {
		t.Fatal(err)
	}
	expect("")(k.Get(""))
	typed := expect("first")(k.Get("S1"))

	// A prompt comes back while a client's change is on its way.
	if err := k.Return("S1", ext.Draft{Text: "back", Attachments: []ext.Attachment{{Path: "a"}}}); err != nil {
		t.Fatal(err)
	}
	typed.Text = "first words"
	typed = expect("first words\n\nback")(k.Set(typed))
	if len(typed.Attachments) != 1 {
		t.Errorf("the attachments are %v", typed.Attachments)
	}

	typed.Text, typed.Answers = "", []ext.DraftAnswer{{Question: "Q1", Text: "why", Arguments: map[string]string{"command": "ls"}}}
	expect("")(k.Set(typed))
	open = nil
	expect("why\n\ncommand: ls")(k.Get("S1"))
}
