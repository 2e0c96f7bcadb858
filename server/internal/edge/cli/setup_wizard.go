package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"
	shellwords "mvdan.cc/sh/v3/shell"

	ext "lanehand/protocol-ext"
)

// wizard asks a person through setup.
type wizard struct {
	*shell
	api ext.Client
}

var errStopped = errors.New("stopped at the end of input")

func (w wizard) run(ctx context.Context, name string) error {
	agent, err := w.chooseAgent(ctx, name)
	if err != nil {
		return err
	}
	if agent, err = w.locate(ctx, agent); err != nil {
		return err
	}
	if err := w.getReady(ctx, agent); err != nil {
		return err
	}
	if agent, err = ext.SetupPick.Call(ctx, w.api, ext.AgentPick{Agent: agent.ID}); err != nil {
		return err
	}
	if slices.Contains(agent.Actions, ext.CanRegister) && !agent.Registered {
		answer, err := askOnce(fmt.Sprintf("Also give %s Lanehand's tools when you start it elsewhere? This edits its configuration. [y/N] ", agent.Name))
		if err == nil && strings.HasPrefix(strings.ToLower(answer), "y") {
			_, err = ext.SetupRegister.Call(ctx, w.api, ext.AgentRef{Agent: agent.ID})
		}
		if err != nil {
			return err
		}
	}
	if runtime.GOOS == "darwin" {
		fmt.Println("Setting up the sandbox, with npm if it is missing.")
		check, err := ext.SetupSandbox.Call(ctx, w.api, ext.None{})
		if err != nil {
			return err
		}
		printSandbox(os.Stdout, check)
	}
	printReady(os.Stdout, agent)
	return nil
}

func (w wizard) chooseAgent(ctx context.Context, name string) (ext.AgentSetup, error) {
	all, err := ext.SetupList.Call(ctx, w.api, ext.None{})
	if err != nil {
		return ext.AgentSetup{}, err
	}
	at := slices.IndexFunc(all, func(agent ext.AgentSetup) bool { return agent.ID == name })
	if name == "" {
		usual := slices.IndexFunc(all, func(agent ext.AgentSetup) bool { return agent.Default })
		if at, err = choose("Which agent?", append(agentRows(all), []string{"another", "any agent that speaks ACP"}), max(usual, 0)); err != nil {
			return ext.AgentSetup{}, err
		}
	}
	if at >= 0 && at < len(all) {
		return all[at], nil
	}
	if name == "" {
		name, err = askOnce("A short name for it: ")
	}
	return ext.AgentSetup{ID: name, Name: name, Support: "unknown"}, err
}

// locate finds or installs the agent's program.
func (w wizard) locate(ctx context.Context, agent ext.AgentSetup) (_ ext.AgentSetup, err error) {
	pick := ext.AgentPick{Agent: agent.ID, Trial: true}
	switch {
	case len(agent.Command) > 0:
	case agent.Support == "unknown":
		var line string
		if line, err = askOnce("The command that starts " + agent.Name + " in ACP mode: "); err == nil {
			pick.Command, err = shellwords.Fields(line, nil)
		}
	case slices.Contains(agent.Actions, ext.CanInstall):
		pick.Path, err = askOnce(fmt.Sprintf("%s was not found. Press Enter to install %s, or give the path of its program: ", agent.Name, agent.Package))
		if err == nil && pick.Path == "" {
			_, err = install(ctx, w.api, ext.AgentRef{Agent: agent.ID})
		}
	default:
		pick.Path, err = askOnce(agent.Problem + "\nIf it is installed, give the path of its program: ")
	}
	if err != nil {
		return agent, err
	}
	return ext.SetupPick.Call(ctx, w.api, pick)
}

// getReady goes round until the agent is signed in, so that a mistyped key or a closed browser costs only that step.
func (w wizard) getReady(ctx context.Context, agent ext.AgentSetup) error {
	for {
		fmt.Fprintf(os.Stderr, "Starting %s.\n", plain(agent.Name))
		ready, err := ext.SetupCheck.Call(ctx, w.api, ext.AgentRef{Agent: agent.ID})
		if err != nil || ready.Ready {
			return err
		}
		ways := w.waysToSignIn(ctx, agent, ready.Methods)
		if !ready.SignedOut || len(ways) == 0 {
			return errors.New(ready.Problem)
		}
		var rows [][]string
		for _, way := range ways {
			rows = append(rows, way.label)
		}
		at, err := choose(agent.Name+" is not signed in. How would you like to?", rows, 0)
		if err == nil {
			err = ways[at].do()
		}
		if errors.Is(err, errStopped) {
			return err
		} else if err != nil {
			fmt.Fprintln(os.Stderr, red.paint(err.Error()))
		}
	}
}

type way struct {
	label []string
	do    func() error
}

func (w wizard) waysToSignIn(ctx context.Context, agent ext.AgentSetup, methods []ext.Choice) (ways []way) {
	for _, method := range methods {
		ways = append(ways, way{[]string{method.Name, method.Description}, func() error { return w.signIn(ctx, w.api, agent.ID, method.ID) }})
	}
	if !slices.Contains(agent.Actions, ext.CanGiveKey) {
		return ways
	}
	give := func(key ext.APIKey, err error) error {
		if key.Agent = agent.ID; err == nil && key.Key+key.Variable != "" {
			_, err = ext.SetupKey.Call(ctx, w.api, key)
		}
		return err
	}
	return append(ways, way{[]string{"Paste an API key", "It is kept in the system keychain"}, func() error {
		key, err := readSecret("API key: ")
		return give(ext.APIKey{Key: key}, err)
	}}, way{[]string{"Name a variable", "It holds your API key"}, func() error {
		variable, err := askOnce("The variable's name: ")
		return give(ext.APIKey{Variable: variable}, err)
	}})
}

// choose shows a numbered menu, and takes a number or a row's first cell.
func choose(question string, rows [][]string, usual int) (int, error) {
	var numbered [][]string
	for i, row := range rows {
		numbered = append(numbered, append([]string{strconv.Itoa(i + 1)}, row...))
	}
	table(os.Stderr, numbered)
	for {
		answer, err := askOnce(fmt.Sprintf("%s [%d] ", question, usual+1))
		answer = cmp.Or(answer, strconv.Itoa(usual+1))
		at := slices.IndexFunc(numbered, func(row []string) bool { return slices.Contains(row[:2], answer) })
		if err != nil || at >= 0 {
			return at, err
		}
	}
}

// askOnce is for a command that goes on to hand the terminal over: shell.ask would keep reading, and steal the input.
func askOnce(question string) (string, error) {
	fmt.Fprint(os.Stderr, plain(question))
	line, err := bufio.NewReader(os.Stdin).ReadString('\n')
	if err != nil {
		return "", errStopped
	}
	return strings.TrimSpace(line), nil
}

const longestSecret = 16 << 10

func readSecret(question string) (string, error) {
	read := func() ([]byte, error) { return io.ReadAll(io.LimitReader(os.Stdin, longestSecret+1)) }
	if isTerminal(os.Stdin) {
		fmt.Fprint(os.Stderr, question)
		defer fmt.Fprintln(os.Stderr)
		read = func() ([]byte, error) { return term.ReadPassword(int(os.Stdin.Fd())) }
	}
	text, err := read()
	words := strings.Fields(string(text))
	if err != nil || len(words) != 1 || len(text) > longestSecret {
		return "", errors.New("that is not an API key or a token, which is one word; nothing was changed")
	}
	return words[0], nil
}
