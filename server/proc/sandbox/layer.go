package sandbox

import (
	"errors"
	"os"
	"path/filepath"
)

// Layer lets commands write to a folder without changing it. All that are given the same one see each other's writes.
type Layer struct {
	// At is the real folder, and Store one of ours, which keeps what is written.
	At, Store string
	// Omit names entries of the folder that are not shown.
	Omit []string
	// Fallback is what becomes of the folder where the system has no overlays.
	Fallback Fallback
	// Variable, if there is one, can name another folder for tools to use in its place.
	Variable string
}

// Fallback is a way to do without a layer.
type Fallback int

// The fallbacks: the folder is read-only, is writable, or appears empty and takes writes.
const (
	StayReadOnly Fallback = iota
	WriteThrough
	StartEmpty
)

// Written is the folder that holds what commands have written. Whoever changes that calls Refresh.
func (l Layer) Written() string { return filepath.Join(l.Store, "written") }

// merged is where the holder has the layer.
func (l Layer) merged() string { return filepath.Join(l.Store, "merged") }

// addLayer takes the outcome of laying one.
func (l *Layout) addLayer(layer Layer, failed error) {
	at := resolved([]string{layer.At})
	if l.elsewhere == nil {
		l.elsewhere = map[string]string{}
	}
	switch {
	case len(at) == 0:
	case failed == nil:
		l.elsewhere[at[0]] = layer.merged()
	case layer.Fallback == StartEmpty:
		l.elsewhere[at[0]] = layer.Written()
	case layer.Fallback == WriteThrough:
		l.Writable = append(l.Writable[:len(l.Writable):len(l.Writable)], at[0])
	}
}

// Refresh has running commands see what has changed beneath a layer, and in its Written folder.
func (b *Bubblewrap) Refresh(layer Layer) error {
	h, err := b.held()
	if err == nil {
		_, err = h.ask(request{Do: doRefresh, Layer: layer})
	}
	return err
}

// CanLayer returns why a layer that is stored in a folder would have to fall back.
func (b *Bubblewrap) CanLayer(folder string) error {
	layer := Layer{At: filepath.Join(folder, "trial", "real"), Store: filepath.Join(folder, "trial")}
	h, err := b.held()
	if err = errors.Join(err, os.MkdirAll(layer.At, 0o700)); err != nil {
		return err
	}
	return h.lay(layer)
}
