package status

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/gen2brain/beeep"
	"github.com/nicholas-fedor/shoutrrr"
	"github.com/nicholas-fedor/shoutrrr/pkg/types"
	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/proc"
)

// sendLimit bounds a command of the user's, so that one which hangs does not hold later notices up.
const sendLimit = 30 * time.Second

// send uses every way that the settings give. One that fails is logged, and does not stop the others.
func (h *Herald) send(ctx context.Context, n notice) {
	user := h.tasks.User()
	space, err := h.tasks.Spaces.At(ctx, h.tasks.Spaces.Place.Root, user.Env, workspace.User())
	ways := space.Settings.Notify
	if ways.Desktop && hasDesktop() {
		// Not waited for, since the library takes no context.
		go func() { h.warn(beeep.Notify(n.Title, n.Text, "")) }()
	}
	for i, address := range ways.URLs {
		if !post(os.Expand(address, space.Env.Get), n) {
			// The library's errors quote the URL, which holds a token.
			err = errors.Join(err, fmt.Errorf("URL %d under [notify] is malformed, or its service has refused", i+1))
		}
	}
	if len(ways.Command) > 0 {
		err = errors.Join(err, run(ctx, space, n))
	}
	h.warn(err)
}

func (h *Herald) warn(err error) {
	if err != nil {
		h.tasks.Log.Warn("cannot send a notice", zap.Error(err))
	}
}

func hasDesktop() bool { return runtime.GOOS != "linux" || os.Getenv("DBUS_SESSION_BUS_ADDRESS") != "" }

func post(address string, n notice) (sent bool) {
	sender, err := shoutrrr.CreateSender(address)
	return err == nil && errors.Join(sender.Send(n.Text, &types.Params{"title": n.Title})...) == nil
}

func run(ctx context.Context, space workspace.Workspace, n notice) error {
	event, err := ext.Marshal(n)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, sendLimit)
	defer cancel()
	return proc.Run(ctx, proc.Cmd{
		Argv: space.Settings.Notify.Command, Dir: space.Dir, Env: space.Env, Stdin: bytes.NewReader(append(event, '\n')),
	})
}
