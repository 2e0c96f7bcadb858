package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

func (s *shell) trustCommand() *cobra.Command {
	var onlyShow, revoke bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Show what this project's settings would run or grant, and allow it",
		Long: "Shows what .lanehand/config.toml would run or grant, and allows it until those parts change.\n" +
			"In a terminal it asks first. Without one, running it is the consent.",
		Args: cobra.NoArgs,
		RunE: s.withAPI(func(ctx context.Context, api ext.Client, _ []string) error {
			method := ext.TrustShow
			if revoke {
				method = ext.TrustRevoke
			}
			trust, err := method.Call(ctx, api, ext.None{})
			if err != nil {
				return err
			}
			if onlyShow || revoke {
				return s.print(trust, func(out io.Writer) { fmt.Fprint(out, grants(trust), verdict(trust)) })
			}
			listed := grants(trust)
			if s.interactive && !trust.Trusted {
				fmt.Fprint(os.Stderr, listed)
				if answer, _ := s.ask("Allow all of this? [y/N] "); !strings.HasPrefix(strings.ToLower(answer), "y") {
					return errors.New("not trusted; those parts stay ignored")
				}
				listed = ""
			}
			return show(ctx, s, api, ext.TrustGrant, ext.TrustRef{Digest: trust.Digest},
				func(out io.Writer, trust ext.Trust) { fmt.Fprint(out, listed, verdict(trust)) })
		}),
	}
	cmd.Flags().BoolVar(&onlyShow, "show", false, "only show")
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take trust back")
	return cmd
}

func grants(trust ext.Trust) string {
	if len(trust.Grants) == 0 {
		return ""
	}
	return plain(fmt.Sprintf("%s would run or grant:\n  %s\n", trust.File, strings.Join(trust.Grants, "\n  ")))
}

func verdict(trust ext.Trust) string {
	switch {
	case len(trust.Grants) == 0:
		return "This project's settings run and grant nothing.\n"
	case trust.Trusted:
		return "Trusted, until these change.\n"
	default:
		return "Not trusted: these are ignored.\n"
	}
}
