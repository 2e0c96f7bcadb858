package sandbox

import (
	"os"
	"path/filepath"
	"sync"

	"lanehand/server/proc"
)

// Overlay shows the folder Lower at the path At, with all that is in Upper over it. Lower never changes through it.
type Overlay struct {
	At, Lower, Upper string
	// Keep has writes go to Upper. Otherwise they last only as long as the command. One sandbox at a time should keep its writes.
	Keep bool
	// Scratch is a folder on the same disk as Upper. Each sandbox that keeps its writes leaves an empty folder there.
	Scratch string
}

func (o Overlay) arguments() ([]string, error) {
	if !o.Keep {
		return []string{"--overlay-src", o.Lower, "--overlay-src", o.Upper, "--tmp-overlay", o.At}, nil
	}
	if err := os.MkdirAll(o.Scratch, 0o700); err != nil {
		return nil, err
	}
	work, err := os.MkdirTemp(o.Scratch, "")
	return []string{"--overlay-src", o.Lower, "--overlay", o.Upper, work, o.At}, err
}

// overlays holds, for each bwrap and pair of folders, a function that tries them once.
var overlays sync.Map

// CanOverlay tries it, since it takes bubblewrap 0.11, Linux 5.11, and file systems that allow it.
func (b *Bubblewrap) CanOverlay(o Overlay) bool {
	once, _ := overlays.LoadOrStore([3]string{b.path, o.Lower, filepath.Dir(o.Upper)}, sync.OnceValue(func() bool {
		if os.MkdirAll(o.Scratch, 0o700) != nil {
			return false
		}
		trial, err := os.MkdirTemp(o.Scratch, "")
		if err != nil {
			return false
		}
		o.Upper, o.At, o.Keep = trial, o.Lower, true
		return run(b, Layout{Overlays: []Overlay{o}}, proc.Cmd{Argv: []string{b.path, "--version"}, Dir: "/", Env: proc.Env{}}) == nil
	}))
	return once.(func() bool)()
}
