package sandbox

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func (h *holding) inNetwork(name string, work func() error) error {
	return onOwnThread(func() error {
		if err := h.enter(name); err != nil {
			return err
		}
		return work()
	})
}

func (h *holding) enter(name string) error {
	if known := h.networks[name]; known != nil {
		return unix.Setns(int(known.Fd()), unix.CLONE_NEWNET)
	}
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	made, err := os.Open("/proc/thread-self/ns/net")
	if err = errors.Join(err, raiseLoopback()); err == nil {
		h.networks[name] = made
	}
	return err
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback)
}

// dialLimit keeps a server that accepts nothing from holding up other requests.
const dialLimit = time.Second

// doInNetwork makes sockets, which stay in the network whoever uses them.
func (h *holding) doInNetwork(r request) (answer reply, err error) {
	var socket io.Closer
	switch r.Do {
	case doNetwork:
		answer.Text = strconv.Itoa(int(h.networks[r.Network].Fd()))
	case doPorts:
		answer.Ports, err = Ports()
	case doListen:
		socket, err = net.Listen("tcp", r.Address)
	case doDial:
		socket, err = net.DialTimeout("tcp", r.Address, dialLimit)
	}
	if socket != nil && err == nil {
		defer socket.Close()
		answer.file, err = socket.(interface{ File() (*os.File, error) }).File()
	}
	return answer, err
}

// The parts of Linux's inet_diag_req_v2 and inet_diag_msg that are used here.
const (
	diagRequestBytes = 56
	diagPortAt       = 4
	diagInodeAt      = 68
)

// Ports gives each TCP port that something listens on the inode of its socket. /proc/net/tcp would say the same, but takes
// milliseconds to read.
func Ports() (map[int]uint64, error) {
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	defer unix.Close(socket)
	ports := map[int]uint64{}
	for _, family := range []byte{unix.AF_INET, unix.AF_INET6} {
		header := unix.NlMsghdr{Len: unix.NLMSG_HDRLEN + diagRequestBytes, Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP}
		query := [diagRequestBytes]byte{family, unix.IPPROTO_TCP}
		binary.NativeEndian.PutUint32(query[4:], 1<<unix.BPF_TCP_LISTEN)
		message, err := binary.Append(nil, binary.NativeEndian, header)
		if err == nil {
			_, err = unix.Write(socket, append(message, query[:]...))
		}
		if err == nil {
			err = readPorts(socket, ports)
		}
		if err != nil {
			return nil, err
		}
	}
	return ports, nil
}

func readPorts(socket int, ports map[int]uint64) error {
	buffer := make([]byte, 32<<10)
	for {
		size, err := unix.Read(socket, buffer)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return err
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:size])
		if err != nil {
			return err
		}
		for _, message := range messages {
			if message.Header.Type != unix.SOCK_DIAG_BY_FAMILY {
				return nil
			}
			ports[int(binary.BigEndian.Uint16(message.Data[diagPortAt:]))] = uint64(binary.NativeEndian.Uint32(message.Data[diagInodeAt:]))
		}
	}
}
