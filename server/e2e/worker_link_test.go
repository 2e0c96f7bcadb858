package e2e

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"lanehand/server/e2e/harness"
)

// linkVariable has the test binary act as a worker's `command`. It names a folder whose files steer the link:
//
//	down           no link can be made
//	before-METHOD  the link drops, once, in place of carrying this request
//	after-METHOD   it carries the request, and drops in place of the reply
//	swap           holds two words of one length, and replies have the second in place of the first
//	pid            is written by each link
const linkVariable = "LANEHAND_TEST_LINK"

func init() {
	if folder := os.Getenv(linkVariable); folder != "" {
		os.Exit(carry(folder, os.Args[1:]))
	}
}

func carry(folder string, argv []string) int {
	if _, err := os.Stat(filepath.Join(folder, "down")); err == nil {
		os.Stderr.WriteString("the network is down")
		return 255
	}
	_ = os.WriteFile(filepath.Join(folder, "pid"), []byte(strconv.Itoa(os.Getpid())), 0o600)
	far := exec.Command(argv[0], argv[1:]...)
	requests, _ := far.StdinPipe()
	replies, _ := far.StdoutPipe()
	far.Stderr = os.Stderr
	if far.Start() != nil {
		return 127
	}
	var deaf atomic.Bool
	go func() {
		defer requests.Close()
		pump(os.Stdin, requests, func(request []byte) bool {
			if due(folder, "after-", request) {
				deaf.Store(true)
				time.AfterFunc(time.Second, func() { os.Exit(255) })
			}
			return !due(folder, "before-", request)
		})
	}()
	pump(replies, os.Stdout, func(reply []byte) bool {
		swap, _ := os.ReadFile(filepath.Join(folder, "swap"))
		if from, to, wanted := bytes.Cut(swap, []byte(" ")); wanted {
			copy(reply, bytes.ReplaceAll(reply, from, to))
		}
		return !deaf.Load()
	})
	return 255
}

func pump(from io.Reader, to io.Writer, passes func([]byte) bool) {
	buffer := make([]byte, 1<<20)
	for {
		n, err := from.Read(buffer)
		if err != nil || !passes(buffer[:n]) {
			return
		}
		_, _ = to.Write(buffer[:n])
	}
}

// due takes away the file that asks for a cut at a request, if there is one.
func due(folder, when string, request []byte) bool {
	cuts, _ := filepath.Glob(filepath.Join(folder, when+"*"))
	for _, cut := range cuts {
		method := strings.TrimPrefix(filepath.Base(cut), when)
		if bytes.Contains(request, []byte("/"+method+`"`)) && os.Remove(cut) == nil {
			return true
		}
	}
	return false
}

// addWorker gives a project the worker "far", whose link the folder ../link steers. Its home is ../far/home.
func addWorker(p *harness.Project, more string) {
	self, err := os.Executable()
	harness.Must(p.T, err)
	p.Write("../far/home/.config/lanehand/config.toml", p.Read(harness.UserSettings))
	p.Write("../link/pid", "")
	p.AddSettings("[workers.far]\ncommand = ['env', '%s=%s', 'HOME=%s', '%s']\n%s\n",
		linkVariable, filepath.Join(p.Work, "link"), filepath.Join(p.Work, "far", "home"), self, more)
}
