// Package model is a scripted model for real agents to talk to, on loopback. It speaks Anthropic Messages, OpenAI
// Chat, OpenAI Responses and Gemini, and turns each step of a script into a call of the agent's own tool.
//
//	server, err := model.Start(scriptPath, projectDir)
//	setup, err := model.Configure("goose", scratchHome, server.URL)
//	env := setup.Apply(os.Environ())
//
// Scripts are written as for the scripted agent (see agenttest), and read anew for each request. The steps are:
//
//	say TEXT             a line of the answer
//	say-result           say the result of the last tool call
//	read PATH            read a file
//	edit PATH OLD NEW    read the file, then replace OLD; for Codex, OLD and NEW must be whole lines
//	write PATH TEXT      create a file
//	shell COMMAND        run a command
//	mcp TOOL [JSON]      call a tool of the MCP server "lanehand"; SERVER/TOOL names another
//	todos ITEM...        set the todo list; Claude Code's tools only add to it, so its items are all pending
//	background COMMAND   start a command, and do not wait for it
//	delegate TEXT        start a subagent with a prompt, which another block can answer
//	question TEXT A B... ask the user to choose
//	together N           make the next N calls in one answer
//	tokens N             report N input tokens in this answer, as a full context would
//	header NAME VALUE    add an HTTP header to this answer
//	tool NAME JSON       call one of the agent's tools as given
//	wait FILE            answer only once FILE exists
//	hang                 never answer
//	fail STATUS TEXT     answer with an HTTP error
//
// Whether a call asks first is up to the agent, and the script goes on after a denial if the agent does. The place
// in a block comes from the conversation that the agent sends, so side requests and retries do not disturb it.
// A tool is searched for only if the agent has left it out of the request.
// Unless told otherwise, an answer counts as 1000 input tokens, 400 of them cached, and 50 output tokens.
package model

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

// Server is a running scripted model. GET URL/requests gives Requests as JSON.
type Server struct {
	URL string

	script, dir string
	http        *http.Server
	lastCall    atomic.Int64

	mu       sync.Mutex
	requests []Request
}

// Request is what an agent sent for one step of a turn.
type Request struct {
	Agent string `json:"agent"`
	// Prompt is all that the user has said in this turn, and Earlier what they said before it.
	Prompt  string `json:"prompt"`
	Earlier string `json:"earlier"`
	// Results holds the results of this turn's tool calls so far.
	Results []string `json:"results"`
	// Tools names the tools on offer.
	Tools []string `json:"tools"`
	// Body is the request itself.
	Body json.RawMessage `json:"body"`
}

// The tokens that every answer reports.
const (
	InputTokens  = 1000
	CachedTokens = 400
	OutputTokens = 50
)

// Start serves the script at scriptPath, whose relative paths are taken from dir.
func Start(scriptPath, dir string) (*Server, error) {
	if _, err := readScript(scriptPath); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{URL: "http://" + listener.Addr().String(), script: scriptPath, dir: dir}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /requests", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, s.Requests()) })
	routes.HandleFunc("/{agent}/{path...}", s.serve)
	s.http = &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }()
	return s, nil
}

// Close stops the server, and ends the requests that hang.
func (s *Server) Close() { _ = s.http.Close() }

// Requests lists the requests that followed the script, oldest first. Side requests, as for a title, are left out.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]Request{}, s.requests...)
}

// api is one model API: how to read a conversation from a request, and how to give an answer.
type api struct {
	suffix string
	read   func(body gjson.Result) conversation
	write  func(w http.ResponseWriter, body gjson.Result, a answer)
}

var apis = []api{
	{"/messages", readMessages, writeMessages},
	{"/chat/completions", readChat, writeChat},
	{"/responses", readResponses, writeResponses},
	{":streamGenerateContent", readGemini, streamGemini},
	{":generateContent", readGemini, writeGemini},
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	known := slices.IndexFunc(apis, func(a api) bool { return strings.HasSuffix(r.URL.Path, a.suffix) })
	if known < 0 || r.Method != http.MethodPost {
		// One reply does for every API's token count and list of models.
		writeJSON(w, object{
			"input_tokens": InputTokens, "totalTokens": InputTokens,
			"object": "list", "data": []object{{"id": "mock-model", "object": "model"}}, "models": []object{},
		})
		return
	}
	body, err := readBody(r)
	if err != nil {
		writeError(w, http.StatusBadRequest, err.Error())
		return
	}
	next, err := s.answer(r.Context(), r.PathValue("agent"), apis[known].read(body), body)
	maps.Copy(w.Header(), next.header)
	switch {
	case err != nil:
		writeError(w, http.StatusBadRequest, err.Error())
	case next.status != 0:
		writeError(w, next.status, next.text)
	case next.hangs:
		// A real model starts its stream at once, and goose cannot be cancelled until it has.
		writeEvents(w)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	default:
		apis[known].write(w, body, next)
	}
}

func readBody(r *http.Request) (body gjson.Result, err error) {
	var in io.Reader = r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		if in, err = gzip.NewReader(in); err != nil {
			return body, err
		}
	}
	text, err := io.ReadAll(in)
	if err == nil && !json.Valid(text) {
		err = fmt.Errorf("the request is not JSON; its encoding is %q", r.Header.Get("Content-Encoding"))
	}
	return gjson.ParseBytes(text), err
}

type object = map[string]any

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value)
}

func writeError(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	writeJSON(w, object{"type": "error", "error": object{"type": "invalid_request_error", "code": status, "message": message}})
}

// writeEvents sends server-sent events, each named after its "type" if it has one.
func writeEvents(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", toJSON(event))
	}
}

func toJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
