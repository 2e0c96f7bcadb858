package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

func (s *shell) settingsCommand() *cobra.Command {
	var project bool
	scope := func() ext.SettingsScope {
		if project {
			return ext.ScopeProject
		}
		return ext.ScopeUser
	}
	// With only a key, the value is nil, which removes it.
	set := s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
		form, err := ext.SettingsSet.Call(ctx, api, ext.SettingChange{Scope: scope(), Key: args[0], Value: append([]string(nil), args[1:]...)})
		if err != nil {
			return err
		}
		return s.printSettings(form, args[0])
	})
	cmd := group("settings", "See and change settings, keeping the file's comments",
		&cobra.Command{
			Use: "show", Short: "Show one file's settings", Args: cobra.NoArgs,
			RunE: s.withAPI(func(ctx context.Context, api ext.Client, _ []string) error {
				form, err := ext.SettingsPage.Call(ctx, api, ext.SettingsRef{Scope: scope()})
				if err != nil {
					return err
				}
				return s.printSettings(form, "")
			}),
		},
		&cobra.Command{Use: "set KEY VALUE...", Short: "Set a key; a list takes several values", Args: arguments(2, -1), RunE: set},
		&cobra.Command{Use: "unset KEY", Short: "Remove a key", Args: arguments(1, 1), RunE: set},
	)
	cmd.PersistentFlags().BoolVar(&project, "project", false, "the project's file instead of your own")
	return cmd
}

// printSettings shows one key, or for "" all.
func (s *shell) printSettings(form ext.SettingsForm, key string) error {
	return s.print(form, func(out io.Writer) {
		fmt.Fprintln(out, bold.paint(form.File))
		var rows [][]string
		for _, section := range form.Sections {
			for _, field := range section.Fields {
				if key == "" || key == field.Key {
					rows = append(rows, []string{field.Key, strings.TrimSpace(strings.Join(field.Value, ", ") + map[bool]string{false: " (not set)"}[field.Set])})
				}
			}
		}
		table(out, rows)
		for _, notice := range form.Notices {
			fmt.Fprintln(out, yellow.paint(notice.Text))
		}
	})
}
