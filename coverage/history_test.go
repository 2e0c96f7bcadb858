package coverage

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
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

func TestRenamedTestsDoNotHoldEveryRun(t *testing.T) {
	h := &history{blobs: newBlobs(t.TempDir())}
	bulk := strings.Repeat("x", projectBytes/projectRuns)
	for i := range projectRuns + 3 {
		if err := h.add(&batch{Content: bulk, Records: []record{{Result: Result{Test: Test{File: "f", Name: fmt.Sprint(i)}}}}}); err != nil {
			t.Fatal(err)
		}
	}
	names := h.current().files[fileKey{file: "f"}]
	if got := len(h.blobs.keys(runsFolder)); got != projectRuns || names["2"] != nil || names["3"] == nil {
		t.Errorf("%d runs are on disk, want the newest %d", got, projectRuns)
	}
}

func TestEditsWithoutRunsAreSwept(t *testing.T) {
	h := &history{blobs: newBlobs(t.TempDir())}
	needed := outlineKey("", "", "a.go", "1")
	if err := h.add(&batch{Facts: []fact{{sourceFact, "a.go", "1"}}, Records: []record{{}}}); err != nil {
		t.Fatal(err)
	}
	save := func(folder, key string, age time.Duration) {
		if err := h.blobs.write(folder, key, key); err != nil {
			t.Fatal(err)
		}
		backdate(t, filepath.Join(h.blobs.dir, folder, key), age)
	}
	save(outlinesFolder, needed, 2*sweepGrace)
	save(outlinesFolder, "under way", 0)
	for i := range sweepEvery {
		save(outlinesFolder, fmt.Sprint(i), 2*sweepGrace)
	}
	for i := range 4 {
		save(listingsFolder, fmt.Sprint(i), time.Duration(2+i)*sweepGrace)
	}
	if h.current(); !slices.Equal(h.blobs.keys(outlinesFolder), []string{needed, "under way"}) {
		t.Errorf("the outlines are %q", h.blobs.keys(outlinesFolder))
	}
	if h.blobs.sweep(nil, 2); !slices.Equal(h.blobs.keys(listingsFolder), []string{"0", "1"}) {
		t.Errorf("the listings are %q", h.blobs.keys(listingsFolder))
	}
}

func backdate(t *testing.T, path string, age time.Duration) {
	t.Helper()
	if err := os.Chtimes(path, time.Time{}, time.Now().Add(-age)); err != nil {
		t.Fatal(err)
	}
}
