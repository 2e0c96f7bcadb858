package git

import (
	"bufio"
	"cmp"
	"compress/zlib"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lanehand/server/atomicfile"
)

// publishing runs an update by which one of the repository's refs or indexes comes to name objects of ours.
//
// It first links those, and all of ours that they lead to, into the repository. A `git gc` that is under way may have
// listed what is reachable already, and would then remove them, so beside one they also go into a pack that it must keep.
func (r Repo) publishing(ctx context.Context, ids []string, update func() error) error {
	linked, err := r.link(ids)
	swept := errors.Is(err, fs.ErrNotExist) // gc removes the empty folder that an object was about to go into
	switch {
	case swept, len(linked) > 0 && r.collecting():
		return r.keeping(ctx, ids, update)
	case err != nil:
		return fmt.Errorf("cannot write to the repository: %w", err)
	case len(linked) == 0:
		return update()
	}
	if err := update(); err != nil {
		return err
	}
	if r.collecting() || slices.ContainsFunc(linked, func(id string) bool { return !exists(loosePath(r.objects(), id)) }) {
		return r.keeping(ctx, ids, func() error { return nil })
	}
	return nil
}

// Publish is for objects that someone else's git is to read, as a hook's does.
func (r Repo) Publish(ctx context.Context, ids ...string) error {
	return r.publishing(ctx, ids, func() error { return nil })
}

// collecting goes by gc's own lock, which git too takes for abandoned after twelve hours.
func (r Repo) collecting() bool {
	lock, err := os.Stat(filepath.Join(r.CommonDir, "gc.pid"))
	return err == nil && time.Since(lock.ModTime()) < 12*time.Hour
}

// link goes no further than objects that are in the repository already. It returns those too.
func (r Repo) link(ids []string) (linked []string, err error) {
	linked, err = r.ownClosure(ids, func(id string) bool { return !exists(loosePath(r.objects(), id)) })
	for _, id := range linked {
		if err == nil {
			err = linkOrCopy(loosePath(r.OwnObjects(), id), loosePath(r.objects(), id))
		}
	}
	return linked, err
}

// keepMark is in the .keep file of a pack of ours, so that one left by a crash can be told from git's own.
const keepMark = "lanehand"

// keeping runs work while a pack that no gc removes holds all of our objects that some lead to.
// The pack is made in a folder of ours, since gc also removes temporary files.
func (r Repo) keeping(ctx context.Context, ids []string, work func() error) error {
	all, err := r.ownClosure(ids, func(string) bool { return true })
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp(r.OwnObjects(), "tmp_packing")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	hash, err := r.line(ctx, strings.Join(all, "\n")+"\n", "pack-objects", "--quiet", "--window=0", filepath.Join(folder, "pack"))
	if err != nil {
		return err
	}
	made, kept := filepath.Join(folder, "pack-"+hash), filepath.Join(r.objects(), "pack", "pack-"+hash)
	if err := os.WriteFile(made+".keep", []byte(keepMark+"\n"), 0o644); err != nil {
		return err
	}
	defer os.Remove(kept + ".keep")
	for _, ending := range []string{".keep", ".pack", ".idx"} {
		if err := linkOrCopy(made+ending, kept+ending); err != nil {
			return fmt.Errorf("cannot write to the repository: %w", err)
		}
	}
	return work()
}

func (p Place) sweepKeeps() {
	keeps, _ := fs.Glob(os.DirFS(p.objects()), "pack/*.keep")
	for _, keep := range keeps {
		if text, _ := os.ReadFile(filepath.Join(p.objects(), keep)); string(text) == keepMark+"\n" {
			_ = os.Remove(filepath.Join(p.objects(), keep))
		}
	}
}

// ownClosure lists our own objects that some lead to, each after those that it names.
func (p Place) ownClosure(ids []string, descend func(id string) bool) (closure []string, err error) {
	seen := map[string]bool{"": true}
	var visit func(ids []string, leaves bool) error
	visit = func(ids []string, leaves bool) error {
		for _, id := range ids {
			if seen[id] || !exists(loosePath(p.OwnObjects(), id)) {
				continue
			}
			seen[id] = true
			if !leaves && descend(id) {
				named, blobs, err := namedBy(loosePath(p.OwnObjects(), id), len(id)/2)
				if err = cmp.Or(err, visit(blobs, true), visit(named, false)); err != nil {
					return err
				}
			}
			closure = append(closure, id)
		}
		return nil
	}
	err = visit(ids, false)
	return closure, err
}

// namedBy lists the objects that a loose commit or tree names, with blobs apart. Asking git would cost a process for each level.
func namedBy(file string, idBytes int) (ids, blobs []string, err error) {
	packed, err := os.Open(file)
	if err != nil {
		return nil, nil, err
	}
	defer packed.Close()
	unpacked, err := zlib.NewReader(packed)
	if err != nil {
		return nil, nil, err
	}
	object := bufio.NewReaderSize(unpacked, 64)
	header, err := object.ReadString(0)
	if err != nil || strings.HasPrefix(header, "blob") {
		return nil, nil, err
	}
	data, err := io.ReadAll(object)
	body := string(data)
	if strings.HasPrefix(header, "commit") {
		headers, _, _ := strings.Cut(body, "\n\n")
		for line := range strings.SplitSeq(headers, "\n") {
			if name, id, _ := strings.Cut(line, " "); name == "tree" || name == "parent" {
				ids = append(ids, id)
			}
		}
		return ids, nil, err
	}
	for head, rest, more := strings.Cut(body, "\x00"); more && len(rest) >= idBytes; head, rest, more = strings.Cut(rest[idBytes:], "\x00") {
		if id := hex.EncodeToString([]byte(rest[:idBytes])); strings.HasPrefix(head, "40000 ") {
			ids = append(ids, id)
		} else {
			blobs = append(blobs, id)
		}
	}
	return ids, blobs, err
}

func loosePath(objects, id string) string { return filepath.Join(objects, id[:2], id[2:]) }

func linkOrCopy(from, to string) error {
	if exists(to) {
		return nil
	}
	// The folder is as open as the others, which core.sharedRepository may have widened.
	if parent, err := os.Stat(filepath.Dir(filepath.Dir(to))); err == nil && os.Mkdir(filepath.Dir(to), 0o777) == nil {
		_ = os.Chmod(filepath.Dir(to), parent.Mode())
	}
	if err := os.Link(from, to); err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return atomicfile.Write(to, data, 0o444)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
