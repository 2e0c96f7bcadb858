// Package policy decides what an agent may do unasked. It does no I/O and has no clock.
package policy

import (
	"fmt"

	ext "lanehand/protocol-ext"
)

// Judge holds all that a decision depends on.
type Judge struct {
	Mode  ext.Mode
	Rules Rules
	// CommitMode is the setting that says whether agents may commit through us.
	CommitMode string
	// Contained is true when the sandbox bounds whatever the agent runs.
	Contained bool
	// Tested is true when the testing regimen runs the agent's tests unasked anyway.
	Tested bool
	// Root is the real path of the checkout, and Writable those of the other folders that the agent may work in.
	Root     string
	Writable []string
	// Unkept are the real paths of the files and folders that no snapshot holds, so that a write to one cannot be undone.
	Unkept []string
	// Project is where relative globs start, and Home is what "~" stands for.
	Project, Home string
	// Real resolves ".." and symlinks in an absolute path, which need not exist.
	Real func(path string) string
}

const discretion = "discretion"

// Action is something that an agent wants to do.
type Action struct {
	Kind Kind
	// Tool is the name that rules know a tool by.
	Tool string
	// Paths are absolute. For an Edit, none means unknown.
	Paths []string
	// Command is the shell text of a Run, or "" if unknown, and Dir is where it starts.
	Command, Dir string
}

// Kind is what an action does.
type Kind int

// The kinds of action.
const (
	// Unknown is a tool of the agent's own that we know nothing about.
	Unknown Kind = iota
	// Read changes nothing in the checkout, and runs none of its code.
	Read
	// Fetch reads from the network.
	Fetch
	Edit
	// Run is a shell command.
	Run
	// Launch is a tool of ours, or a plugin, that runs a program in the session's sandbox.
	Launch
	Commit
	// Query is a tool of the user's MCP servers that says that it only reads, and Call is any other.
	Query
	Call
	// LeaveMode is the agent's wish to go into another mode of its own.
	LeaveMode
)

// Verdict is a decision and its ground.
type Verdict struct {
	Outcome Outcome
	// Why names the mode or rule that decided, or what made it necessary to ask.
	Why string
	// Remember is what "always" would store. It is empty if no rule could spare this question.
	Remember []Rule
}

// Outcome is ordered from lenient to strict.
type Outcome int

// The outcomes.
const (
	Allow Outcome = iota
	Ask
	Deny
)

// Decide judges one action.
func (j Judge) Decide(action Action) Verdict {
	var parsed script
	if action.Kind == Run {
		parsed = j.parse(action.Command, action.Dir)
	}
	if rule, denied := j.denial(action, parsed); denied {
		return verdict(Deny, "the deny rule `%s`", rule)
	}
	switch {
	case action.Kind == LeaveMode:
		return verdict(Deny, "%s mode, which only the user can change", j.Mode)
	case action.Kind == Commit && j.CommitMode != discretion:
		return verdict(Deny, "the settings: the commit mode is %s, so commits are not up to the agent", j.CommitMode)
	case j.Mode == ext.ModeUnrestricted:
		return j.byMode(Allow)
	case j.Mode == ext.ModeChat:
		return verdict(Deny, "chat mode, which has no tools")
	case action.Kind == Read:
		return j.read(action.Paths)
	case j.Mode == ext.ModePlan:
		return j.plan(action, parsed)
	case j.Mode == ext.ModeManual:
		return verdict(Ask, "manual mode asks about everything but reading")
	case action.Kind == Edit:
		return j.edit(action.Paths)
	case action.Kind == Run:
		return j.run(parsed)
	}
	return j.tool(action)
}

func (j Judge) plan(action Action, parsed script) Verdict {
	switch action.Kind {
	case Fetch, Query:
		return j.tool(action)
	case Run:
		if parsed.onlyReads() {
			return verdict(Allow, "plan mode, as it only reads")
		}
		// Only the sandbox can promise that a pre-approved command leaves the checkout alone.
		if v := j.run(parsed); j.Contained && v.Outcome == Allow {
			return v
		}
	case Launch:
		if j.Contained {
			return j.tool(action)
		}
	}
	return verdict(Deny, "plan mode, which only reads")
}

func (j Judge) tool(action Action) Verdict {
	if rule, ok := matchName(j.Rules.Tools, action.Tool); ok {
		return verdict(Allow, "the rule `%s`", Rule{UseTool, rule})
	}
	if action.Kind == Commit {
		return verdict(Allow, "the commit mode, which is %s", j.CommitMode)
	}
	if j.Mode == ext.ModeAuto && (action.Kind == Fetch || action.Kind == Query || action.Kind == Launch && j.Contained) {
		return j.byMode(Allow)
	}
	if j.Mode == ext.ModeAuto && j.Tested && action.Tool == "test_run" {
		return verdict(Allow, "the testing regimen, which runs tests anyway")
	}
	if action.Tool == "" {
		return verdict(Ask, "the agent does not say what this does")
	}
	v := verdict(Ask, "no rule allows the tool %s", action.Tool)
	v.Remember = []Rule{{UseTool, escapeGlob(action.Tool)}}
	return v
}

func (j Judge) byMode(outcome Outcome) Verdict { return verdict(outcome, "%s mode", j.Mode) }

func verdict(outcome Outcome, format string, args ...any) Verdict {
	return Verdict{Outcome: outcome, Why: fmt.Sprintf(format, args...)}
}
