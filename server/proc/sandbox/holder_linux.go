package sandbox

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"lanehand/server/proc"
)

// The helper is a copy of our own binary, with all rights over a user namespace and a mount namespace of its own.
const holderMark = "lanehand-sandbox-holder"

func init() {
	if len(os.Args) == 2 && os.Args[1] == holderMark {
		if err := hold(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
}

func startHolder(bwrap string) (*holder, error) {
	self, err := proc.Self()
	if err != nil {
		return nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "holder"), os.NewFile(uintptr(pair[1]), "daemon")
	defer ours.Close()
	argv := []string{bwrap, "--unshare-user", "--cap-add", "ALL", "--dev-bind", "/", "/", "--", self, holderMark}
	var said bytes.Buffer
	_, ended, err := proc.Detach(proc.Cmd{Argv: argv, Dir: "/", Env: proc.Env{}, Stdin: theirs, Stderr: &said})
	if err = errors.Join(err, theirs.Close()); err != nil {
		return nil, err
	}
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, err
	}
	h := &holder{conn: conn.(*net.UnixConn)}
	hello, err := h.ask(request{Do: doHello})
	if err != nil {
		return nil, fmt.Errorf("%w: %s", errors.Join(<-ended), bytes.TrimSpace(said.Bytes()))
	}
	h.pid, err = strconv.Atoi(hello.Text)
	return h, err
}

// maxMessage is about what the system lets one message hold.
const maxMessage = 200 << 10

// send writes gob, since a path need not be text.
func send(conn *net.UnixConn, message any, file *os.File) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(message); err != nil {
		return err
	}
	var rights []byte
	if file != nil {
		defer file.Close()
		rights = unix.UnixRights(int(file.Fd()))
	}
	_, _, err := conn.WriteMsgUnix(data.Bytes(), rights, nil)
	return err
}

var buffers = sync.Pool{New: func() any { return new([maxMessage]byte) }}

func receive(conn *net.UnixConn, into any) (file *os.File, err error) {
	data, rights := buffers.Get().(*[maxMessage]byte), make([]byte, unix.CmsgSpace(4))
	defer buffers.Put(data)
	size, passed, _, _, err := conn.ReadMsgUnix(data[:], rights)
	if err != nil {
		return nil, err
	}
	if messages, _ := unix.ParseSocketControlMessage(rights[:passed]); len(messages) > 0 {
		if descriptors, _ := unix.ParseUnixRights(&messages[0]); len(descriptors) > 0 {
			file = os.NewFile(uintptr(descriptors[0]), "socket")
		}
	}
	return file, gob.NewDecoder(bytes.NewReader(data[:size])).Decode(into)
}

// holding is the helper's own state.
type holding struct {
	networks map[string]*os.File
	// layers are by their store.
	layers map[string]*laid
	masks  *masks
	// views are by all that their screens show.
	views map[string]*view
}

// hold answers requests, one at a time, until there is nobody to send any.
func hold() error {
	conn, err := net.FileConn(os.Stdin)
	if err != nil {
		return err
	}
	// What is mounted here from now on also appears in the sandboxes that are running.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SHARED, ""); err != nil {
		return fmt.Errorf("cannot mount: %w", err)
	}
	h := &holding{networks: map[string]*os.File{}, layers: map[string]*laid{}, views: map[string]*view{}}
	if h.masks, err = newMasks(); err != nil {
		return err
	}
	for {
		var r request
		if _, err := receive(conn.(*net.UnixConn), &r); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		answer, err := h.do(r)
		if err != nil {
			answer.Error = err.Error()
		}
		if err := send(conn.(*net.UnixConn), answer, answer.file); err != nil {
			return err
		}
	}
}

func (h *holding) do(r request) (answer reply, err error) {
	switch r.Do {
	case doHello:
		answer.Text = strconv.Itoa(os.Getpid())
	case doMask:
		err = h.masks.set(r.Masks)
	case doScreen:
		answer.Text, err = h.view(r.Screens)
	case doLay:
		err = h.lay(r.Layer)
	case doRefresh:
		err = h.refresh(r.Layer)
	default:
		err = h.inNetwork(r.Network, func() (err error) {
			answer, err = h.doInNetwork(r)
			return err
		})
	}
	return answer, err
}

// onOwnThread runs work on a thread that ends afterwards, and that can therefore enter other namespaces.
func onOwnThread(work func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		done <- work()
	}()
	return <-done
}
