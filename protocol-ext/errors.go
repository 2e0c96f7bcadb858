package ext

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Error is a failure that a client can act on. Its message says what failed, why, and what to do next.
type Error struct {
	Code    ErrorCode
	Message string
}

func (e *Error) Error() string { return e.Message }

// ErrorCode is the JSON-RPC code of a failed request.
type ErrorCode int32

const (
	// UnknownMethod is a method that this version does not have.
	UnknownMethod ErrorCode = -32601
	// Invalid is a bad parameter or a bad setting.
	Invalid ErrorCode = -32602
	// Cancelled is a request that the client cancelled.
	Cancelled ErrorCode = -32800
	// Failed is any failure without a code of its own.
	Failed ErrorCode = -32803
	// NotFound is an id or a path that names nothing.
	NotFound ErrorCode = 4004
	// Forbidden is a request outside the caller's role or mode.
	Forbidden ErrorCode = 4003
	// Conflict is a request that does not fit the present state; look again, then retry.
	Conflict ErrorCode = 4009
	// NeedsSetup is an agent that is missing or not signed in.
	NeedsSetup ErrorCode = 4012
)

// Errorf makes an *Error.
func Errorf(code ErrorCode, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// CodeOf returns the code of the *Error in err's chain, or Failed.
func CodeOf(err error) ErrorCode {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return Failed
}

// TextOf words an error for the user, to whom Go's name for a timeout says nothing.
func TextOf(err error) string {
	return strings.ReplaceAll(err.Error(), context.DeadlineExceeded.Error(), "no answer came in time")
}
