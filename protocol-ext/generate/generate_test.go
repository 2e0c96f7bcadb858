package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	ext "lanehand/protocol-ext"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files, err := generate("..")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join("..", name)); err != nil || string(got) != want {
			t.Errorf("%s is stale (%v): run go generate ./protocol-ext", name, err)
		}
	}
}

func TestEveryMessageIsDocumented(t *testing.T) {
	api, err := load("..")
	if err != nil {
		t.Fatal(err)
	}
	for name := range ext.Specs {
		if api.docs[name] == "" {
			t.Errorf("%s has no comment", name)
		}
	}
}

func TestSchemaJudgesMessages(t *testing.T) {
	text, err := os.ReadFile("../schema.json")
	if err != nil {
		t.Fatal(err)
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(text, &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for reply, valid := range map[ext.Reply]bool{ext.ReplyAllow: true, "perhaps": false} {
		raw, _ := ext.Marshal(map[string]any{"method": ext.QuestionAnswer.Name, "params": ext.Answer{ID: "Q1", Reply: reply}})
		var message any
		if err := json.Unmarshal(raw, &message); err != nil {
			t.Fatal(err)
		}
		if err := resolved.Validate(message); (err == nil) != valid {
			t.Errorf("reply %q: valid should be %v, got %v", reply, valid, err)
		}
	}
}
