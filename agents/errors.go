package agents

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"lanehand/agents/internal/wire"
	"lanehand/server/proc"
	"lanehand/server/secret"
)

// Error is a failure of an agent, worded for the user. errors.Is matches it against its Kind.
type Error struct {
	Kind error
	// Agent and Cause make a sentence.
	Agent, Cause string
	// Stderr is the tail of what the agent wrote there, with keys and tokens blanked out.
	Stderr string
	// Next is what the user can do.
	Next string
	// Resets is when a usage limit ends, if the agent says.
	Resets time.Time
}

// The kinds of Error.
var (
	ErrNotFound    = errors.New("agent not found")
	ErrSignedOut   = errors.New("agent not signed in")
	ErrExited      = errors.New("agent exited")
	ErrUsageLimit  = errors.New("usage limit reached")
	ErrOverloaded  = errors.New("the model's service is overloaded")
	ErrReload      = errors.New("conversation not reloaded")
	ErrUnsupported = errors.New("not supported by the agent")
	// ErrFailed is any other failure, also one that the agent gave as an ordinary answer.
	ErrFailed = errors.New("agent failed")
)

var errSilent = errors.New("no answer")

func (e *Error) Error() string {
	message := e.Agent + " " + strings.TrimRight(e.Cause, ". \n") + "."
	if e.Stderr != "" {
		message += "\nIts last output:\n  " + strings.ReplaceAll(e.Stderr, "\n", "\n  ")
	}
	return strings.TrimSpace(message + "\n" + e.Next)
}

func (e *Error) Unwrap() error { return e.Kind }

// Failures holds regular expressions that tell an agent's failures apart.
type Failures struct {
	// Text matches the last piece of an ordinary answer if that is really an error.
	Text []Pattern
	// SignedOut and UsageLimit are tried on what is already known to be an error.
	SignedOut  []Pattern `toml:"signed_out"`
	UsageLimit []Pattern `toml:"usage_limit"`
	Overloaded []Pattern
}

func (f Failures) with(more Failures) Failures {
	return Failures{
		Text: slices.Concat(f.Text, more.Text), SignedOut: slices.Concat(f.SignedOut, more.SignedOut),
		UsageLimit: slices.Concat(f.UsageLimit, more.UsageLimit), Overloaded: slices.Concat(f.Overloaded, more.Overloaded),
	}
}

func (p Profile) failure(kind error, cause string) *Error {
	next := map[error]string{
		ErrNotFound:   p.installAdvice(),
		ErrSignedOut:  fmt.Sprintf("Run `lanehand setup --agent %s` to sign in or to give an API key.", p.ID),
		ErrExited:     "Try again. If it keeps happening, run `lanehand doctor`.",
		ErrUsageLimit: "Wait for the limit to reset, or go on with another agent.",
		ErrOverloaded: "Try again later, or go on with another agent.",
		ErrReload:     "Start a new session; the transcript of this one is kept.",
		ErrFailed:     "Try again. If it keeps happening, run `lanehand doctor`.",
	}
	return &Error{Kind: kind, Agent: p.Name, Cause: cause, Next: next[kind]}
}

const stderrLines = 12

func (a *Agent) failure(kind error, cause string) *Error {
	failure := a.profile.failure(kind, a.redact(cause))
	lines := strings.Split(a.redact(a.process.Stderr()), "\n")
	failure.Stderr = strings.Join(lines[max(0, len(lines)-stderrLines):], "\n")
	return failure
}

// redact keeps secrets that an agent echoes out of errors.
func (a *Agent) redact(text string) string { return secret.Redact(text, a.launch.Env) }

// explain turns the failure of a request into an *Error. A context's error passes through.
func (a *Agent) explain(err error) error {
	if refusal, ok := errors.AsType[*acp.RequestError](err); ok {
		data := gjson.ParseBytes(refusal.Data)
		detail := refusal.Message
		if more := cmp.Or(first(data, "details", "message", "error").String(), data.Str); !strings.Contains(detail, more) {
			detail += ": " + more
		}
		if refusal.Code == quotaExceeded {
			return a.limited(detail, data.Get("resetsAt").Time())
		}
		if refusal.Code == acp.NewAuthRequired(nil).Code && !matchesAny(a.profile.Failures.UsageLimit, detail) {
			return a.profile.failure(ErrSignedOut, "is not signed in: "+a.redact(detail))
		}
		return a.reported(detail)
	}
	switch {
	case errors.Is(err, errSilent):
		return a.failure(ErrFailed, fmt.Sprintf("gave no answer in %v; its command may not be one that speaks ACP", answerLimit))
	case errors.Is(err, wire.ErrClosed):
		<-a.done
		return a.exited()
	}
	return err
}

func (a *Agent) exited() error {
	if exit, ok := errors.AsType[*proc.ExitError](a.ended); ok {
		return a.failure(ErrExited, fmt.Sprintf("exited with status %d", exit.Code))
	}
	if a.ended != nil {
		return a.failure(ErrExited, "was stopped because "+a.ended.Error())
	}
	return a.failure(ErrExited, "exited without answering")
}

func (a *Agent) reported(detail string) error {
	switch {
	case matchesAny(a.profile.Failures.UsageLimit, detail):
		return a.limited(detail, time.Time{})
	case matchesAny(a.profile.Failures.Overloaded, detail):
		return a.profile.failure(ErrOverloaded, "found its model overloaded: "+a.redact(detail))
	case matchesAny(a.profile.Failures.SignedOut, detail):
		return a.failure(ErrSignedOut, "is not signed in: "+detail)
	}
	return a.failure(ErrFailed, "reported an error: "+detail)
}

// quotaExceeded is ACP's code for a usage limit.
const quotaExceeded = -32003

// limited leaves out the agent's log, which adds nothing to a failure that is no fault of its own.
func (a *Agent) limited(detail string, resets time.Time) error {
	failure := a.profile.failure(ErrUsageLimit, "hit a usage limit: "+a.redact(detail))
	if failure.Resets = resets; !resets.IsZero() {
		failure.Next = "It resets on " + resets.Local().Format("Mon 2 Jan at 15:04") + ". Wait until then, or go on with another agent."
	}
	return failure
}

// quoteLimit is enough to recognize an error given as text, and to quote it.
const quoteLimit = 2000

func (a *Agent) errorInText(text string) error {
	if text = strings.TrimSpace(strings.ToValidUTF8(text[:min(len(text), quoteLimit)], "")); matchesAny(a.profile.Failures.Text, text) {
		return a.reported(text)
	}
	return nil
}

func matchesAny(patterns []Pattern, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern Pattern) bool { return pattern.MatchString(text) })
}
