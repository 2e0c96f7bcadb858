package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"lanehand/server/internal/place/snapshot"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/storage/git"
	"lanehand/server/proc/sandbox"
)

// An agent's git writes to a layer over the git directory, so the real one never changes. Its commits, branches and
// staging last until its next turn. What counts is what it leaves in the files, which is reviewed like any other edit.

// sharedObjects is where the repository's objects are shown. They stay out of the layer, since git touches a pack that
// it finds an object in, and the layer would then copy all of that.
const sharedObjects = "/run/lanehand/objects"

// privateGit is the state of one such layer.
type privateGit struct {
	// slot names its store. A store is emptied for the next agent and never removed, since that would unmount its layer,
	// and a sandbox fails to start if a mount goes at that moment.
	slot  int
	layer sandbox.Layer
	// mu is held for a renewal, and guards at.
	mu sync.Mutex
	// at tells where the real HEAD was at the last one, and is "" before the first.
	at string
}

// privateGit is nil until the agent is started, and once it has ended.
func (w Workspace) privateGit() *privateGit {
	w.host.mu.Lock()
	defer w.host.mu.Unlock()
	return w.host.privateGits[w.Guest.Door]
}

// takePrivateGit gives an agent that has none the first free slot.
func (w Workspace) takePrivateGit() *privateGit {
	w.host.mu.Lock()
	defer w.host.mu.Unlock()
	if known := w.host.privateGits[w.Guest.Door]; known != nil {
		return known
	}
	taken := map[int]bool{}
	for _, other := range w.host.privateGits {
		taken[other.slot] = true
	}
	own := &privateGit{}
	for taken[own.slot] {
		own.slot++
	}
	own.layer = sandbox.Layer{At: w.Repository, Store: w.store("git", strconv.Itoa(own.slot)), Omit: []string{"lanehand", "objects"}}
	if w.host.privateGits == nil {
		w.host.privateGits = map[string]*privateGit{}
	}
	w.host.privateGits[w.Guest.Door] = own
	return own
}

// Vacate follows Leave, once the agent is known to have ended. Its git directory can then be the next one's.
func (w Workspace) Vacate() {
	w.host.mu.Lock()
	defer w.host.mu.Unlock()
	delete(w.host.privateGits, w.Guest.Door)
}

// writtenToGit returns the folder of what the agent's git has written, or "", which is none.
func (w Workspace) writtenToGit() string {
	if own := w.privateGit(); own != nil {
		return own.layer.Written()
	}
	return ""
}

func (w Workspace) addPrivateGit(box *sandbox.Bubblewrap, layout *sandbox.Layout) error {
	if w.host.Place.Private {
		return nil
	}
	layout.Layers = append(layout.Layers, w.takePrivateGit().layer)
	layout.Also = map[string]string{sharedObjects: filepath.Join(w.Repository, "objects")}
	return w.renewGit(box, whenMoved)
}

// When a private git directory is begun afresh.
const (
	whenMoved = false
	always    = true
)

// renewGit drops what the agent has done to its git directory, unless it has a stash there, which may hold the user's edits.
func (w Workspace) renewGit(box *sandbox.Bubblewrap, regardless bool) error {
	state := w.privateGit()
	if state == nil {
		return nil
	}
	layer := state.layer
	state.mu.Lock()
	defer state.mu.Unlock()
	repo, err := w.Checkout(context.Background())
	if err != nil {
		return err
	}
	at := headStamp(repo.GitDir)
	_, gone := os.Stat(layer.Written())
	if at == state.at && gone == nil && !regardless || w.HasStash() {
		return nil
	}
	written := layer.Written()
	if err := errors.Join(os.MkdirAll(written, 0o700), empty(written), w.seedGit(written, repo), box.Refresh(layer)); err != nil {
		return fmt.Errorf("cannot give the agent a git directory: %w", err)
	}
	state.at = at
	return nil
}

// headStamp differs once HEAD has moved.
func headStamp(gitDir string) (stamps string) {
	for _, name := range []string{"HEAD", "logs/HEAD", "reftable/tables.list"} {
		stamp, _ := snapshot.StampAt(filepath.Join(gitDir, name))
		stamps += fmt.Sprint(stamp)
	}
	return stamps
}

// empty spares our own folder, in which a running sandbox may have a mount.
func empty(written string) error {
	entries, err := os.ReadDir(written)
	for _, entry := range entries {
		if entry.Name() != "lanehand" {
			err = errors.Join(err, worktree.RemoveAll(filepath.Join(written, entry.Name())))
		}
	}
	return err
}

// privateSettings spare git the keys and daemons that are out of its reach, and work that would be thrown away.
const privateSettings = "\n[commit]\ngpgSign = false\n[tag]\ngpgSign = false\n[gc]\nauto = 0\n[maintenance]\nauto = false\n[core]\nfsmonitor = false\n"

var signInHeader = regexp.MustCompile(`(?im)^\s*extraheader\s*=.*$`)

func (w Workspace) seedGit(written string, repo git.Repo) error {
	config, err1 := os.ReadFile(filepath.Join(w.Repository, "config"))
	// With this, `lanehand` in the agent's shell finds the daemon.
	address, _ := os.ReadFile(filepath.Join(w.host.Place.StateDir(), "daemon.address"))
	err := errors.Join(err1,
		replaceIn(written, "config", signInHeader.ReplaceAllString(withoutSignIns(string(config)), "")+privateSettings),
		replaceIn(written, "objects/info/alternates", sharedObjects+"\n"),
		replaceIn(written, "lanehand/daemon.address", string(address)),
	)
	var withheld []string
	for _, path := range append(w.deniedIn(w.Root), w.UntrustedAgentFiles()...) {
		if _, missing := os.Lstat(path); missing == nil && isWithin(w.Root, path) {
			withheld = append(withheld, filepath.ToSlash(strings.TrimPrefix(path, w.Root)[1:]))
		}
	}
	if err != nil || len(withheld) == 0 {
		return err
	}
	// Git would otherwise take the masks over tracked files for edits.
	index, err := repo.IndexOverlooking(context.Background(), withheld)
	own, _ := filepath.Rel(w.Repository, filepath.Join(repo.GitDir, "index"))
	if err != nil || index == "" {
		return err
	}
	return replaceIn(written, own, index)
}

// HasStash reports whether the agent has put something into its own stash, and left it there.
func (w Workspace) HasStash() bool {
	log := readIn(w.writtenToGit(), "logs/refs/stash")
	users, _ := os.ReadFile(filepath.Join(w.Repository, "logs/refs/stash"))
	return bytes.Count(log, []byte("\n")) > bytes.Count(users, []byte("\n"))
}

// HasCommitted reports whether the agent has made a commit of its own in this turn.
func (w Workspace) HasCommitted() bool {
	repo, err := w.Checkout(context.Background())
	message, _ := filepath.Rel(w.Repository, filepath.Join(repo.GitDir, "COMMIT_EDITMSG"))
	return err == nil && readIn(w.writtenToGit(), message) != nil
}

// DropStash is for a stash that the user has been told of. The edits in it are in the snapshots.
func (w Workspace) DropStash() error { return removeIn(w.writtenToGit(), "logs/refs/stash") }
