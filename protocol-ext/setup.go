package ext

var (
	// SetupList lists the agents that Lanehand knows, and where each was found. It starts none of them.
	SetupList = method[None, []AgentSetup]("setup/list")
	// SetupInstall installs an agent's npm package, at the tested version, into the user's data folder.
	SetupInstall = method[AgentRef, AgentSetup]("setup/install")
	// SetupSandbox installs the sandbox of macOS, if that is missing, and checks the sandbox on any system.
	SetupSandbox = method[None, Check]("setup/sandbox")
	// SetupPick makes an agent the user's default, and can give it a command of the user's own.
	SetupPick = method[AgentPick, AgentSetup]("setup/pick")
	// SetupVet says what is wrong with a pick, as it is typed. It starts and stores nothing.
	SetupVet = method[AgentPick, None]("setup/vet")
	// SetupCheck starts an agent and opens a session, to see whether it is ready. No prompt is sent.
	SetupCheck = method[AgentRef, Readiness]("setup/check")
	// SetupSignIn signs in by one of the agent's own methods, and returns when the user has done so.
	SetupSignIn = method[SignIn, SignInStep]("setup/signIn")
	// SetupKey says where an agent's API key comes from. With neither a key nor a variable, it is forgotten.
	SetupKey = method[APIKey, AgentSetup]("setup/key")
	// SetupRegister adds `lanehand mcp` to an agent's own configuration, for when it is started elsewhere.
	SetupRegister = method[AgentRef, AgentSetup]("setup/register")
	// Doctor checks the tools, the settings and the default agent, or the agent named.
	Doctor = method[AgentRef, []Check]("doctor")
	// DoctorScratch makes a scratch repository for `doctor/live`. Its caller deletes the folder above it afterwards.
	DoctorScratch = method[None, Folder]("doctor/scratch")
	// DoctorLive runs a small task in such a repository, through that one's daemon, and judges each step. It spends tokens.
	DoctorLive = method[AgentRef, []Check]("doctor/live")

	// TerminalOpen prepares a session in the agent's own interface. Editors run `lanehand session open`, which calls it.
	TerminalOpen = method[OpenTerminal, TerminalLaunch]("terminal/open")
	// TerminalHold marks a terminal session as running until `terminal/close`, or until its client is gone.
	TerminalHold = method[SessionRef, None]("terminal/hold")
	// TerminalClose follows the agent's exit: what it changed goes to review, and its token stops working.
	TerminalClose = method[SessionRef, Session]("terminal/close")
)

// AgentRef names an agent. Without a name it is the default one.
type AgentRef struct {
	Agent string `json:"agent,omitzero"`
}

// AgentSetup is how an agent stands on this machine.
type AgentSetup struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Support is "tested", "documented" for one that follows its documentation only, or "unknown" for the user's own.
	Support string `json:"support"`
	// Default marks the agent that a new session gets.
	Default bool `json:"default"`
	// Command starts it. It is empty if the agent was not found, and Problem then says what to do.
	Command []string `json:"command"`
	Problem string   `json:"problem,omitzero"`
	// Package is what `setup/install` would install.
	Package string `json:"package,omitzero"`
	// Key says where its API key comes from, if Lanehand supplies one: "keychain", or "$" and a variable's name.
	Key string `json:"key,omitzero"`
	// Registered is true if its own configuration has `lanehand mcp`.
	Registered bool          `json:"registered"`
	Actions    []SetupAction `json:"actions"`
}

// SetupAction is something that the user may do for an agent now.
type SetupAction string

// The actions on an agent. With openTerminal, `lanehand session open --agent ID` runs its own interface.
const (
	CanInstall      SetupAction = "install"
	CanPick         SetupAction = "pick"
	CanGiveKey      SetupAction = "key"
	CanRegister     SetupAction = "register"
	CanOpenTerminal SetupAction = "openTerminal"
)

// AgentPick chooses an agent.
type AgentPick struct {
	Agent string `json:"agent"`
	// Command is a whole command line. Path is only the program, for a known agent in an unusual place.
	Command []string `json:"command,omitzero"`
	Path    string   `json:"path,omitzero"`
	// Line is Command as a shell would read it, with quotes.
	Line string `json:"line,omitzero"`
	// Trial leaves the default as it is, and stores a command only if the agent starts with it.
	Trial bool `json:"trial,omitzero"`
}

// Readiness is what starting an agent showed.
type Readiness struct {
	Agent   string `json:"agent"`
	Version string `json:"version,omitzero"`
	Ready   bool   `json:"ready"`
	// SignedOut is true if signing in or an API key is what it lacks.
	SignedOut bool `json:"signedOut"`
	// Problem says why it is not ready, and what to do.
	Problem string `json:"problem,omitzero"`
	// Methods are the agent's own ways to sign in.
	Methods []Choice `json:"methods"`
}

// SignIn picks one of an agent's ways to sign in.
type SignIn struct {
	Agent  string `json:"agent"`
	Method string `json:"method"`
}

// SignInStep is what is left to do. Check the agent again afterwards.
type SignInStep struct {
	// Argv, if present, must be run in a terminal, with the NAME=value entries of Env added.
	Argv []string `json:"argv,omitzero"`
	Env  []string `json:"env,omitzero"`
}

// APIKey gives an agent's key, or the variable that holds it. A key goes to the system keychain and nowhere else.
type APIKey struct {
	Agent    string `json:"agent"`
	Key      string `json:"key,omitzero"`
	Variable string `json:"variable,omitzero"`
}

// Check is one finding of the doctor.
type Check struct {
	Name string `json:"name"`
	// Level is info when all is well.
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
	// Next is the step that mends it.
	Next string `json:"next,omitzero"`
	// Remedy is that step, where an editor can take it.
	Remedy Remedy `json:"remedy,omitzero"`
}

// OpenTerminal names the terminal session to resume or, without one, describes a new one.
type OpenTerminal struct {
	Session string `json:"session,omitzero"`
	Agent   string `json:"agent,omitzero"`
	Mode    Mode   `json:"mode,omitzero"`
}

// TerminalLaunch is the command that runs a terminal session.
type TerminalLaunch struct {
	Session string   `json:"session"`
	Argv    []string `json:"argv"`
	Dir     string   `json:"dir"`
	// Env is the whole environment. It may hold an API key, so it must not be shown or logged.
	Env []string `json:"env"`
	// Notices are for the user to read first.
	Notices []Notice `json:"notices"`
}
