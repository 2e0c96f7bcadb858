package agenttest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"

	"lanehand/agents/agenttest/internal/script"
)

// turn is one prompt being played.
type turn struct {
	*agent
	ctx    context.Context
	prompt string
	reply  object
	calls  int
}

var errStop = errors.New("the script ends the turn")

func (a *agent) prompt(ctx context.Context, s script.Script, prompt string) (object, error) {
	a.change(func(c *conversation) { c.prompts = append(c.prompts, prompt) })
	block, err := s.BlockFor(prompt)
	err = errors.Join(err, a.current().save())
	t := &turn{agent: a, ctx: ctx, prompt: prompt, reply: object{"stopReason": "end_turn"}}
	if err == nil {
		a.change(func(c *conversation) { c.working = true })
		err = t.play(block.Steps)
		a.change(func(c *conversation) { c.working = false })
	}
	if _, named := s.Setting("cursors"); named {
		a.update("cursor_update", object{
			"cursorId": strconv.Itoa(len(a.current().prompts)), "capabilities": object{"fork": object{}}, "anchor": object{"position": "after"},
		})
	}
	switch {
	case ctx.Err() != nil:
		return object{"stopReason": "cancelled"}, nil //nolint:nilerr // ACP answers a cancelled prompt with a result
	case errors.Is(err, errStop):
		return t.reply, nil
	}
	return t.reply, err
}

func (t *turn) play(steps []step) (err error) {
	for i := 0; i < len(steps) && err == nil && t.ctx.Err() == nil; i++ {
		if steps[i].Verb == "afterwards" {
			later := &turn{agent: t.agent, ctx: context.WithoutCancel(t.ctx), prompt: t.prompt, reply: object{}, calls: t.calls}
			go func() { _ = later.play(append([]step{{Verb: "wait", Rest: steps[i].Rest}}, steps[i+1:]...)) }()
			return nil
		}
		err = stepVerbs[steps[i].Verb](t, steps[i])
	}
	return err
}

type step = script.Step

func readScript(path string) (script.Script, error) {
	settings := []string{"models", "modes", "command", "need-auth", "fail-load", "steering", "cursors", "no-http", "exit"}
	return script.Read(path, settings, slices.AppendSeq([]string{"afterwards"}, maps.Keys(stepVerbs)))
}

var stepVerbs = map[string]func(*turn, step) error{
	"say":      plain(func(t *turn, s step) { t.say(s.Text()) }),
	"say-part": plain(func(t *turn, s step) { t.sayPart(s.Text()) }),
	"think":    plain(func(t *turn, s step) { t.update("agent_thought_chunk", object{"content": textBlock(s.Text())}) }),
	"title":    plain(func(t *turn, s step) { t.update("session_info_update", object{"title": s.Text()}) }),
	"update":   plain(func(t *turn, s step) { t.send(json.RawMessage(s.Rest)) }),
	"todos":    plain(func(t *turn, s step) { t.update("plan", object{"entries": s.Todos()}) }),
	"mode":     plain((*turn).switchMode),

	"say-prompt": plain(func(t *turn, _ step) { t.say(t.prompt) }),
	"say-mode":   plain(func(t *turn, _ step) { t.say("mode: " + t.current().mode) }),
	"say-model":  plain(func(t *turn, _ step) { t.say("model: " + t.current().model) }),
	"say-history": plain(func(t *turn, _ step) {
		prompts := t.current().prompts
		t.say("history: " + strings.Join(prompts[:len(prompts)-1], " | "))
	}),
	"log-prompt": (*turn).logPrompt,

	"run":       func(t *turn, s step) error { return t.perform(t.shell(s)) },
	"ask":       func(t *turn, s step) error { return t.askFirst(t.shell(s)) },
	"read":      func(t *turn, s step) error { return t.perform(t.read(s)) },
	"mcp":       func(t *turn, s step) error { return t.perform(t.mcpCall(s)) },
	"ask-mcp":   func(t *turn, s step) error { return t.askFirst(t.mcpCall(s)) },
	"edit":      (*turn).edit,
	"write":     (*turn).write,
	"say-tools": (*turn).sayTools,
	"child":     (*turn).leaveChild,

	"usage":   (*turn).usage,
	"context": (*turn).reportContext,
	"burst":   (*turn).burst,
	"huge":    (*turn).huge,
	"request": (*turn).request,
	"notify": func(t *turn, s step) error {
		method, params := s.Shift()
		return t.conn.Notify(t.ctx, method, json.RawMessage(params.Rest))
	},

	"wait":   plain((*turn).wait),
	"hang":   plain(func(t *turn, _ step) { <-t.ctx.Done() }),
	"freeze": plain(func(t *turn, _ step) { t.say("Frozen."); select {} }),
	"exit":   plain(func(t *turn, s step) { t.conn.Flush(); exit(s) }),
	"fail":   func(_ *turn, s step) error { return errors.New(s.Text()) },
	"limit": func(_ *turn, s step) error {
		if resets := s.Text(); resets != "" {
			return &acp.RequestError{Code: -32003, Message: "Come back later", Data: json.RawMessage(fmt.Sprintf(`{"resetsAt": %q}`, resets))}
		}
		return &acp.RequestError{Code: -32603, Message: "You've hit your usage limit. It resets at 5pm."}
	},
	"stop": func(t *turn, s step) error { t.reply["stopReason"] = s.Text(); return errStop },
}

