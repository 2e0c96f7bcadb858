package mcp

import (
	"context"
	"fmt"

	ext "lanehand/protocol-ext"
)

func reviewTools(t *toolbox) {
	addTool(t, "review_finding",
		"Report one problem that you found while reviewing code. The user sees it on its line.",
		func(ctx context.Context, api ext.Client, in struct {
			File     string `json:"file"`
			Line     int    `json:"line"`
			Severity string `json:"severity,omitempty" jsonschema:"error, warning (default) or information"`
			Message  string `json:"message"`
		}) (string, error) {
			finding, err := ext.FindingAdd.Call(ctx, api, ext.Finding{Path: in.File, Line: in.Line, Severity: in.Severity, Message: in.Message})
			return "Reported as " + finding.ID + ".", err
		})
	addReader(t, "review_start", "Ask the user to review all uncommitted changes, hunk by hunk. It returns at once; "+
		"end your turn, and any comments come as a new prompt.",
		func(ctx context.Context, api ext.Client, _ struct{}) (string, error) {
			review, err := ext.ReviewStart.Call(ctx, api, ext.NewReview{})
			return fmt.Sprintf("Review %s is open (files: %d). The user sees it in their editor, "+
				"or with `lanehand review show %[1]s`.", review.ID, review.FileCount), err
		})
}
