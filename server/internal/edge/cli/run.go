package cli

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

// maxPipedPrompt is past the daemon's own limit, which words the refusal.
const maxPipedPrompt = 9 << 20

func (s *shell) runCommand() *cobra.Command {
	var choice sessionChoice
	var prompt ext.Prompt
	var files, with, without []string
	cmd := &cobra.Command{
		Use:   "run PROMPT",
		Short: "Give your agent one turn in this checkout",
		Long: "Gives your agent one turn in this checkout, and streams it. A PROMPT of - is read from standard input.\n" +
			"With no terminal, its questions wait in `lanehand questions`. Ctrl-C cancels the turn.",
		Args: arguments(1, -1),
		RunE: s.following(func(ctx context.Context, api ext.Client, args []string) (turn ext.Accepted, err error) {
			if prompt.Text, err = promptIn(args); err != nil {
				return turn, err
			}
			for _, file := range files {
				path, err := s.existing(file)
				if err != nil {
					return turn, err
				}
				prompt.Attachments = append(prompt.Attachments, ext.Attachment{Path: path})
			}
			ready, err := choice.open(ctx, api)
			if err == nil {
				_, err = changeTools(ctx, api, ext.ToolDisable, ready.ID, without)
			}
			if err == nil {
				_, err = changeTools(ctx, api, ext.ToolEnable, ready.ID, with)
			}
			if err != nil {
				return turn, err
			}
			prompt.Session = ready.ID
			return ext.SessionPrompt.Call(ctx, api, prompt)
		}),
	}
	choice.addFlags(cmd)
	cmd.Flags().BoolVar(&prompt.Queue, "queue", false, "if the agent is working, wait for the end of its turn")
	cmd.Flags().StringArrayVar(&files, "attach", nil, "attach a `file`")
	cmd.Flags().StringSliceVar(&with, "with", nil, "enable these `tools` or groups in the conversation")
	cmd.Flags().StringSliceVar(&without, "without", nil, "disable these `tools` or groups in the conversation")
	return cmd
}

// sessionChoice is the conversation that a command's flags ask for.
type sessionChoice struct {
	ext.NewSession
	id     string
	latest bool
}

func (c *sessionChoice) addFlags(cmd *cobra.Command) {
	agentFlags(cmd, &c.Agent, &c.Mode, &c.Model)
	cmd.Flags().StringVar(&c.id, "session", "", "go on in the session with this `id`")
	cmd.Flags().BoolVarP(&c.latest, "continue", "c", false, "go on in the latest conversation")
	worktreeFlag(cmd, &c.Worktree)
	cmd.MarkFlagsMutuallyExclusive("session", "continue", "worktree")
}

func worktreeFlag(cmd *cobra.Command, worktree *bool) {
	cmd.Flags().BoolVar(worktree, "worktree", false, "work in a new worktree, on a branch of its own")
}

// open creates the conversation, or finds it and gives it the agent, mode and model that are asked for.
func (c sessionChoice) open(ctx context.Context, api ext.Client) (ext.Session, error) {
	if c.latest {
		latest, err := ext.SessionLatest.Call(ctx, api, ext.None{})
		if err != nil {
			return latest, err
		}
		c.id = latest.ID
	}
	if c.id == "" {
		return ext.SessionNew.Call(ctx, api, c.NewSession)
	}
	return ext.SessionUpdate.Call(ctx, api, ext.SessionChanges{Session: c.id, Agent: c.Agent, Mode: c.Mode, Model: c.Model})
}

// promptIn returns the words of a prompt, or for "-" standard input.
func promptIn(args []string) (string, error) {
	text := strings.Join(args, " ")
	if text == "-" {
		piped, err := io.ReadAll(io.LimitReader(os.Stdin, maxPipedPrompt))
		if err != nil {
			return "", err
		}
		text = string(piped)
	}
	if strings.TrimSpace(text) == "" {
		return "", ext.Errorf(ext.Invalid, "the prompt is empty")
	}
	return text, nil
}

func agentFlags(cmd *cobra.Command, agent *string, mode *ext.Mode, model *string) {
	cmd.Flags().StringVar(agent, "agent", "", "the agent's `name`, such as claude or codex")
	cmd.Flags().StringVar((*string)(mode), "mode", "", "the `mode`: chat, plan, manual, ask, auto or unrestricted")
	cmd.Flags().StringVar(model, "model", "", "one of the agent's models, by `id`")
}

// existing resolves a path from the command line.
func (s *shell) existing(path string) (string, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.dir, path)
	}
	_, err := os.Stat(path)
	return filepath.Clean(path), err
}
