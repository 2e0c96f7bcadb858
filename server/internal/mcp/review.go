package mcp

import (
	"context"
	"fmt"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	ext "lanehand/protocol-ext"
)

func reviewTools(t *toolbox) {
	addTool(t, &sdk.Tool{
		Name:        "review_start",
		Description: "Ask the user to review all uncommitted changes, hunk by hunk. It returns at once; end your turn, and any comments come as a new prompt.",
		Annotations: readOnly,
	}, func(ctx context.Context, api ext.Client, _ struct{}) (string, error) {
		review, err := ext.ReviewStart.Call(ctx, api, ext.NewReview{})
		return fmt.Sprintf("Review %s is open (files: %d). The user sees it in their editor, or with `lanehand review show %[1]s`.", review.ID, review.FileCount), err
	})
}
