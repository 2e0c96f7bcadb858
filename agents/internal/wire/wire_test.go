package wire_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"lanehand/agents/internal/wire"
)

func TestNoiseIsSkippedAndOrderKept(t *testing.T) {
	conn := wire.New(io.Discard)
	replied, dropped := conn.Request(t.Context(), "first", nil), conn.Request(t.Context(), "second", nil)
	var methods []string
	err := conn.Serve(strings.NewReader("Welcome!\n\n[1]\n"+strings.Repeat("[", 1e6)+"\n"+
		`{"method": "before"}`+"\r\n"+`{"id": 1, "result": null}`+"\n"+`{"id": 9, "result": {}}`+"\n"+`{"method": "after"}`,
	), func(m wire.Message) {
		if answered := len(replied) == 1; answered != (m.Method == "after") {
			t.Errorf("at %s, the reply has come: %v", m.Method, answered)
		}
		methods = append(methods, m.Method)
	})
	if !errors.Is(err, io.EOF) || len(methods) != 2 {
		t.Errorf("got %v, then %v", methods, err)
	}
	if first, second := <-replied, <-dropped; first.Err != nil || !errors.Is(second.Err, wire.ErrClosed) {
		t.Errorf("the calls ended with %v and %v", first.Err, second.Err)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestAnEndlessLineIsRefused(t *testing.T) {
	if err := wire.New(io.Discard).Serve(endless{}, nil); !errors.Is(err, wire.ErrTooLong) {
		t.Error(err)
	}
}
