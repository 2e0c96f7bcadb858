package git

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"lanehand/server/internal/storage/userdir"
	"lanehand/server/proc"
)

// start runs a hook's command to its end, on a copy of the room's git directory. That copy is on the branch, whose name
// some hooks check, and yet git does not take the branch for checked out. Only its index and message are taken back.
// A sandboxed hook cannot write to the repository, so its new objects go there too.
func (h Hooks) start(ctx context.Context, cmd proc.Cmd) error {
	if err := os.MkdirAll(h.room.hookRoom(), 0o700); err != nil {
		return err
	}
	stand, err := os.MkdirTemp(h.room.hookRoom(), "git")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stand)
	objects := filepath.Join(stand, "objects")
	if err := errors.Join(h.copyGitDir(stand), os.Mkdir(objects, 0o700)); err != nil {
		return err
	}
	if at := slices.Index(cmd.Argv, filepath.Join(h.room.GitDir, messageFile)); at >= 0 {
		cmd.Argv[at] = filepath.Join(stand, messageFile)
	}
	standing := h.room.with("GIT_DIR="+stand, "GIT_WORK_TREE="+h.room.Root, "GIT_INDEX_FILE="+filepath.Join(stand, "index"))
	if h.tip.Branch() != "" {
		if _, err := standing.run(ctx, "", "symbolic-ref", "HEAD", h.tip.Ref); err != nil {
			return err
		}
	}
	cmd.Env = standing.shared().env.Without("GIT_OPTIONAL_LOCKS", "GIT_TERMINAL_PROMPT").
		With("GIT_EDITOR=:", "GIT_ALTERNATE_OBJECT_DIRECTORIES="+strconv.Quote(h.room.OwnObjects()))
	if h.sandbox.Sandboxed() {
		cmd.Env = cmd.Env.With("GIT_OBJECT_DIRECTORY=" + objects)
	}
	err = h.wait(ctx, cmd, stand)
	return cmp.Or(h.takeBack(stand), err)
}

// copyGitDir links the index, which is large, and which git never writes into.
func (h Hooks) copyGitDir(stand string) error {
	entries, err := os.ReadDir(h.room.GitDir)
	for _, entry := range entries {
		from, to := filepath.Join(h.room.GitDir, entry.Name()), filepath.Join(stand, entry.Name())
		switch {
		case entry.Name() == "lanehand-modules", entry.Name() == "logs", entry.Type() == fs.ModeSymlink:
		case entry.IsDir():
			err = errors.Join(err, os.CopyFS(to, os.DirFS(from)))
		case entry.Name() != "index" || os.Link(from, to) != nil:
			err = errors.Join(err, copyIndex(from, to))
		}
	}
	Place{GitDir: stand, CommonDir: h.room.CommonDir}.ShareKeys()
	return errors.Join(err, os.WriteFile(filepath.Join(stand, "commondir"), []byte(h.room.CommonDir+"\n"), 0o600))
}

func (h Hooks) wait(ctx context.Context, cmd proc.Cmd, writable ...string) error {
	cmd, err := h.sandbox.Wrap(cmd, writable...)
	if err != nil {
		return err
	}
	process, err := proc.Start(cmd)
	if err != nil {
		return err
	}
	return process.Wait(ctx)
}

// hookRoom is outside the git directory, which a sandbox protects.
func (r Repo) hookRoom() string {
	return filepath.Join(userdir.Data(r.env), "hooks", shortHash(r.CommonDir))
}

const messageFile = "COMMIT_EDITMSG"

func (h Hooks) takeBack(stand string) error {
	// The hook could have pointed the room at a git directory of its own, whose settings our calls would then obey.
	if err := Link(h.room.Root, h.room.GitDir); err != nil {
		return err
	}
	root, err := os.OpenRoot(stand)
	if err != nil {
		return err
	}
	defer root.Close()
	objects, _ := fs.Glob(root.FS(), "objects/[0-9a-f][0-9a-f]/*")
	for _, name := range append(objects, "index", messageFile) {
		to := filepath.Join(h.room.GitDir, name)
		if filepath.Base(name) != name {
			to = filepath.Join(h.room.StateDir(), name)
			if _, err := os.Stat(to); err == nil {
				continue
			}
		}
		info, err := root.Lstat(name)
		if old, _ := os.Stat(to); err != nil || !info.Mode().IsRegular() || old != nil && stamp(old) == stamp(info) {
			continue
		}
		content, err := root.ReadFile(name)
		if err == nil {
			err = errors.Join(os.MkdirAll(filepath.Dir(to), 0o777), os.WriteFile(to+".new", content, 0o666), os.Rename(to+".new", to))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
