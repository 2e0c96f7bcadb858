package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	ext "lanehand/protocol-ext"
)

const vcsAnswerBytes = 40_000

func vcsTools(t *toolbox) {
	addReader(t, "vcs_status", "Show the branch, the files with uncommitted changes, and the commit mode.", vcsStatus)
	addReader(t, "vcs_diff", "Show all uncommitted changes as a unified diff, new files included.", vcsDiff)
	addTool(t, "vcs_commit", "Commit your own changes so far, and none of the user's. "+
		"It works only in the commit mode `discretion`; there, use it at each good stopping point.", vcsCommit)
}

func vcsStatus(ctx context.Context, api ext.Client, _ struct{}) (string, error) {
	status, err := ext.VcsStatus.Call(ctx, api, ext.None{})
	var text strings.Builder
	fmt.Fprintf(&text, "On %s at %.12s. Commit mode: %s.\n", cmp.Or(status.Branch, "a detached HEAD"), cmp.Or(status.Head, "no commit"), status.CommitMode)
	for _, file := range status.Files {
		fmt.Fprintln(&text, file.Code, file.Path)
	}
	if len(status.Files) == 0 {
		text.WriteString("Nothing is uncommitted.")
	}
	return wholeLines(text.String()), err
}

func vcsDiff(ctx context.Context, api ext.Client, in struct {
	Paths []string `json:"paths,omitempty" jsonschema:"files or folders to limit the diff to, from the top of the repository"`
}) (string, error) {
	diff, err := ext.VcsDiff.Call(ctx, api, ext.DiffQuery{Paths: in.Paths})
	return cmp.Or(wholeLines(diff.Patch), "Nothing is uncommitted."), err
}

func vcsCommit(ctx context.Context, api ext.Client, in struct {
	Message string `json:"message" jsonschema:"a short subject in the imperative, a blank line, and why"`
}) (string, error) {
	done, err := ext.VcsCommit.Call(ctx, api, ext.CommitRequest{Message: in.Message})
	if len(done.Next) > 0 {
		err = errors.New(wholeLines(done.Text + "\n" + done.Output + done.Patch))
	}
	return done.Text, err
}

func wholeLines(text string) string {
	if len(text) <= vcsAnswerBytes {
		return text
	}
	end := strings.LastIndex(text[:vcsAnswerBytes], "\n") + 1
	return fmt.Sprintf("%s[%d more lines; ask for fewer paths]", text[:end], strings.Count(text[end:], "\n"))
}
