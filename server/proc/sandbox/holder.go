package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
)

// holder is our end of the helper, which ends when that is closed, and so with us.
type holder struct {
	// mu is held from a request to its reply, and guards the rest.
	mu    sync.Mutex
	conn  *net.UnixConn
	pid   int
	ended bool
}

// request is what the helper is asked. Do says which of the other fields count.
type request struct {
	Do string
	// Network is the name of one, and Address an IP address and a port in it.
	Network, Address string
	Masks            map[string][]string
	Layer            Layer
	Screens          []screen
}

const (
	doHello   = "hello"
	doNetwork = "network"
	doListen  = "listen"
	doDial    = "dial"
	doPorts   = "ports"
	doMask    = "mask"
	doScreen  = "screen"
	doLay     = "lay"
	doRefresh = "refresh"
)

type reply struct {
	Error, Text string
	Ports       map[int]uint64
	// file is passed beside the message.
	file *os.File
}

func (b *Bubblewrap) held() (h *holder, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.holder == nil || b.holder.hasEnded() {
		b.holder, err = startHolder(b.path)
	}
	return b.holder, err
}

// Generation differs once the holder has been replaced. What was started or opened before then is cut off.
func (b *Bubblewrap) Generation() int {
	h, err := b.held()
	if err != nil {
		return 0
	}
	return h.pid
}

func (h *holder) hasEnded() bool {
	_, _ = h.ask(request{Do: doHello})
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.ended
}

func (h *holder) ask(r request) (answer reply, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err = send(h.conn, r, nil); err == nil {
		answer.file, err = receive(h.conn, &answer)
	}
	if err != nil {
		h.ended = true
		return answer, errors.Join(fmt.Errorf("the sandbox's helper has ended: %w", err), h.conn.Close())
	}
	if answer.Error != "" {
		return answer, errors.New(answer.Error)
	}
	return answer, nil
}

func (h *holder) namespace(kind string) string { return fmt.Sprintf("/proc/%d/ns/%s", h.pid, kind) }

// network returns the path of a network's namespace, which is made when it is first named.
func (h *holder) network(name string) (string, error) {
	answer, err := h.ask(request{Do: doNetwork, Network: name})
	return h.descriptor(answer.Text), err
}

func (h *holder) descriptor(number string) string {
	return fmt.Sprintf("/proc/%d/fd/%s", h.pid, number)
}

// MaxMasks bounds the masks of one list, each of which slows the start of every command.
const MaxMasks = 500

func (h *holder) mask(lists map[string][]string) error {
	for name, list := range lists {
		if len(list) > MaxMasks && len(resolved(list)) > MaxMasks {
			return fmt.Errorf("%d files in %s are to be hidden, and the limit is %d; deny their folders instead", len(resolved(list)), name, MaxMasks)
		}
	}
	_, err := h.ask(request{Do: doMask, Masks: lists})
	return err
}

func (h *holder) lay(layer Layer) error {
	_, err := h.ask(request{Do: doLay, Layer: layer})
	return err
}

// maskStore is where the holder keeps the empty things that masks show. Sandboxes have a /dev of their own.
const maskStore = "/dev/shm"

func maskFor(path string, folder bool) string {
	switch {
	case folder:
		return maskStore + "/folder"
	case filepath.Ext(path) == ".json" || filepath.Ext(path) == ".jsonc":
		return maskStore + "/json"
	}
	return maskStore + "/file"
}

// Mask applies Layout.Masked to the commands that are running.
func (b *Bubblewrap) Mask(lists map[string][]string) error {
	h, err := b.held()
	if err != nil {
		return err
	}
	return h.mask(lists)
}
