package cli

import (
	"context"
	"fmt"
	"io"

	ext "lanehand/protocol-ext"
)

func (s *shell) testReview(ctx context.Context, api ext.Client, args []string) error {
	query := ext.ReviewQuery{ID: args[0]}
	tested, err := ext.ReviewTest.Call(ctx, api, query)
	if err != nil {
		return err
	}
	// Only the whole review has the other checks. The result is worth printing without them.
	review, _ := ext.ReviewShow.Call(ctx, api, query)
	review.ReviewSummary = tested
	err = s.print(tested, func(out io.Writer) {
		if tested.Tests == nil {
			fmt.Fprintln(out, "Not tested.")
		}
		printChecks(out, review)
	})
	if err != nil {
		return err
	}
	if tested.Tests == nil || tested.Tests.State != ext.EvidencePassed && tested.Tests.State != ext.EvidenceNone {
		return errReported
	}
	return nil
}

func (s *shell) coverReview(ctx context.Context, api ext.Client, args []string) error {
	done, err := ext.ReviewCover.Call(ctx, api, ext.ReviewQuery{ID: args[0]})
	if err != nil {
		return err
	}
	return s.afterFinish(ctx, api, args[0], done)
}
