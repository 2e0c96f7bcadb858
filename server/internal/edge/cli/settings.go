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
		change := ext.SettingChange{Scope: scope(), Key: args[0], Value: append([]string(nil), args[1:]...)}
		return show(ctx, s, api, ext.SettingsSet, change, settingsText(args[0]))
	})
	page := func([]string) ext.SettingsRef { return ext.SettingsRef{Scope: scope()} }
	cmd := group("settings", "See and change settings, keeping the file's comments",
		command("show", "Show one file's settings", cobra.NoArgs, calling(s, ext.SettingsPage, page, settingsText(""))),
		command("set KEY VALUE...", "Set a key; a list takes several values", arguments(2, -1), set),
		command("unset KEY", "Remove a key", arguments(1, 1), set),
	)
	cmd.PersistentFlags().BoolVar(&project, "project", false, "the project's file instead of your own")
	return cmd
}

// settingsText words one key, or for "" all.
func settingsText(key string) func(io.Writer, ext.SettingsForm) {
	return func(out io.Writer, form ext.SettingsForm) {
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
	}
}
