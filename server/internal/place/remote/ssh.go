package remote

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"

	"lanehand/server/proc"
)

// These scripts take the name of our binary over there as $0. Each is one line, which any login shell can quote.
const (
	inFolder = `d="${XDG_CACHE_HOME:-$HOME/.cache}/lanehand/bin"; `
	// runScript takes the platform, and then the arguments. On another platform only a Lanehand on PATH will do.
	runScript = inFolder + `p=$1; shift; [ -x "$d/$0" ] && exec "$d/$0" "$@"; ` +
		`case "$(uname -sm)" in "$p") exit 42;; esac; exec lanehand "$@"`
	// putScript takes the size, so that a copy which was cut short is never used. It first removes such copies that are
	// a day old, and all but the two latest binaries. A daemon outlasts the removal of its own.
	putScript = inFolder + `mkdir -p "$d" && cd "$d" || exit; find . -name "lanehand-*.*" -mtime +0 -exec rm -f {} +; ` +
		`ls -t | grep "^lanehand-[0-9a-f]*$" | tail -n +3 | xargs rm -f; ` +
		`t="$0.$$"; cat >"$t" && [ $(wc -c <"$t") -eq "$1" ] && chmod 700 "$t" && mv "$t" "$0" || { rm -f "$t"; exit 1; }`
	missingStatus = 42
)

// platforms are as `uname -sm` prints them.
var platforms = map[string]string{
	"linux/amd64": "Linux x86_64", "linux/arm64": "Linux aarch64", "darwin/amd64": "Darwin x86_64", "darwin/arm64": "Darwin arm64",
}

// dialSSH puts our binary there first, if it is missing.
func (s *Station) dialSSH(ctx context.Context, target Target, arguments []string) (*Link, error) {
	if target.Program != "" {
		return s.start(ctx, target, overSSH(target, slices.Concat([]string{target.Program}, arguments)...))
	}
	name, err := ownName()
	if err != nil {
		return nil, err
	}
	platform := platforms[runtime.GOOS+"/"+runtime.GOARCH]
	argv := overSSH(target, slices.Concat([]string{"sh", "-c", runScript, name, platform}, arguments)...)
	link, err := s.start(ctx, target, argv)
	if exit, ok := errors.AsType[*proc.ExitError](err); !ok || exit.Code != missingStatus {
		return link, err
	}
	if err := putSelf(ctx, target, name); err != nil {
		return nil, fmt.Errorf("Lanehand could not be copied there: %w", err) //nolint:staticcheck // a name
	}
	return s.start(ctx, target, argv)
}

// overSSH never asks for a password or about a host key, as nobody is there to answer. It forwards nothing of the user's.
func overSSH(target Target, argv ...string) []string {
	options := "-T -a -x -o BatchMode=yes -o ClearAllForwardings=yes -o RemoteCommand=none -o ServerAliveInterval=15"
	return slices.Concat([]string{"ssh"}, strings.Fields(options), []string{"--", target.SSH, shellquote.Join(argv...)})
}

func putSelf(ctx context.Context, target Target, name string) error {
	self, err := openSelf()
	if err != nil {
		return err
	}
	defer self.Close()
	info, err := self.Stat()
	if err != nil {
		return err
	}
	argv := overSSH(target, "sh", "-c", putScript, name, fmt.Sprint(info.Size()))
	return proc.Run(ctx, proc.Cmd{Argv: argv, Env: target.Caller, Stdin: self})
}

// ownName differs for each build.
var ownName = sync.OnceValues(func() (string, error) {
	self, err := openSelf()
	if err != nil {
		return "", err
	}
	defer self.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, self)
	return fmt.Sprintf("lanehand-%.8x", sum.Sum(nil)), err
})

func openSelf() (*os.File, error) {
	path, err := proc.Self()
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}
