// Package cli is the command line: each command translates its arguments into API calls, and the results into text.
package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/edge/daemon"
)

// Config is what the commands are wired to.
type Config struct {
	Version  string
	Launcher daemon.Launcher
	// ServeLSP and ServeMCP speak on standard input and output. ServeDaemon is the daemon of a folder's repository.
	ServeLSP    func(ctx context.Context) error
	ServeMCP    func(ctx context.Context, api ext.Client) error
	ServeDaemon func(ctx context.Context, dir string) error
	// SettleWorker returns the repository in which this machine works for another.
	SettleWorker func(ctx context.Context, id, objectFormat string) (dir string, err error)
}

// errReported ends a command with status 1 when it has already said why.
var errReported = errors.New("already reported")

// Main runs the command in os.Args and returns its exit status.
func Main(config Config) int {
	err := newRoot(config).Execute()
	if err == nil {
		return 0
	}
	if !errors.Is(err, errReported) {
		complain(err)
	}
	return 1
}

//go:generate go test -run TestTheReferenceIsCurrent . -update

func newRoot(config Config) *cobra.Command {
	s := newShell(config)
	root := &cobra.Command{
		Use:               "lanehand",
		Short:             "Run your coding agent, and get back work that is tested and reviewed hunk by hunk",
		Version:           config.Version,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: s.enter,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !s.Launcher.InProject(cmd.Context(), s.dir) {
				return cmd.Help()
			}
			return s.showStatus(cmd, args)
		},
	}
	root.PersistentFlags().BoolVar(&s.json, "json", false, "print one JSON value, and nothing else, on standard output")
	root.PersistentFlags().StringVarP(&s.dir, "directory", "C", ".", "run as if started in this `folder`")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	addSection(root, "Start", s.setupCommand(), s.doctorCommand(), s.statusCommand())
	addSection(root, "Work with your agent",
		s.runCommand(), s.chatCommand(), s.actionCommand(), s.findingsCommand(), s.sessionCommand(),
		s.questionsCommand(), s.answerCommand())
	addSection(root, "Review and test",
		s.reviewCommand(), s.undoCommand(), s.testCommand(), s.coverageCommand(), s.debugCommand())
	addSection(root, "Hand work over",
		s.taskCommand(), s.goalCommand(), s.queueCommand(), s.managerCommand(), s.reportCommand(), s.historyCommand(),
		s.publishCommand(), s.pullCommand())
	addSection(root, "Configure", s.settingsCommand(), s.trustCommand(), s.permissionsCommand(), s.toolsCommand())
	root.AddCommand(s.cleanCommand(), s.daemonCommand(), s.lspCommand(), s.mcpCommand(), s.workerCommand())
	s.completeIDs(root)
	return root
}

// addSection adds commands under a heading of the help.
func addSection(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}
