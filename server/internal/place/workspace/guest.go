package workspace

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lanehand/agents"
	"lanehand/server/atomicfile"
	"lanehand/server/internal/place/snapshot"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/rules/policy"
	"lanehand/server/proc/sandbox"
	"lanehand/server/realpath"
)

// Guest is an agent, which gets more than other commands: its model, its key, its own files, and a git directory to write to.
type Guest struct {
	agents.Needs
	// Door names its way out of the network, by which its connections are known.
	Door string
}

func (g *Guest) door() string {
	if g == nil {
		return ""
	}
	return g.Door
}

func (g *Guest) model() []string {
	if g == nil {
		return nil
	}
	return slices.Concat(g.Hosts, policy.AddressesIn(strings.Join(g.Endpoints, "\n")))
}

func (g *Guest) folders() []string {
	if g == nil {
		return nil
	}
	return slices.Concat(g.State, g.Private)
}

// stateLayers take what the agent writes to its own folders, so that nothing of it reaches the user's own runs of it.
func (w Workspace) stateLayers() (layers []sandbox.Layer) {
	for _, folder := range w.Guest.State {
		if at := realpath.Of(folder); !slices.Contains(w.Guest.Keep, folder) && !isWithinAny(w.FurtherWritable(), at) && !isWithin(at, w.Root) {
			layers = append(layers, sandbox.Layer{At: at, Store: w.store("agent", folder), Fallback: sandbox.WriteThrough})
		}
	}
	return layers
}

func (w Workspace) addGuest(layout *sandbox.Layout) (err error) {
	for _, folder := range slices.Concat(w.Guest.State, w.Guest.Keep) {
		err = errors.Join(err, os.MkdirAll(folder, 0o700))
	}
	// Only what exists can be made read-only, and in these folders anything new would last.
	for _, fixed := range w.Guest.Fixed {
		if isWithinAny(w.Guest.Keep, fixed) && filepath.Ext(fixed) == "" {
			err = errors.Join(err, os.MkdirAll(fixed, 0o700))
		}
	}
	layers := w.stateLayers()
	layout.Layers = append(layout.Layers, layers...)
	layout.Writable = append(layout.Writable, w.Guest.Keep...)
	layout.Protected = append(layout.Protected, w.Guest.Fixed...)
	box, hasLayers := w.bubblewrap()
	if !hasLayers {
		return err
	}
	w.host.clearing.Do(func() {
		err = errors.Join(err, w.keepSignIn(box))
		for _, kind := range []string{"agent", "git"} {
			err = errors.Join(err, worktree.RemoveAll(filepath.Join(w.host.layers(w.Env), kind)))
		}
	})
	for _, layer := range layers {
		// What one run has made up in place of a setting must not reach the next.
		for _, fixed := range w.Guest.Fixed {
			if name, inside := below(layer.At, fixed); inside {
				err = errors.Join(err, removeIn(layer.Written(), name))
			}
		}
		err = errors.Join(err, box.Refresh(layer))
	}
	return errors.Join(err, w.keepSignIn(box), w.addPrivateGit(box, layout))
}

// below returns a path from a real folder, without following the path's last part.
func below(folder, path string) (name string, inside bool) {
	name, err := filepath.Rel(folder, filepath.Join(realpath.Of(filepath.Dir(path)), filepath.Base(path)))
	return name, err == nil && filepath.IsLocal(name)
}

// keepSignIn gives the user a sign-in that the agent has renewed, and the agent one that was renewed outside.
func (w Workspace) keepSignIn(box *sandbox.Bubblewrap) (err error) {
	for _, layer := range w.stateLayers() {
		for _, file := range w.Guest.SignIn {
			if name, inside := below(layer.At, file); inside {
				err = errors.Join(err, w.exchange(box, layer, name))
			}
		}
	}
	return err
}

func (w Workspace) exchange(box *sandbox.Bubblewrap, layer sandbox.Layer, name string) error {
	file, written := realpath.Of(filepath.Join(layer.At, name)), filepath.Join(layer.Written(), name)
	theirs, _ := snapshot.StampAt(file)
	seen, known := w.host.signIns.Swap(file, theirs)
	ours, missing := os.Lstat(written)
	// With no file at a daemon's start, the user has signed out since the last one.
	if known && seen != theirs || !known && theirs == (snapshot.Stamp{}) {
		return errors.Join(os.RemoveAll(written), box.Refresh(layer))
	}
	if missing != nil || ours.ModTime().UnixNano() <= theirs.Modified {
		return nil //nolint:nilerr // it has renewed nothing
	}
	renewed := readIn(layer.Written(), name)
	// It may be half written.
	if len(renewed) == 0 || filepath.Ext(name) == ".json" && !json.Valid(renewed) {
		return nil
	}
	if err := errors.Join(atomicfile.Write(file, renewed, 0o600), os.Chtimes(file, time.Time{}, ours.ModTime())); err != nil {
		return err
	}
	theirs, err := snapshot.StampAt(file)
	w.host.signIns.Store(file, theirs)
	return err
}

// Tend keeps an agent's sandbox in step with the world outside. It is cheap, and is for calling often while the agent lives.
func (w Workspace) Tend() error {
	box, hasLayers := w.bubblewrap()
	if !hasLayers {
		return nil
	}
	return errors.Join(w.keepSignIn(box), w.renewGit(box, whenMoved), w.maskNewMatches(box))
}

// Renew gives a running agent what a new one would get: a fresh git directory, and all that has been granted since.
func (w Workspace) Renew() error {
	if box, hasLayers := w.bubblewrap(); hasLayers {
		return errors.Join(w.renewGit(box, always), w.Regrant())
	}
	return w.Regrant()
}

// Regrant has running commands get the files, ports and sign-ins that the settings and the user's answers now give them.
func (w Workspace) Regrant() error {
	registries, granted := w.Registries(), w.granted()
	_, err := w.writeStandIns(registries, granted)
	if w.HasOwnNetwork() {
		w.network().forward(w, slices.Concat(granted, registries.Addresses))
	}
	if box, hasMasks := w.bubblewrap(); hasMasks {
		var layout sandbox.Layout
		w.hideSecrets(&layout)
		err = errors.Join(err, box.Mask(layout.Masked))
	}
	return err
}

// Leave follows the end of the agent. It closes its door, and empties its git directory.
func (w Workspace) Leave() error {
	w.host.closeDoor(w.Guest.Door)
	if err := empty(w.writtenToGit()); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
