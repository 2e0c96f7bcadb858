//go:build e2e && linux

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/hanwen/go-fuse/v2/fuse/nodefs" //nolint:staticcheck // only this interface goes by paths, which is what folding needs
	"github.com/hanwen/go-fuse/v2/fuse/pathfs" //nolint:staticcheck // likewise
	"github.com/rogpeppe/go-internal/testscript"

	"lanehand/server/e2e/harness"
	"lanehand/server/proc"
)

const caseRole = "LANEHAND_TEST_CASE_ROLE"

// TestE2EDiskThatIgnoresCase runs itself twice more: in a mount namespace of its own, to serve such a disk, and on that.
func TestE2EDiskThatIgnoresCase(t *testing.T) {
	again := proc.Cmd{Argv: []string{os.Args[0], "-test.v", "-test.run=^TestE2EDiskThatIgnoresCase$"}}
	again.Env = again.Env.With(harness.BuiltVariable + "=" + harness.Bin)
	switch os.Getenv(caseRole) {
	case "":
		t.Parallel()
		again.Argv = append([]string{"unshare", "--user", "--map-root-user", "--mount"}, again.Argv...)
		again.Env = again.Env.With(caseRole + "=serve")
	case "serve":
		again.Env = again.Env.With(caseRole+"=use", "TMPDIR="+mountFolding(t))
	default:
		testscript.Run(t, scriptParams("testdata/e2e-case"))
		return
	}
	out, err := proc.Output(t.Context(), again)
	t.Logf("%s", out)
	harness.Must(t, err)
}

func mountFolding(t *testing.T) string {
	disk, mount := t.TempDir(), t.TempDir()
	files := pathfs.NewPathNodeFs(folding{pathfs.NewLoopbackFileSystem(disk), disk}, nil)
	options := &fuse.MountOptions{DirectMountStrict: true}
	server, _, err := nodefs.Mount(mount, files.Root(), options, &nodefs.Options{})
	harness.Must(t, err)
	go server.Serve()
	harness.Must(t, server.WaitMount())
	t.Cleanup(func() { _ = server.Unmount() })
	return mount
}

// folding keeps the letter case of names and ignores it in look-ups, as the disks of macOS and Windows do.
type folding struct {
	pathfs.FileSystem
	disk string
}

func (f folding) find(path string) (found string) {
	for name := range strings.SplitSeq(path, "/") {
		entries, _ := os.ReadDir(filepath.Join(f.disk, found))
		for _, entry := range entries {
			if strings.EqualFold(entry.Name(), name) {
				name = entry.Name()
			}
		}
		found = filepath.Join(found, name)
	}
	return found
}

func (f folding) Rename(from, to string, c *fuse.Context) fuse.Status {
	if f.find(from) == f.find(to) {
		return f.FileSystem.Rename(f.find(from), filepath.Join(filepath.Dir(f.find(to)), filepath.Base(to)), c)
	}
	return f.FileSystem.Rename(f.find(from), f.find(to), c)
}

func (f folding) GetAttr(name string, c *fuse.Context) (*fuse.Attr, fuse.Status) {
	return f.FileSystem.GetAttr(f.find(name), c)
}

func (f folding) Open(name string, flags uint32, c *fuse.Context) (nodefs.File, fuse.Status) {
	return f.FileSystem.Open(f.find(name), flags, c)
}

func (f folding) Create(name string, flags, mode uint32, c *fuse.Context) (nodefs.File, fuse.Status) {
	return f.FileSystem.Create(f.find(name), flags, mode, c)
}

func (f folding) OpenDir(name string, c *fuse.Context) ([]fuse.DirEntry, fuse.Status) {
	return f.FileSystem.OpenDir(f.find(name), c)
}

func (f folding) Access(name string, mode uint32, c *fuse.Context) fuse.Status {
	return f.FileSystem.Access(f.find(name), mode, c)
}

func (f folding) Chmod(name string, mode uint32, c *fuse.Context) fuse.Status {
	return f.FileSystem.Chmod(f.find(name), mode, c)
}

func (f folding) Utimens(name string, accessed, modified *time.Time, c *fuse.Context) fuse.Status {
	return f.FileSystem.Utimens(f.find(name), accessed, modified, c)
}

func (f folding) Truncate(name string, size uint64, c *fuse.Context) fuse.Status {
	return f.FileSystem.Truncate(f.find(name), size, c)
}

func (f folding) Mkdir(name string, mode uint32, c *fuse.Context) fuse.Status {
	return f.FileSystem.Mkdir(f.find(name), mode, c)
}

func (f folding) Rmdir(name string, c *fuse.Context) fuse.Status {
	return f.FileSystem.Rmdir(f.find(name), c)
}

func (f folding) Unlink(name string, c *fuse.Context) fuse.Status {
	return f.FileSystem.Unlink(f.find(name), c)
}
