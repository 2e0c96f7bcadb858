package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

// body is what a command does.
type body = func(cmd *cobra.Command, args []string) error

// apiBody is what a command does once it has reached the daemon.
type apiBody = func(ctx context.Context, api ext.Client, args []string) error

func command(use, short string, args cobra.PositionalArgs, run body) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args, RunE: run}
}

// group is a command that only holds others. Unlike cobra's own, it fails on a word that it does not know.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := command(use, short, knownWord, func(cmd *cobra.Command, _ []string) error { return cmd.Help() })
	cmd.SuggestionsMinimumDistance = 2
	cmd.AddCommand(commands...)
	return cmd
}

func knownWord(cmd *cobra.Command, args []string) error {
	err := cobra.NoArgs(cmd, args)
	if err == nil {
		return nil
	}
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("%w; did you mean %s?", err, strings.Join(near, " or "))
	}
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

func aliased(alias string, cmd *cobra.Command) *cobra.Command {
	cmd.Aliases = []string{alias}
	return cmd
}

// arguments checks how many there are, and shows the usage line if that is wrong. A negative most means any number.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// withAPI makes a command's body of a function that calls the API.
func (s *shell) withAPI(run apiBody) body {
	return func(cmd *cobra.Command, args []string) error {
		api, err := s.connect(cmd.Context(), nil)
		if err != nil {
			return err
		}
		return run(cmd.Context(), api, args)
	}
}

// calling makes the body of a command that is one request: params reads its arguments, and text words its result.
func calling[P, R any](s *shell, method ext.Method[P, R], params func([]string) P, text func(io.Writer, R)) body {
	return s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
		return show(ctx, s, api, method, params(args), text)
	})
}

// confirming is calling for a request that has no result. It prints the request, or what was done to its subject.
func confirming[P, R any](s *shell, method ext.Method[P, R], params func([]string) P, done func(P) string) body {
	return s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
		request := params(args)
		if _, err := method.Call(ctx, api, request); err != nil {
			return err
		}
		return s.print(request, func(out io.Writer) { fmt.Fprintln(out, plain(done(request))) })
	})
}

// show makes a request, and prints its result.
func show[P, R any](
	ctx context.Context, s *shell, api ext.Client, method ext.Method[P, R], params P, text func(io.Writer, R),
) error {
	result, err := method.Call(ctx, api, params)
	if err != nil {
		return err
	}
	return s.print(result, func(out io.Writer) { text(out, result) })
}

// These read the parameters that many requests share.

func none([]string) ext.None                  { return ext.None{} }
func taskRef(args []string) ext.TaskRef       { return ext.TaskRef{ID: args[0]} }
func sessionRef(args []string) ext.SessionRef { return ext.SessionRef{Session: args[0]} }

// fromFlags gives parameters as the flags have left them.
func fromFlags[P any](params *P) func([]string) P { return func([]string) P { return *params } }

// one words a single thing as a list of it.
func one[T any](text func(io.Writer, []T)) func(io.Writer, T) {
	return func(out io.Writer, thing T) { text(out, []T{thing}) }
}

// given is a flag's value, or nil if the flag was not used.
func given[T any](cmd *cobra.Command, flag string, value *T) *T {
	if cmd.Flags().Changed(flag) {
		return value
	}
	return nil
}

func printNotes(out io.Writer, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(out, yellow.paint(note))
	}
}
