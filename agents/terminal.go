package agents

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/google/uuid"

	"lanehand/server/proc"
)

// Terminal says how to run an agent's own interface.
type Terminal struct {
	// Commands lists the ways to start it; the first that is installed is used.
	Commands [][]string
	// Args and Env are templates over Opening. Each line is an argument, or a NAME=value entry.
	Args, Env string
	// Create holds the arguments that make it print the id of a new conversation. With CreateOverACP, its ACP program
	// makes one. With neither, the conversation goes by a mark of ours.
	Create        []string
	CreateOverACP bool `toml:"create_over_acp"`
	// Records is a glob of the files in which it keeps conversations, named by their ids. Ours is the newest that has
	// the mark: in its name if the glob has {mark}, and otherwise near its start.
	Records string
	// TakesRules is true if the templates pass the Rules on, and TakesTools if they pass the Tools.
	TakesRules bool `toml:"takes_rules"`
	TakesTools bool `toml:"takes_tools"`
}

// Opening is one run of an agent's own interface.
type Opening struct {
	// Mark is from NewConversation. Resume is from FindConversation, or "" to start the conversation.
	Mark, Resume string
	Stance       Stance
	// Instructions is one line. InstructionsFile is a NAME.instructions.md that holds it, alone in its folder.
	Instructions, InstructionsFile string
	// Tools is the command of our MCP server, and Variables names those that it must inherit.
	Tools, Variables []string
	Rules
}

// Rules are patterns, in which "*" is any text, of commands and of files. A ban wins over asking, and asking over allowing.
type Rules struct {
	AllowCommands, AskCommands, DenyCommands []string
	// Files are written as gitignore would, and an absolute path starts with two slashes.
	AllowFiles, DenyFiles []string
}

// FindTerminal returns the start of the argv for the agent's own interface. The error is ErrNotFound or ErrUnsupported.
func (p Profile) FindTerminal(env proc.Env) (argv []string, err error) {
	if len(p.Terminal.Commands) == 0 {
		return nil, p.failure(ErrUnsupported, "has no interface of its own that Lanehand can run; talk to it with `lanehand run`")
	}
	// An agent in an unusual place has its other programs beside it.
	if len(p.Command) > 0 && filepath.IsAbs(p.Command[0]) {
		env = env.With("PATH=" + filepath.Dir(p.Command[0]) + string(os.PathListSeparator) + env.Get("PATH"))
	}
	for _, command := range slices.Backward(p.Terminal.Commands) {
		var path string
		if path, err = p.locate(command[:1], env, ""); err == nil {
			argv = slices.Concat([]string{path}, command[1:])
		}
	}
	if argv == nil {
		return nil, err
	}
	return argv, nil
}

// DetectTerminal is Detect for an agent's own interface, which may be installed without its ACP program.
func DetectTerminal(env proc.Env) (Profile, error) {
	return detect(func(p Profile) ([]string, error) { return p.FindTerminal(env) })
}

// TerminalCommand returns the command that runs the agent's own interface in launch.Dir, wrapped.
func TerminalCommand(launch Launch, opening Opening) (proc.Cmd, error) {
	terminal := launch.Profile.Terminal
	args, err := expandLines(terminal.Args, opening)
	if err != nil {
		return proc.Cmd{}, err
	}
	env, err := expandLines(terminal.Env, opening)
	if err != nil {
		return proc.Cmd{}, err
	}
	return launch.terminal(args, env)
}

func (l Launch) terminal(args, env []string) (proc.Cmd, error) {
	argv, err := l.Profile.FindTerminal(l.Env)
	if err != nil {
		return proc.Cmd{}, err
	}
	return l.wrap(proc.Cmd{Argv: append(argv, args...), Dir: l.Dir, Env: l.Env.With(env...)})
}

func expandLines(source string, data any) ([]string, error) {
	parsed, err := template.New("").Funcs(template.FuncMap{"json": toJSON, "each": formatEach, "dir": filepath.Dir}).Parse(source)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	err = parsed.Execute(&text, data)
	return strings.FieldsFunc(text.String(), func(r rune) bool { return r == '\n' }), err
}

// toJSON spells out percent signs, which a .cmd launcher on Windows cannot be given.
func toJSON(value any) string {
	text, _ := json.Marshal(value)
	return strings.ReplaceAll(string(text), "%", `\u0025`)
}

// formatEach takes pairs of a format and a list, and returns every item in its format.
func formatEach(pairs ...any) []string {
	all := []string{}
	for pair := range slices.Chunk(pairs, 2) {
		for _, item := range pair[1].([]string) {
			all = append(all, fmt.Sprintf(pair[0].(string), item))
		}
	}
	return all
}

// NewConversation returns the mark by which a terminal session's conversation is found again.
func NewConversation(ctx context.Context, launch Launch) (string, error) {
	switch terminal := launch.Profile.Terminal; {
	case terminal.CreateOverACP:
		agent, err := Start(ctx, launch)
		if err != nil {
			return "", err
		}
		defer agent.Close()
		err = agent.NewSession(ctx, nil)
		return agent.SessionID(), err
	case terminal.Create != nil:
		cmd, err := launch.terminal(terminal.Create, nil)
		if err != nil {
			return "", err
		}
		ctx, cancel := context.WithTimeout(ctx, answerLimit)
		defer cancel()
		id, err := proc.Output(ctx, cmd)
		if err != nil {
			return "", launch.Profile.failure(ErrFailed, "could not create a conversation: "+err.Error())
		}
		return string(bytes.TrimSpace(id)), nil
	}
	return uuid.NewString(), nil
}

var trailingUUID = regexp.MustCompile(`([0-9a-f-]{36})\.\w+$`)

// FindConversation returns the agent's id for the conversation with the mark, which was begun after since.
// It is "" if the agent has kept none, as when nothing was said.
func (p Profile) FindConversation(env proc.Env, mark string, since time.Time) (id string) {
	pattern := p.Terminal.Records
	if pattern == "" {
		return mark
	}
	files, _ := filepath.Glob(Expand(strings.Replace(pattern, "{mark}", mark, 1), env))
	for _, file := range files {
		info, err := os.Stat(file)
		name := trailingUUID.FindStringSubmatch(file)
		if err == nil && name != nil && !info.ModTime().Before(since) && (name[1] == mark || startHolds(file, mark)) {
			id, since = name[1], info.ModTime()
		}
	}
	return id
}

func startHolds(path, text string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 256<<10))
	return bytes.Contains(start, []byte(text))
}
