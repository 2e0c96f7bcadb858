// Package agenttest stands in for what tests cannot have: a scripted ACP agent here, and in the package model a
// scripted model for real agents to talk to.
//
// The scripted agent is a real process, started as "scripted-agent SCRIPT": build cmd/scripted-agent, or give Main to
// testscript.Main. It reads SCRIPT anew at each prompt.
//
//	# Settings come first.
//	models small large
//
//	on fix the build
//	    think The import is unused.
//	    edit main.go "import \"os\"\n" ""
//	    ask go vet ./...
//	    say Fixed.
//	on
//	    say I only fix builds.
//
// A prompt runs the first block whose text it contains; a bare "on" takes any prompt. Indentation means nothing.
// TEXT and COMMAND are the rest of the line, as it stands or as one Go string literal; any other argument is a word
// or a Go string literal. Paths are relative to the session's folder.
//
// Settings:
//
//	models ID...             offer models; the first is in use
//	modes ID...              offer modes; the first is in use (default: auto default plan bypassPermissions)
//	command NAME TEXT        announce a slash command
//	need-auth FILE           refuse sessions until FILE exists; authenticate creates it
//	fail-load                refuse to reload or fork a session
//	steering                 take messages in the middle of a turn; they count as prompts
//	cursors                  name the end of each turn, and fork there
//	no-http                  take MCP servers over stdio only
//	exit CODE TEXT           write TEXT to standard error and exit, at start
//
// Steps:
//
//	say TEXT                 a line of the answer; say-part sends TEXT with no line end
//	think TEXT               a thought
//	run COMMAND              run a shell command without asking; LANEHAND_PROMPT holds the prompt, LANEHAND_HISTORY all so far
//	ask COMMAND              ask permission, then run it
//	read PATH                read a file without asking
//	edit PATH OLD NEW        ask permission with a diff, then replace the first OLD
//	write PATH TEXT          ask permission with a diff, then write the file
//	mcp TOOL [JSON]          call a tool of the first MCP server and say the result; ask-mcp asks permission first
//	say-tools                say the names of that server's tools
//	todos ITEM...            set the todo list; an item starts with "+" if done and ">" if under way
//	usage IN OUT [DOLLARS]   spend tokens in this turn
//	context USED SIZE        report the context window
//	title TEXT               name the conversation
//	mode ID                  change mode unbidden
//	say-prompt               say the prompt, attachments included
//	log-prompt FILE          append the prompt to FILE
//	say-mode, say-model      say "mode: ID" or "model: ID"
//	say-history              say "history: " and this conversation's earlier prompts, joined by " | "
//	wait FILE                wait until FILE exists, or the turn is cancelled
//	afterwards FILE          end the turn, and play the remaining steps once FILE exists
//	hang                     wait until the turn is cancelled
//	freeze                   say "Frozen." and never end the turn, cancelled or not
//	burst N                  say the lines 1 to N, each in an update of its own
//	huge BYTES               say that much in one update
//	child FILE               leave a process behind that holds our pipes, and write its id to FILE
//	exit CODE TEXT           write TEXT to standard error and exit
//	fail TEXT                answer the prompt with an error
//	limit [TIME]             answer the prompt with a usage limit, which ends at a time in RFC 3339
//	stop REASON              end the turn with an ACP stop reason
//	update JSON              send a session/update as given
//	request METHOD JSON      send a request as given, and say the reply; notify sends a notification
//
// A denied step says "denied: " and its title, and the block goes on. In the mode bypassPermissions nothing asks.
// Conversations are kept in the system's temporary folder, so that another process can reload them.
package agenttest
