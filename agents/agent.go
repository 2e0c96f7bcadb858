// Package agents runs coding agents over ACP v1 and makes them look alike: one stream of events, one kind of
// permission request, one kind of error. What differs between agents is data, in profiles/.
//
//	profile, err := agents.Resolve("claude", nil)
//	agent, err := agents.Start(ctx, agents.Launch{Profile: profile, Dir: root})
//	defer agent.Close()
//	err = agent.NewSession(ctx, servers)
//	agent.Attach(handler)
//	result, err := agent.Prompt(ctx, agents.Prompt{Text: "Fix the build."})
package agents

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"lanehand/agents/internal/wire"
	"lanehand/server/proc"
)

// Agent is one agent process, serving one session. Its methods may be called from any goroutine.
//
// One goroutine reads the agent's output and calls Handler.Event; each permission request gets its own. All of them
// end with the process.
type Agent struct {
	profile Profile
	launch  Launch
	process *proc.Piped
	conn    *wire.Conn
	// hello is the agent's reply to initialize.
	hello gjson.Result

	// alive ends when the agent's output does, and done once ended is set too.
	alive context.Context
	done  chan struct{}
	ended error

	// delivering keeps events in order when a second goroutine has some. It is taken before mu.
	delivering sync.Mutex
	mu         sync.Mutex
	handler    Handler
	session    session
	turn       *turn
	// quota is the latest report on the account, which can come before there is a session.
	quota Quota
	// afterwards stands for a turn in the requests that come after one, as from a command that was left running.
	afterwards *turn
}

// Launch says how to start an agent.
type Launch struct {
	Profile Profile
	// Dir is the absolute path of the folder that the agent works in.
	Dir string
	// Env is the agent's whole environment; nil inherits ours.
	Env proc.Env
	// Wrap, if set, rewrites the command just before it runs, for instance to put it in a sandbox.
	Wrap func(proc.Cmd) (proc.Cmd, error)
	// CancelGrace is how long a cancelled turn may go on before the process is ended. Zero means 10 seconds.
	CancelGrace time.Duration
}

const (
	// answerLimit bounds every request but a prompt and a sign-in. Sessions are known to take 46 s to start.
	answerLimit = 3 * time.Minute
	// exitGrace is how long the end of the process and the end of its output wait for one another.
	exitGrace = 5 * time.Second
)

// Start runs the agent and greets it. ctx bounds only that; the process lives until Close.
func Start(ctx context.Context, launch Launch) (*Agent, error) {
	cmd, err := launch.command()
	if err != nil {
		return nil, err
	}
	process, err := proc.StartPiped(cmd)
	if err != nil {
		return nil, launch.Profile.failure(ErrExited, "could not be started: "+err.Error())
	}
	launch.CancelGrace = cmp.Or(launch.CancelGrace, 10*time.Second)
	alive, die := context.WithCancel(context.Background())
	a := &Agent{
		profile: launch.Profile, launch: launch, process: process, conn: wire.New(process.In),
		alive: alive, done: make(chan struct{}),
	}
	go a.serve(die)
	go a.unblockReader()
	if err := a.greet(ctx); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func (l Launch) command() (proc.Cmd, error) {
	argv, err := l.Profile.Find(l.Env, l.Dir)
	if err != nil {
		return proc.Cmd{}, err
	}
	return l.wrap(proc.Cmd{Argv: argv, Dir: l.Dir, Env: l.Env.With(l.Profile.Env...)})
}

func (l Launch) wrap(cmd proc.Cmd) (proc.Cmd, error) {
	cmd.Env = withNode(withoutProxyForLoopback(cmd.Env), cmd.Argv[0])
	if l.Wrap == nil {
		return cmd, nil
	}
	return l.Wrap(cmd)
}

// capabilities are plain JSON, since the SDK does not have cursors.
const capabilities = `{"auth": {"terminal": true}, "elicitation": {"form": {}}, "session": {"cursors": {}}}`

func (a *Agent) greet(ctx context.Context) (err error) {
	a.hello, err = a.call(ctx, acp.AgentMethodInitialize, map[string]any{
		"protocolVersion":    acp.ProtocolVersionNumber,
		"clientInfo":         acp.Implementation{Name: "lanehand", Version: "1"},
		"clientCapabilities": json.RawMessage(capabilities),
	})
	if version := a.hello.Get("protocolVersion").Int(); err == nil && version != acp.ProtocolVersionNumber {
		return a.failure(ErrFailed, fmt.Sprintf("speaks version %d of ACP, and Lanehand speaks version 1", version))
	}
	return err
}

func (a *Agent) serve(die func()) {
	err := a.conn.Serve(a.process.Out, a.receive)
	die()
	if !errors.Is(err, wire.ErrTooLong) {
		ctx, cancel := context.WithTimeoutCause(context.Background(), exitGrace, errors.New("it closed its output"))
		err = a.process.Wait(ctx)
		cancel()
	}
	a.process.Stop()
	_, _ = a.process.In.Close(), a.process.Out.Close()
	a.ended = err
	close(a.done)
}

// unblockReader covers a child that we could not end and that holds the dead agent's output open.
func (a *Agent) unblockReader() {
	<-a.process.Done()
	select {
	case <-a.done:
	case <-time.After(exitGrace):
		_ = a.process.Out.Close()
	}
}

func (a *Agent) receive(m wire.Message) {
	switch extension, known := a.profile.Extensions[m.Method]; {
	case known:
		a.extend(extension, m)
	case m.Method == acp.ClientMethodSessionUpdate:
		a.deliver(func() []Event { return append(a.recordedTodos(), a.update(m.Params)...) })
	case m.Method == quotaMethod:
		a.deliver(func() []Event { return a.noteQuota(m.Params) })
	case m.ID == nil:
	case m.Method == acp.ClientMethodElicitationCreate:
		a.elicit(m)
	case m.Method == acp.ClientMethodSessionRequestPermission:
		a.askPermission(m)
	default:
		go a.conn.Refuse(m, acp.NewMethodNotFound(m.Method))
	}
}

func (a *Agent) call(ctx context.Context, method string, params any) (gjson.Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerLimit, errSilent)
	defer cancel()
	result, err := a.conn.Call(ctx, method, params)
	return result, a.explain(err)
}

// Profile is the profile that the agent was started from.
func (a *Agent) Profile() Profile { return a.profile }

// Version is the agent's own version, or "".
func (a *Agent) Version() string { return a.hello.Get("agentInfo.version").Str }

// PID is the root of the agent's process tree.
func (a *Agent) PID() int { return a.process.PID() }

// Done is closed once the agent and all that it started have ended, and its last event is delivered.
func (a *Agent) Done() <-chan struct{} { return a.done }

// Close ends the agent and all that it started, and waits for that. It must not be called from Handler.Event.
func (a *Agent) Close() {
	a.Cancel()
	a.process.Stop()
	<-a.done
}
