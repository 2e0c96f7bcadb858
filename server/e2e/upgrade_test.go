package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	_ "modernc.org/sqlite"
)

const (
	// releasedData has archives of what a released version stored, the script that made them, and a scenario for each.
	releasedData = "testdata-released"
	// releasedWork is the $WORK that the archives were made in.
	releasedWork = "/tmp/lanehand-fixture"
)

// TestWhatAReleaseStoredOpensWhole runs NAME.txtar on the contents of NAME.tar.gz: once where the release left them,
// and once in a repository that was moved before this version first saw it.
func TestWhatAReleaseStoredOpensWhole(t *testing.T) {
	t.Parallel()
	for name, folder := range map[string]string{"in-place": "repo", "moved": "elsewhere"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			params := scriptParams(releasedData)
			setUp := params.Setup
			params.Setup = func(env *testscript.Env) error {
				if err := errors.Join(setUp(env), restoreRelease(env.WorkDir)); err != nil {
					return err
				}
				if folder == "repo" {
					return nil
				}
				left := env.Cd
				env.Cd = filepath.Join(env.WorkDir, folder)
				return os.Rename(left, env.Cd)
			}
			testscript.Run(t, params)
		})
	}
}

// restoreRelease fills a scenario's folder as if the release had worked there.
func restoreRelease(work string) error {
	name := strings.TrimPrefix(filepath.Base(work), "script-")
	archive, err := os.ReadFile(filepath.Join(releasedData, name+".tar.gz"))
	if err != nil {
		return err
	}
	script, err := os.ReadFile(filepath.Join(releasedData, "agent.script"))
	if err != nil {
		return err
	}
	// The release names its folders of worktrees after a hash of the git directory's path.
	was := sha256.Sum256([]byte(releasedWork + "/repo/.git"))
	now := sha256.Sum256([]byte(work + "/repo/.git"))
	pairs := []string{
		releasedWork, work,
		fmt.Sprintf("worktrees/repo-%.4x", was), fmt.Sprintf("worktrees/repo-%.4x", now),
		fmt.Sprintf("hooks/%.6x", was), fmt.Sprintf("hooks/%.6x", now),
	}
	if err := unpack(archive, work, strings.NewReplacer(pairs...)); err != nil {
		return err
	}
	if err := rewriteRecords(filepath.Join(work, "repo/.git/lanehand/state.db"), pairs); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(work, "agent.script"), script, 0o644)
}

// unpack rewrites the paths in file names and in text files.
func unpack(archive []byte, work string, paths *strings.Replacer) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	entries := tar.NewReader(unzipped)
	for {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		content, err := io.ReadAll(entries)
		if err != nil {
			return err
		}
		if !bytes.Contains(content, []byte{0}) {
			content = []byte(paths.Replace(string(content)))
		}
		path := filepath.Join(work, paths.Replace(entry.Name))
		mode := entry.FileInfo().Mode().Perm()
		if entry.Typeflag == tar.TypeDir {
			err = os.MkdirAll(path, mode)
		} else {
			err = os.WriteFile(path, content, mode)
		}
		if err != nil {
			return err
		}
	}
}

// rewriteRecords replaces each old text by its new one. It knows the release's schema, which never changes.
func rewriteRecords(file string, pairs []string) error {
	db, err := sql.Open("sqlite", file)
	if err != nil {
		return err
	}
	defer db.Close()
	replace := func(old, now string) {
		_, failed := db.Exec("UPDATE records SET body = CAST(replace(body, ?, ?) AS BLOB)", old, now)
		err = errors.Join(err, failed)
	}
	for i := 0; i < len(pairs); i += 2 {
		replace(pairs[i], pairs[i+1])
	}
	// The clone's name only looks like a path. The names of its shared plans are made from it, so it has to stay.
	replace(`"clone":"`+pairs[1], `"clone":"`+pairs[0])
	return err
}
