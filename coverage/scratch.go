package coverage

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

const (
	mirrorFolder = "mirror"
	// ownFolder is the one name in the mirror that stands for no folder outside.
	ownFolder = ".lanehand"
	// leftoverAge is when an older recorder, or what a killed run left, is taken to be unused.
	leftoverAge = 7 * 24 * time.Hour
)

// Mirror is a folder of Scratch laid out like the file system, for what is derived from sources. Each folder in it
// lasts as long as the one that it mirrors.
func (w *Workspace) Mirror() string { return filepath.Join(w.Scratch, mirrorFolder) }

// CacheOf returns a folder in the Mirror, which may not exist yet, for whatever a project's runner keeps.
func (w *Workspace) CacheOf(p Project) string {
	dir := w.Abs(p.Dir)
	return filepath.Join(w.Mirror(), strings.TrimPrefix(dir, filepath.VolumeName(dir)), ownFolder)
}

// tidyScratch removes what no run needs any more. What it cannot remove is tried again after the next run.
func (w *Workspace) tidyScratch() {
	// Tests may write there, so links must not lead us out.
	scratch, err := os.OpenRoot(w.Scratch)
	if err != nil {
		return
	}
	defer scratch.Close()
	_ = fs.WalkDir(scratch.FS(), ".", func(name string, entry fs.DirEntry, _ error) error {
		mirrored, inMirror := strings.CutPrefix(name, mirrorFolder+"/")
		switch {
		case name == ".", name == mirrorFolder, inMirror && !entry.IsDir():
			return nil
		case !inMirror:
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > leftoverAge {
				_ = scratch.RemoveAll(name)
			}
		case path.Base(name) == ownFolder:
		case Exists(filepath.VolumeName(w.Root) + "/" + mirrored):
			return nil
		default:
			_ = scratch.RemoveAll(name)
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}

// Unpack copies embedded files, such as a recorder, into Scratch once, and returns their folder.
func (w *Workspace) Unpack(files fs.FS) (string, error) {
	dir := filepath.Join(w.Scratch, "recorder-"+Digest(files))
	// The new time keeps it from being tidied away.
	if os.Chtimes(dir, time.Time{}, time.Now()) == nil {
		return dir, nil
	}
	draft, err := os.MkdirTemp(w.Scratch, "unpack-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	if err := os.CopyFS(draft, files); err != nil {
		return "", fmt.Errorf("unpack the test recorder: %w", err)
	}
	if err := os.Rename(draft, dir); err != nil {
		// Another run may have been quicker.
		if !Exists(dir) {
			return "", err
		}
	}
	return dir, nil
}

// Digest identifies a set of embedded files by content. It suits Language.Revision.
func Digest(files fs.FS) string {
	sum := sha256.New()
	// Embedded files cannot fail to be read.
	_ = fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, _ error) error {
		content, _ := fs.ReadFile(files, path)
		fmt.Fprintf(sum, "%s %d %s", path, len(content), content)
		return nil
	})
	return hex.EncodeToString(sum.Sum(nil)[:8])
}
