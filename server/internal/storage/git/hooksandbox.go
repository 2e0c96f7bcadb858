package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"lanehand/server/proc"
)

// Confiner puts a command in a sandbox, where it may also write to some folders.
type Confiner = func(cmd proc.Cmd, writable ...string) (proc.Cmd, error)

type confinerKey struct{}

// WithConfiner has the commit hooks of ctx's work confined. They run a project's code, which an agent may have changed.
func WithConfiner(ctx context.Context, confine Confiner) context.Context {
	return context.WithValue(ctx, confinerKey{}, confine)
}

// confine returns the command for a hook, and what to do after it. A confined hook cannot write to the repository, so it
// gets a copy of the room's git directory with a store for new objects; only its index, message and objects are taken back.
func (h *Hooks) confine(ctx context.Context, cmd proc.Cmd) (proc.Cmd, func() error, error) {
	confine, _ := ctx.Value(confinerKey{}).(Confiner)
	if confine == nil {
		return cmd, func() error { return nil }, nil
	}
	stand, err := os.MkdirTemp(filepath.Dir(h.room.Root), "git")
	if err != nil {
		return cmd, nil, err
	}
	objects := filepath.Join(stand, "objects")
	err = errors.Join(os.CopyFS(stand, os.DirFS(h.room.GitDir)), os.Mkdir(objects, 0o700),
		os.WriteFile(filepath.Join(stand, "commondir"), []byte(h.room.CommonDir+"\n"), 0o600))
	for i, word := range cmd.Argv {
		if word == filepath.Join(h.room.GitDir, messageFile) {
			cmd.Argv[i] = filepath.Join(stand, messageFile)
		}
	}
	cmd.Env = cmd.Env.With("GIT_DIR="+stand, "GIT_WORK_TREE="+h.room.Root, "GIT_INDEX_FILE="+filepath.Join(stand, "index"),
		"GIT_OBJECT_DIRECTORY="+objects, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+strconv.Quote(filepath.Join(h.room.CommonDir, "objects")))
	if err == nil {
		cmd, err = confine(cmd, h.room.Root, stand)
	}
	if err != nil {
		return cmd, nil, errors.Join(err, os.RemoveAll(stand))
	}
	return cmd, func() error { return errors.Join(h.takeBack(stand), os.RemoveAll(stand)) }, nil
}

const messageFile = "COMMIT_EDITMSG"

func (h *Hooks) takeBack(stand string) error {
	// The hook could have pointed the room at a git directory of its own, whose settings our own calls would then obey.
	link := filepath.Join(h.room.Root, ".git")
	if err := errors.Join(os.RemoveAll(link), os.WriteFile(link, []byte("gitdir: "+h.room.GitDir+"\n"), 0o600)); err != nil {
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
			to = filepath.Join(h.room.CommonDir, name)
			if _, err := os.Stat(to); err == nil {
				continue
			}
		}
		if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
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