func plain(do func(*turn, step)) func(*turn, step) error {
	return func(t *turn, s step) error { do(t, s); return nil }
}

func (t *turn) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(t.current().dir, path)
}

func (t *turn) switchMode(s step) {
	t.change(func(c *conversation) { c.mode = s.Text() })
	t.update("current_mode_update", object{"currentModeId": s.Text()})
}

func (t *turn) logPrompt(s step) error {
	log, err := os.OpenFile(t.resolve(s.Text()), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = log.WriteString(t.prompt + "\n")
	return errors.Join(err, log.Close())
}

const windowSize = 200_000

func (t *turn) usage(s step) error {
	var in, out int
	var dollars float64
	if n, err := fmt.Sscan(s.Rest, &in, &out, &dollars); n < 2 {
		return fmt.Errorf("usage %s: %w", s.Rest, err)
	}
	t.reply["usage"] = object{"inputTokens": in, "outputTokens": out, "totalTokens": in + out}
	if dollars > 0 {
		t.change(func(c *conversation) { c.dollars += dollars })
		t.update("usage_update", object{"used": in + out, "size": windowSize, "cost": object{"amount": t.current().dollars, "currency": "USD"}})
	}
	return t.current().save()
}

func (t *turn) reportContext(s step) error {
	var used, size int
	_, err := fmt.Sscan(s.Rest, &used, &size)
	t.update("usage_update", object{"used": used, "size": size})
	return err
}

// burst formats its updates itself, so that a benchmark measures the reader and not this writer.
func (t *turn) burst(s step) error {
	count, err := strconv.Atoi(s.Rest)
	t.conn.Flush()
	var lines []byte
	for i, id := 1, t.current().id; i <= count; i++ {
		lines = fmt.Appendf(lines, `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":%q,"update":`+
			`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"%d\n"}}}}`+"\n", id, i)
	}
	_, failed := os.Stdout.Write(lines)
	return errors.Join(err, failed)
}

func (t *turn) huge(s step) error {
	size, err := strconv.Atoi(s.Rest)
	const line = "A long answer, made of many lines that are all like this one.\n"
	t.sayPart(strings.Repeat(line, size/len(line)+1)[:size])
	return err
}

func (t *turn) request(s step) error {
	method, params := s.Shift()
	result, err := t.conn.Call(t.ctx, method, json.RawMessage(params.Rest))
	if refusal, ok := errors.AsType[*acp.RequestError](err); ok {
		t.say(fmt.Sprintf("error %d", refusal.Code))
		return nil
	}
	t.say(result.Raw)
	return err
}

func (t *turn) wait(s step) {
	for !exists(t.resolve(s.Text())) && t.ctx.Err() == nil {
		time.Sleep(20 * time.Millisecond)
	}
}
