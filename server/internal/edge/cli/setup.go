package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
	"lanehand/server/proc"
)

// setupFlags are the steps that a command line asks for.
type setupFlags struct {
	pick                                   ext.AgentPick
	install, keyStdin, forgetKey, register bool
	sandbox                                bool
	keyVariable, signIn                    string
}

// prepares is true for the steps that make an agent ready for use here.
func (f setupFlags) prepares() bool {
	return f.install || f.keyStdin || f.keyVariable+f.signIn+f.pick.Path != "" || len(f.pick.Command) > 0
}

func (s *shell) setupCommand() *cobra.Command {
	var f setupFlags
	cmd := &cobra.Command{
		Use: "setup [--agent NAME] [-- COMMAND...]", Short: "Pick an agent, install it, sign in, and check that it works",
		Long: "In a terminal, setup asks its way through. With flags it does only what they say, and with neither it lists the agents.\n" +
			"A COMMAND after -- starts any agent that speaks ACP.",
		Example: "  lanehand setup --agent claude --install --key-variable MY_KEY\n  lanehand setup --agent mine -- my-agent --acp",
		RunE: s.withAPI(func(ctx context.Context, api ext.Client, argv []string) error {
			f.pick.Command = argv
			steps := f.prepares() || f.forgetKey || f.register
			switch {
			case f.sandbox:
				return show(ctx, s, api, ext.SetupSandbox, ext.None{}, printSandbox)
			case steps && f.pick.Agent == "":
				return errors.New("name the agent with --agent; `lanehand setup` lists them")
			case !steps && s.interactive && !s.json:
				return wizard{s, api}.run(ctx, f.pick.Agent)
			case f.pick.Agent != "":
				return s.setUp(ctx, api, f)
			}
			return show(ctx, s, api, ext.SetupList, ext.None{}, func(out io.Writer, all []ext.AgentSetup) {
				table(out, agentRows(all))
				fmt.Fprintln(out, "\nPick one with `lanehand setup --agent NAME`.")
			})
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&f.pick.Agent, "agent", "", "the agent's `name`; once it works it becomes your default, unless you only register or forget a key")
	flags.StringVar(&f.pick.Path, "path", "", "its `program`, if that is in an unusual place")
	flags.BoolVar(&f.install, "install", false, "install it with npm, at the tested version, into your data folder")
	flags.StringVar(&f.signIn, "sign-in", "", "sign in by one of its own methods, by `id`")
	flags.BoolVar(&f.keyStdin, "key-stdin", false, "read an API key from standard input into the system keychain")
	flags.StringVar(&f.keyVariable, "key-variable", "", "take the API key from the variable with this `name`")
	flags.BoolVar(&f.forgetKey, "forget-key", false, "stop giving it an API key")
	flags.BoolVar(&f.register, "register", false, "add Lanehand's MCP server to its own configuration")
	cmd.MarkFlagsMutuallyExclusive("key-stdin", "key-variable", "forget-key")
	flags.BoolVar(&f.sandbox, "sandbox", false, "install the sandbox of macOS with npm, and check it; on other systems, only check")
	cmd.MarkFlagsMutuallyExclusive("path", "install")
	cmd.MarkFlagsMutuallyExclusive("sandbox", "agent")
	return cmd
}

func printSandbox(out io.Writer, check ext.Check) {
	fmt.Fprintln(out, strings.TrimSpace("Sandbox: "+check.Detail+".\n"+check.Next))
}

// setupResult is what `setup --agent` prints.
type setupResult struct {
	ext.AgentSetup
	Check *ext.Readiness `json:"check,omitzero"`
}

func (s *shell) setUp(ctx context.Context, api ext.Client, f setupFlags) (err error) {
	var result setupResult
	ref, key := ext.AgentRef{Agent: f.pick.Agent}, ext.APIKey{Agent: f.pick.Agent, Variable: f.keyVariable}
	if f.keyStdin {
		if key.Key, err = readSecret("API key: "); err != nil {
			return err
		}
	}
	// Someone who only tidies up, or uses this agent elsewhere, keeps their default.
	picks := f.prepares() || !f.register && !f.forgetKey
	f.pick.Trial = true
	for _, step := range []struct {
		when bool
		do   func() (ext.AgentSetup, error)
	}{
		{f.install, func() (ext.AgentSetup, error) { return install(ctx, api, ref) }},
		{picks, func() (ext.AgentSetup, error) { return ext.SetupPick.Call(ctx, api, f.pick) }},
		{f.keyStdin || f.forgetKey || f.keyVariable != "", func() (ext.AgentSetup, error) { return ext.SetupKey.Call(ctx, api, key) }},
		{f.signIn != "", func() (ext.AgentSetup, error) { return result.AgentSetup, s.signIn(ctx, api, ref.Agent, f.signIn) }},
		{f.register, func() (ext.AgentSetup, error) { return ext.SetupRegister.Call(ctx, api, ref) }},
	} {
		if !step.when {
			continue
		}
		if result.AgentSetup, err = step.do(); err != nil {
			return err
		}
	}
	if picks {
		ready, err := ext.SetupCheck.Call(ctx, api, ref)
		if result.Check = &ready; err != nil || !ready.Ready {
			return cmp.Or(err, notReady(ready))
		}
		if result.AgentSetup, err = ext.SetupPick.Call(ctx, api, ext.AgentPick{Agent: ref.Agent}); err != nil {
			return err
		}
	}
	return s.print(result, func(out io.Writer) {
		if f.forgetKey {
			fmt.Fprintf(out, "%s gets no API key from Lanehand.\n", plain(result.Name))
		}
		if f.register {
			fmt.Fprintf(out, "%s has Lanehand's tools wherever you start it.\n", plain(result.Name))
		}
		if picks {
			printReady(out, result.AgentSetup)
		}
	})
}

func notReady(ready ext.Readiness) error {
	problem := ready.Problem
	for _, method := range ready.Methods {
		if ready.SignedOut {
			problem += fmt.Sprintf("\n  --sign-in %s  (%s)", method.ID, method.Name)
		}
	}
	return errors.New(problem)
}

func printReady(out io.Writer, agent ext.AgentSetup) {
	fmt.Fprintf(out, "%s is ready. Try: lanehand run \"Explain this project\"\n", plain(agent.Name))
	if !agent.Default {
		fmt.Fprintf(out, "This project's settings name another agent, so add --agent %s here.\n", agent.ID)
	}
}

func agentRows(all []ext.AgentSetup) (rows [][]string) {
	for _, agent := range all {
		name, where := agent.Name, strings.Join(agent.Command, " ")
		if agent.Default {
			name += " (default)"
		}
		if where == "" && agent.Package != "" {
			where = "not found; can be installed"
		}
		rows = append(rows, []string{agent.ID, name, cmp.Or(where, "not found")})
	}
	return rows
}

func install(ctx context.Context, api ext.Client, ref ext.AgentRef) (ext.AgentSetup, error) {
	fmt.Fprintln(os.Stderr, "Installing; this can take a few minutes.")
	return ext.SetupInstall.Call(ctx, api, ref)
}

func (s *shell) signIn(ctx context.Context, api ext.Client, agent, method string) error {
	fmt.Fprintln(os.Stderr, "Signing in; a browser may open.")
	step, err := ext.SetupSignIn.Call(ctx, api, ext.SignIn{Agent: agent, Method: method})
	if err != nil || len(step.Argv) == 0 {
		return err
	}
	return s.foreground(proc.Cmd{Argv: step.Argv, Env: proc.Env(nil).With(step.Env...)})
}
