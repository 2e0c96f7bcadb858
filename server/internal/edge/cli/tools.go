package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
	"lanehand/server/wire"
)

func (s *shell) toolsCommand() *cobra.Command {
	var session string
	query := func([]string) ext.ToolsRef { return ext.ToolsRef{Session: session, Wait: true} }
	list := calling(s, ext.ToolList, query, printTools)
	change := func(use, short string, method ext.Method[ext.ToolRef, ext.Toolbox]) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: arguments(1, -1), RunE: s.withAPI(func(ctx context.Context, api ext.Client, ids []string) (err error) {
			if session == "" && (method == ext.ToolEnable || method == ext.ToolDisable) {
				return errors.New("tools are picked for one conversation; name it with --session, or use `lanehand run --without NAME`")
			}
			box, err := changeTools(ctx, api, method, session, ids)
			if err != nil {
				return err
			}
			return s.print(box, func(out io.Writer) { printTools(out, box) })
		})}
	}
	cmd := group("tools", "See and pick the tools that a conversation's agent gets",
		command("list", "List built-in tools, plugins and MCP servers", cobra.NoArgs, list),
		change("enable NAME...", "Offer groups, or single tools, in a conversation", ext.ToolEnable),
		change("disable NAME...", "Withdraw groups, or single tools, from a conversation", ext.ToolDisable),
		change("reconnect SERVER...", "Start MCP servers afresh", ext.ToolReconnect),
		&cobra.Command{Use: "sign-in SERVER", Short: "Sign in to an MCP server", Args: arguments(1, 1), RunE: func(cmd *cobra.Command, args []string) error {
			return s.signInToServer(cmd.Context(), ext.ToolRef{Session: session, ID: args[0]})
		}},
		change("sign-out SERVER...", "Forget the tokens of MCP servers", ext.ToolSignOut),
	)
	cmd.RunE = list
	cmd.PersistentFlags().StringVar(&session, "session", "", "the conversation's `id`; without it, what a new one would get")
	return cmd
}

func (s *shell) signInToServer(ctx context.Context, ref ext.ToolRef) error {
	changed := make(chan struct{}, 1)
	api, err := s.connect(ctx, func(event wire.Event) {
		if event.Name == ext.ToolsChanged.Name && len(changed) == 0 {
			changed <- struct{}{}
		}
	})
	if err != nil {
		return err
	}
	page, err := ext.ToolSignIn.Call(ctx, api, ref)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Open this page in a browser on this machine:\n  %s\nWaiting; Ctrl-C gives up.\n", plain(page.URL))
	for {
		select {
		case <-changed:
		case <-api.Context().Done():
			return errors.New("the daemon stopped before the sign-in was done")
		}
		box, err := ext.ToolList.Call(ctx, api, ext.ToolsRef{Session: ref.Session, Wait: true})
		if err != nil {
			return err
		}
		signedIn := func(g ext.ToolGroup) bool {
			return g.ID == ref.ID && slices.Contains(g.Actions, ext.GroupSignOut) && g.Status != ext.GroupNeedsAuthorization
		}
		if slices.ContainsFunc(box.Groups, signedIn) {
			return s.print(box, func(out io.Writer) { printTools(out, box) })
		}
	}
}

var groupStatuses = map[ext.GroupStatus]string{
	ext.GroupConnected: "connected", ext.GroupConnecting: "connecting", ext.GroupIdle: "not started",
	ext.GroupMissing: "missing", ext.GroupNeedsAuthorization: "needs authorization",
}

func printTools(out io.Writer, box ext.Toolbox) {
	mark := map[bool]string{true: "[x] ", false: "[ ] "}
	for _, g := range box.Groups {
		state := fmt.Sprintf("%s, %s", g.Source, groupStatuses[g.Status])
		fmt.Fprintf(out, "%s%s  %s\n", mark[g.Enabled], bold.paint(g.ID), faint.paint(state))
		if g.Detail != "" {
			fmt.Fprint(out, indent(yellow.paint(g.Detail)))
		}
		for _, tool := range g.Tools {
			purpose := fit(tool.Description, 80)
			fmt.Fprint(out, indent(mark[tool.Enabled]+plain(tool.ID)+"  "+faint.paint(purpose)))
		}
	}
	if box.Note != "" {
		fmt.Fprintln(out, plain(box.Note))
	}
}

// changeTools does the same to each of some tools or groups.
func changeTools(
	ctx context.Context, api ext.Client, method ext.Method[ext.ToolRef, ext.Toolbox], session string, ids []string,
) (box ext.Toolbox, err error) {
	for _, id := range ids {
		box, err = method.Call(ctx, api, ext.ToolRef{Session: session, ID: id})
		if err != nil {
			break
		}
	}
	return box, err
}
