package mcp

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

type slowAPI struct{}

func (slowAPI) Call(context.Context, string, any, any) error {
	time.Sleep(35 * time.Second)
	return errors.New("at last")
}

func TestALongCallReportsProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := sdk.NewInMemoryTransports()
		if _, err := newRelay(slowAPI{}, "").Connect(t.Context(), theirs, nil); err != nil {
			t.Fatal(err)
		}
		var beats atomic.Int32
		options := &sdk.ClientOptions{ProgressNotificationHandler: func(context.Context, *sdk.ProgressNotificationClientRequest) { beats.Add(1) }}
		session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, options).Connect(t.Context(), ours, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		_, err = session.CallTool(t.Context(), &sdk.CallToolParams{Name: "test_run", Meta: sdk.Meta{"progressToken": "mine"}})
		if time.Sleep(time.Minute); err != nil || beats.Load() != 3 {
			t.Errorf("%d reports of progress, and %v", beats.Load(), err)
		}
	})
}
