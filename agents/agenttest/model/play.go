package model

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lanehand/agents/agenttest/internal/script"
)

// answer is one reply of the model: some text, then perhaps calls. With a status it is an HTTP error.
type answer struct {
	id     string
	text   string
	calls  []call
	status int
	hangs  bool
	// tokens is the input that it reports.
	tokens int
	header http.Header
}

func (a answer) callID(i int) string { return fmt.Sprintf("%s_%d", a.id, i) }

func readScript(path string) (script.Script, error) {
	return script.Read(path, nil, []string{
		"say", "say-result", "read", "edit", "write", "shell", "background", "mcp", "todos", "delegate", "question", "tool",
		"together", "tokens", "header", "wait", "hang", "fail",
	})
}

func (s *Server) answer(ctx context.Context, agentID string, c conversation, body gjson.Result) (answer, error) {
	next := answer{id: fmt.Sprintf("call_%d", s.lastCall.Add(1)), tokens: InputTokens, header: http.Header{}}
	agent, err := lookup(agentID)
	if err != nil {
		return next, err
	}
	if !slices.Contains(c.tools, agent.Marker) {
		next.text = "Scripted reply"
		return next, nil
	}
	parsed, err := readScript(s.script)
	if err != nil {
		return next, err
	}
	start, prompt, block, err := c.currentTurn(parsed)
	results := textsOf(c.items[prompt:], toolResult)
	s.mu.Lock()
	s.requests = append(s.requests, Request{
		Agent: agentID, Tools: c.tools, Body: json.RawMessage(body.Raw), Results: results,
		Prompt:  strings.Join(textsOf(c.items[start:], fromUser), "\n"),
		Earlier: strings.Join(textsOf(c.items[:start], fromUser), "\n"),
	})
	s.mu.Unlock()
	if err != nil {
		return next, err
	}
	made := slices.DeleteFunc(textsOf(c.items[prompt:], toolCall), func(name string) bool { return name == agent.Search })
	next, err = s.play(ctx, agent, block.Steps, len(made), results, next)
	if len(next.calls) == 1 {
		next.calls[0] = agent.searchFirst(next.calls[0], c)
	}
	return next, err
}

// play skips the steps that led to the calls made so far, and goes on to the next call.
func (s *Server) play(ctx context.Context, agent agent, steps []script.Step, made int, results []string, next answer) (answer, error) {
	together := 1
	for _, step := range steps {
		calls, err := agent.calls(step, s.resolve)
		if err != nil {
			return next, err
		}
		if made < len(calls) {
			next.calls = append(next.calls, calls[made])
			if len(next.calls) == together {
				return next, nil
			}
			continue
		}
		if made > 0 {
			made -= len(calls)
			continue
		}
		switch step.Verb {
		case "say":
			next.text += step.Text() + "\n"
		case "say-result":
			next.text += strings.Join(results[max(0, len(results)-1):], "") + "\n"
		case "together":
			together, err = strconv.Atoi(step.Rest)
		case "tokens":
			next.tokens, err = strconv.Atoi(step.Rest)
		case "header":
			name, value := step.Shift()
			next.header.Set(name, value.Text())
		case "wait":
			waitFor(ctx, s.resolve(step.Text()))
		case "hang":
			next.hangs = true
			return next, nil
		case "fail":
			status, rest := step.Shift()
			next.text = rest.Text()
			next.status, err = strconv.Atoi(status)
			return next, err
		}
		if err != nil {
			return next, err
		}
	}
	// Agents ask again when an answer is empty.
	next.text = cmp.Or(next.text, "Done.")
	return next, nil
}

func (s *Server) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.dir, path)
}

func waitFor(ctx context.Context, path string) {
	for ctx.Err() == nil {
		if _, err := os.Stat(path); err == nil {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}
