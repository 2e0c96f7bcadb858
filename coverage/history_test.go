package coverage

import (
	"fmt"
	"testing"
)

func TestHistoryIsBoundedAndKeepsOtherContent(t *testing.T) {
	blobs := newBlobs(t.TempDir())
	h := &history{blobs: blobs}
	add := func(content string) {
		t.Helper()
		if err := h.add(&batch{Content: content, Records: []record{{Result: Result{Test: Test{File: "f", Name: "t"}}}}}); err != nil {
			t.Fatal(err)
		}
	}
	records := func() []recordRef { return (&history{blobs: blobs}).current().files[fileKey{file: "f"}]["t"] }
	add("other branch")
	for range 2 * recordsPerTest {
		add("this branch")
	}
	if got := records(); len(got) != 2 || got[1].batch.Content != "other branch" {
		t.Errorf("repeated runs left %d records", len(got))
	}
	for i := range 2 * recordsPerTest {
		add(fmt.Sprint("edit ", i))
	}
	if got := len(blobs.keys(runsFolder)); got != recordsPerTest || len(records()) != recordsPerTest {
		t.Errorf("%d runs are on disk, want %d", got, recordsPerTest)
	}
}
