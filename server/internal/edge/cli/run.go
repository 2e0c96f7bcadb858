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
	var want ext.NewSession
	var session string
	var files, with, without []string
	cmd := &cobra.Command{
		Use:   "run PROMPT",
		Short: "Give your agent one turn in this checkout",
		Long: "Gives your agent one turn in this checkout, and streams it. A PROMPT of - is read from standard input.\n" +
			"With no terminal, its questions wait in `lanehand questions`. Ctrl-C cancels the turn.",
		Args: arguments(1, -1),
		RunE: s.following(func(ctx context.Context, api ext.Client, args []string) (turn ext.Accepted, err error) {
			var prompt ext.Prompt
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
			var ready ext.Session
			if session == "" {
				ready, err = ext.SessionNew.Call(ctx, api, want)
			} else {
				ready, err = ext.SessionUpdate.Call(ctx, api, ext.SessionChanges{Session: session, Agent: want.Agent, Mode: want.Mode, Model: want.Model})
			}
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
	agentFlags(cmd, &want.Agent, &want.Mode, &want.Model)
	cmd.Flags().StringVar(&session, "session", "", "go on in the session with this `id`")
	cmd.Flags().StringArrayVar(&files, "attach", nil, "attach a `file`")
	cmd.Flags().StringSliceVar(&with, "with", nil, "enable these `tools` or groups in the conversation")
	cmd.Flags().StringSliceVar(&without, "without", nil, "disable these `tools` or groups in the conversation")
	return cmd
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
