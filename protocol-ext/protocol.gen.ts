// Code generated from protocol-ext/*.go by `go generate ./protocol-ext`. DO NOT EDIT.

export interface Methods {
  /** Returns what agents have last said of their accounts' limits. */
  "lanehand/account/list": { params: None; result: Account[] };
  /** Lists the actions that work on any code, the user's own last. */
  "lanehand/action/list": { params: None; result: ActionChoice[] };
  /** Starts a session that does an editor action. For filing or dismissing a finding, there is no session. */
  "lanehand/action/run": { params: Action; result: Accepted };
  /** Lists the agents that a session can use. */
  "lanehand/agent/list": { params: None; result: AgentChoice[] };
  /** Returns goals, queues and counts. `task/list` has the tasks. */
  "lanehand/board": { params: None; result: Board };
  /** Returns the names of the local branches, latest first. */
  "lanehand/branch/list": { params: None; result: string[] };
  /** Removes worktrees, snapshots and caches. It refuses while work has not landed. */
  "lanehand/clean": { params: None; result: Cleaned };
  /** Lists the errors and warnings of a file, of a folder, or without a path of what is uncommitted. */
  "lanehand/code/diagnostics": { params: CodePath; result: CodeAnswer };
  /** Lists a file's declarations with their lines. */
  "lanehand/code/outline": { params: CodePath; result: CodeAnswer };
  /** Finds a symbol by name: its definition, signature, source and uses. */
  "lanehand/code/symbol": { params: CodeName; result: CodeAnswer };
  /** Ends the daemon only if nothing runs and no other client is attached, so that a newer one can start. */
  "lanehand/daemon/retire": { params: None; result: DaemonInfo };
  /** Describes the running daemon. */
  "lanehand/daemon/status": { params: None; result: DaemonInfo };
  /** Ends the daemon. Running turns are interrupted, and can be resumed. */
  "lanehand/daemon/stop": { params: None; result: DaemonInfo };
  /** Changes breakpoints, and when exceptions stop the program. */
  "lanehand/debug/break": { params: DebugBreaks; result: DebugState };
  /** Evaluates an expression, or in Python runs statements, in a frame of the stopped program. */
  "lanehand/debug/eval": { params: DebugQuery; result: DebugState };
  /** Launches a program or one test under its debugger, and returns at the first stop. A test also stops where it fails. */
  "lanehand/debug/start": { params: DebugLaunch; result: DebugState };
  /** Moves the program, and returns at the next stop. */
  "lanehand/debug/step": { params: DebugMove; result: DebugState };
  /** Ends a program and its debugger. */
  "lanehand/debug/stop": { params: DebugRef; result: DebugState };
  /** Returns what was allowed and denied, and by whom or by which rule, oldest first. */
  "lanehand/decision/list": { params: DecisionRange; result: Decision[] };
  /** Checks the tools, the settings and the default agent, or the agent named. */
  "lanehand/doctor": { params: AgentRef; result: Check[] };
  /** Runs a small task in such a repository, through that one's daemon, and judges each step. It spends tokens. */
  "lanehand/doctor/live": { params: AgentRef; result: Check[] };
  /** Makes a scratch repository for `doctor/live`. Its caller deletes the folder above it afterwards. */
  "lanehand/doctor/scratch": { params: None; result: Folder };
  /** Checks each step on the way to a worker, and then the agent there. */
  "lanehand/doctor/worker": { params: WorkerRef; result: Check[] };
  /** Carries Lanehand's own writes to a file over to an editor's copy of it. */
  "lanehand/document/catchUp": { params: StaleCopy; result: FreshCopy };
  /** Reports a save, so that it is not taken for the work of an agent whose turn is running. */
  "lanehand/document/saved": { params: Save; result: None };
  /** Adds text and attachments to a draft, whoever is typing in it. */
  "lanehand/draft/add": { params: Draft; result: None };
  /** Returns what the user has written in a session and not sent. With no session, it is the draft for a new one. */
  "lanehand/draft/get": { params: SessionRef; result: Draft };
  /** Replaces a draft, and returns it as it is stored. */
  "lanehand/draft/set": { params: Draft; result: Draft };
  /** Reports something that a review has found. */
  "lanehand/finding/add": { params: Finding; result: Finding };
  /** Lists the open findings, at the lines that they are on in the files now. It leaves out those whose file is gone. */
  "lanehand/finding/list": { params: None; result: Finding[] };
  /** Keeps a token for the repository's forge in the system keychain, or removes it for "". */
  "lanehand/forge/token": { params: Token; result: Notice };
  /** Removes a goal. Its tasks stay, under none. */
  "lanehand/goal/remove": { params: TaskRef; result: None };
  /** Creates a goal, or changes the one with this id. */
  "lanehand/goal/save": { params: GoalChanges; result: Goal };
  /** Removes a remembered rule, and returns those that are left. */
  "lanehand/grant/forget": { params: GrantRef; result: Grant[] };
  /** Returns the rules that the user had remembered, for the project and for open sessions. */
  "lanehand/grant/list": { params: None; result: Grant[] };
  /** Opens a connection to the daemon's socket. The language server sends it for its editor. */
  "lanehand/hello": { params: Greeting; result: DaemonInfo };
  /** Makes a draft of each issue that has no task yet, and returns the tasks of all. */
  "lanehand/issue/import": { params: Import; result: Task[] };
  /** Returns the forge's open issues, newest first. */
  "lanehand/issue/list": { params: None; result: Issue[] };
  /** Puts the Manager's own question to the user once its turn has ended. */
  "lanehand/manager/ask": { params: AgentNote; result: None };
  /** Lists what the scheduler and the Manager's agent have done to tasks, newest first. */
  "lanehand/manager/changes": { params: None; result: ManagerChange[] };
  /** Describes the Manager. */
  "lanehand/manager/get": { params: None; result: Manager };
  /** Checks changes, which are made if the turn then ends well. */
  "lanehand/manager/propose": { params: Proposals; result: None };
  /** Describes the board, or one task, to the Manager's agent. */
  "lanehand/manager/read": { params: TaskRef; result: AgentNote };
  /** Takes one change back. One that no longer applies is refused, with code 4009 and the reason. */
  "lanehand/manager/revert": { params: TaskRef; result: ManagerChange };
  /** Has the Manager's agent break a goal into tasks, and returns them. */
  "lanehand/manager/split": { params: Split; result: Task[] };
  /** Turns the Manager on or off for this repository, whatever the settings say. Turning it on starts a new run, with a whole budget. */
  "lanehand/manager/switch": { params: Switch; result: Manager };
  /** Puts a question about the board to the Manager's agent, in a conversation of its own. */
  "lanehand/manager/talk": { params: AgentNote; result: Accepted };
  /** Lists the plans that others have shared in the caller's project. They are only to be read, and never run. */
  "lanehand/plan/shared": { params: None; result: SharedPlan[] };
  /** Says whether an editor's window has the focus. While none has, notices go to the desktop and beyond. */
  "lanehand/presence": { params: Switch; result: None };
  /** Pushes one branch, and opens or updates its pull request. */
  "lanehand/publish": { params: Publication; result: Published };
  /** Says what `publish` would push, and what its pull request would say. It changes nothing. */
  "lanehand/publish/preview": { params: Publication; result: Preview };
  /** Queues a task on a pull request's branch, for its failed checks and the comments that have had none. */
  "lanehand/pull/fix": { params: PullRef; result: Task };
  /** Asks the forge about the pull request of one branch or goal, and returns it. */
  "lanehand/pull/get": { params: PullRef; result: Pull };
  /** Asks the forge about the pull requests of published branches, and returns them. */
  "lanehand/pull/list": { params: None; result: Pull[] };
  /** Takes a pull request's failed checks and comments as dealt with. */
  "lanehand/pull/seen": { params: PullRef; result: Pull };
  /** Answers a question. */
  "lanehand/question/answer": { params: Answer; result: None };
  /** Lists everything that waits on the user, oldest first. */
  "lanehand/question/list": { params: None; result: Question[] };
  /** Removes a queue that has no open task, and its worktree. */
  "lanehand/queue/remove": { params: TaskRef; result: RemovedQueue };
  /** Creates a queue, or changes the one of this name. */
  "lanehand/queue/save": { params: QueueChanges; result: Queue };
  /** Describes the Manager's run, or all tasks if it has never run. */
  "lanehand/report": { params: None; result: Report };
  /** Adds feedback for the agent, or rewrites a comment that has not been sent. */
  "lanehand/review/comment": { params: NewComment; result: Comment };
  /** Asks the agent for tests of the new lines that no passing test runs. Unsent comments go with that. */
  "lanehand/review/cover": { params: ReviewQuery; result: Finished };
  /** Says that the file is about to be saved from within the review. What changes until `review/editEnd` becomes accepted hunks, marked as the user's. */
  "lanehand/review/editBegin": { params: ReviewEdit; result: None };
  /** Says that the file has been saved. */
  "lanehand/review/editEnd": { params: ReviewFileRef; result: None };
  /** Ends a round: unsent comments go to the agent, and without any the hunks that are not rejected are committed. */
  "lanehand/review/finish": { params: Finish; result: Finished };
  /** Sets the verdict of hunks. A rejected hunk leaves the file at once, and accepting it brings it back. */
  "lanehand/review/judge": { params: Judgement; result: Judged };
  /** Lists the open reviews. It looks at the caller's checkout afresh, so call it when files have changed. */
  "lanehand/review/list": { params: None; result: Reviews };
  /** Lists the reviews that a name stands for: those of a goal's or a queue's tasks in order, or else that one. */
  "lanehand/review/members": { params: TaskRef; result: string[] };
  /** Returns a review as the files are now. */
  "lanehand/review/show": { params: ReviewQuery; result: Review };
  /** Opens a review of whatever is uncommitted. From a session that has changes of its own, it returns that session's review. */
  "lanehand/review/start": { params: NewReview; result: ReviewSummary };
  /** Runs the tests of a review as it is now, with no budget, and returns when they have ended. It goes on with those that the budget left out. */
  "lanehand/review/test": { params: ReviewQuery; result: ReviewSummary };
  /** Returns one side of a file, for a diff editor whose right side is the file itself. */
  "lanehand/review/text": { params: SideRef; result: SideText };
  /** Deletes a comment that has not been sent. */
  "lanehand/review/uncomment": { params: CommentRef; result: None };
  /** Stops the running turn. Follow-ups that were waiting go back to the draft, and their texts are returned. */
  "lanehand/session/cancel": { params: SessionRef; result: Unsent };
  /** Starts a fresh conversation. The old one stays, as a closed session. */
  "lanehand/session/clear": { params: SessionRef; result: Session };
  /** Ends a session's agent and puts the session away. Nothing is deleted. */
  "lanehand/session/close": { params: SessionRef; result: Session };
  /** Has the agent shorten its context. */
  "lanehand/session/compact": { params: SessionRef; result: Accepted };
  /** Returns a stretch of a conversation, with long texts cut. */
  "lanehand/session/entries": { params: EntryRange; result: Transcript };
  /** Returns one entry whole. */
  "lanehand/session/entry": { params: EntryRef; result: Entry };
  /** Starts a new session from a point of an earlier one, which stays as it is. */
  "lanehand/session/fork": { params: Fork; result: Rewound };
  /** Returns one session. */
  "lanehand/session/get": { params: SessionRef; result: Session };
  /** Returns the open conversation of the caller's checkout that was used last. Tasks' sessions do not count. */
  "lanehand/session/latest": { params: None; result: Session };
  /** Lists sessions, closed ones too, oldest first. */
  "lanehand/session/list": { params: None; result: Session[] };
  /** Creates a conversation. Its agent starts with the first prompt. */
  "lanehand/session/new": { params: NewSession; result: Session };
  /** Sends a prompt, and returns once it is stored. While the agent works, it joins the running turn if the agent can take it there, and otherwise waits as a follow-up. */
  "lanehand/session/prompt": { params: Prompt; result: Accepted };
  /** Takes back a follow-up that waits. */
  "lanehand/session/recall": { params: Recall; result: Session };
  /** Brings a closed session back. */
  "lanehand/session/reopen": { params: SessionRef; result: Session };
  /** Asks the agent to carry on with a turn that was interrupted or has failed. Work that it has done is not asked for again. */
  "lanehand/session/resume": { params: SessionRef; result: Accepted };
  /** Takes a conversation and its files back to before a turn, whose prompt returns to the draft. It is refused, with code 4009, if the user has since changed the same lines. */
  "lanehand/session/rewind": { params: Rewind; result: Rewound };
  /** Renames a session or changes its mode, model or agent. */
  "lanehand/session/update": { params: SessionChanges; result: Session };
  /** Returns when a turn has ended. */
  "lanehand/session/wait": { params: Accepted; result: TurnResult };
  /** Adds an MCP server to a settings file. */
  "lanehand/settings/addServer": { params: NewServer; result: SettingsForm };
  /** Describes the settings of one file, as a form. */
  "lanehand/settings/page": { params: SettingsRef; result: SettingsForm };
  /** Sets or removes one field. The rest of the file stays as it is, comments included. */
  "lanehand/settings/set": { params: SettingChange; result: SettingsForm };
  /** Starts an agent and opens a session, to see whether it is ready. No prompt is sent. */
  "lanehand/setup/check": { params: AgentRef; result: Readiness };
  /** Installs an agent's npm package, at the tested version, into the user's data folder. */
  "lanehand/setup/install": { params: AgentRef; result: AgentSetup };
  /** Says where an agent's API key comes from. With neither a key nor a variable, it is forgotten. */
  "lanehand/setup/key": { params: APIKey; result: AgentSetup };
  /** Lists the agents that Lanehand knows, and where each was found. It starts none of them. */
  "lanehand/setup/list": { params: None; result: AgentSetup[] };
  /** Makes an agent the user's default, and can give it a command of the user's own. */
  "lanehand/setup/pick": { params: AgentPick; result: AgentSetup };
  /** Adds `lanehand mcp` to an agent's own configuration, for when it is started elsewhere. */
  "lanehand/setup/register": { params: AgentRef; result: AgentSetup };
  /** Installs the sandbox of macOS, if that is missing, and checks the sandbox on any system. */
  "lanehand/setup/sandbox": { params: None; result: Check };
  /** Signs in by one of the agent's own methods, and returns when the user has done so. */
  "lanehand/setup/signIn": { params: SignIn; result: SignInStep };
  /** Says what is wrong with a pick, as it is typed. It starts and stores nothing. */
  "lanehand/setup/vet": { params: AgentPick; result: None };
  /** Returns what a client shows at first. Apply the events whose `seq` is above its own. */
  "lanehand/state": { params: None; result: State };
  /** Returns all that needs the user, what runs, and what has ended since they last looked. */
  "lanehand/status": { params: StatusQuery; result: Status };
  /** Creates a task: a draft, unless it is ready or has a queue. */
  "lanehand/task/add": { params: NewTask; result: Task };
  /** Creates a task of each item, if the prompt is a Markdown list, and otherwise one task. It creates all or none. */
  "lanehand/task/addEach": { params: NewTask; result: Task[] };
  /** Ends the calling session's turn with a question for the user. */
  "lanehand/task/ask": { params: AgentNote; result: None };
  /** Returns the modes and contexts that a task can run in, and those that it has. */
  "lanehand/task/choices": { params: TaskRef; result: TaskChoices };
  /** Lands a task without review. It is `review/finish` for the task's id. */
  "lanehand/task/commit": { params: TaskRef; result: Finished };
  /** Does one of a task's `actions`, other than edit, review and open, which a client does itself. */
  "lanehand/task/do": { params: TaskCommand; result: Task[] };
  /** Returns a task or its plan as a Markdown document. With no id, it is the form for a new task. */
  "lanehand/task/document": { params: DocumentRef; result: TaskText };
  /** Files a problem that an agent found on the way, as a draft in Incoming. */
  "lanehand/task/file": { params: AgentNote; result: Task };
  /** Returns one task, with its texts. */
  "lanehand/task/get": { params: TaskRef; result: TaskDetail };
  /** Lists tasks: those of a queue in its order, finished ones newest first, and otherwise oldest first. */
  "lanehand/task/list": { params: TaskQuery; result: TaskPage };
  /** Returns a folder that holds a task's work, to try it out. */
  "lanehand/task/open": { params: TaskRef; result: Folder };
  /** Ends the calling session's task, with a summary. */
  "lanehand/task/report": { params: AgentReport; result: None };
  /** Stores an edited document, and with no id creates a draft. It is refused, with code 4009, if the task has changed since. */
  "lanehand/task/save": { params: TaskText; result: TaskText };
  /** Changes a task. */
  "lanehand/task/update": { params: TaskChanges; result: Task };
  /** Returns when none of the tasks can go on without the user. */
  "lanehand/task/wait": { params: TaskRefs; result: Task[] };
  /** Follows the agent's exit: what it changed goes to review, and its token stops working. */
  "lanehand/terminal/close": { params: SessionRef; result: Session };
  /** Marks a terminal session as running until `terminal/close`, or until its client is gone. */
  "lanehand/terminal/hold": { params: SessionRef; result: None };
  /** Prepares a session in the agent's own interface. Editors run `lanehand session open`, which calls it. */
  "lanehand/terminal/open": { params: OpenTerminal; result: TerminalLaunch };
  /** Waits until a file has been saved since the last call. With no mark it returns at once. Call it between runs of the stale tests, to rerun what each save affects. */
  "lanehand/test/await": { params: TestMark; result: TestMark };
  /** Stops a run, whoever started it. */
  "lanehand/test/cancel": { params: TestRunRef; result: None };
  /** Says which tests run each line of a file, as it is on disk now. */
  "lanehand/test/coverage": { params: SourcePlace; result: LineCoverage };
  /** Counts the covered lines of every file that a test has loaded. */
  "lanehand/test/coverageSummary": { params: None; result: FileCoverage[] };
  /** Lists tests, with their last results and why each is stale. It runs none, and is cheap enough to call after every change to a file. */
  "lanehand/test/list": { params: TestSelection; result: TestReport };
  /** Runs tests, records their coverage, and returns those that ran. One run at a time goes on in a checkout; another waits. Cancelling the request stops it, and keeps the results so far. */
  "lanehand/test/run": { params: TestRequest; result: TestReport };
  /** Withdraws a group, or one tool of it. It is then neither listed nor callable. */
  "lanehand/tool/disable": { params: ToolRef; result: Toolbox };
  /** Offers a group, or one tool of it, to a conversation's agent. */
  "lanehand/tool/enable": { params: ToolRef; result: Toolbox };
  /** Returns the tools picker of a conversation. It connects to enabled MCP servers in the background, and `lanehand/toolsChanged` follows as each one answers. */
  "lanehand/tool/list": { params: ToolsRef; result: Toolbox };
  /** Lists the tools that the calling agent's session has. */
  "lanehand/tool/offered": { params: None; result: OfferedTool[] };
  /** Starts an MCP server afresh, and returns once it has answered or failed. */
  "lanehand/tool/reconnect": { params: ToolRef; result: Toolbox };
  /** Starts an MCP server's OAuth sign-in. Open the address in a browser; `lanehand/toolsChanged` follows. */
  "lanehand/tool/signIn": { params: ToolRef; result: SignInPage };
  /** Forgets an MCP server's tokens. */
  "lanehand/tool/signOut": { params: ToolRef; result: Toolbox };
  /** Calls one of those, once the session's mode or the user has allowed it. */
  "lanehand/tool/use": { params: ToolArguments; result: ToolResult };
  /** Lets the project's settings take effect, until they change. */
  "lanehand/trust/grant": { params: TrustRef; result: Trust };
  /** Takes that back. */
  "lanehand/trust/revoke": { params: None; result: Trust };
  /** Lists what the project's settings would run or grant. */
  "lanehand/trust/show": { params: None; result: Trust };
  /** Takes a step back, keeping edits made since, and returns the step that undoes the undo. An overlap refuses it, with code 4009. */
  "lanehand/undo": { params: UndoRef; result: UndoStep };
  /** Lists what can be undone, newest first. */
  "lanehand/undo/list": { params: None; result: UndoStep[] };
  /** Commits the calling session's own changes so far. Only the commit mode `discretion` allows it. */
  "lanehand/vcs/commit": { params: CommitRequest; result: Finished };
  /** Returns what is uncommitted, new files too, as a unified diff. */
  "lanehand/vcs/diff": { params: DiffQuery; result: DiffText };
  /** Describes the caller's checkout. */
  "lanehand/vcs/status": { params: None; result: CheckoutStatus };
}

export interface Events {
  /** Says that tasks, goals or queues have changed: read again what is on show. */
  "lanehand/boardChanged": None;
  /** Says that a reject, an undo or a landing has rewritten a file. */
  "lanehand/documentWritten": Written;
  /** Carries a draft that has changed. */
  "lanehand/draftChanged": Draft;
  /** Carries entries that are new or have changed, at most every few milliseconds. */
  "lanehand/entriesChanged": Transcript;
  /** Says that findings have come or gone. */
  "lanehand/findingsChanged": None;
  /** Carries something that the user should know. */
  "lanehand/notified": Notice;
  /** Carries all open questions. */
  "lanehand/questionsChanged": Questions;
  /** Tells an editor that the connection to a daemon is new: take `lanehand/state` again. */
  "lanehand/reset": None;
  /** Asks editors to bring something into view. */
  "lanehand/reveal": Target;
  /** Says that a review is new, has changed, or has no files any more. */
  "lanehand/reviewChanged": ReviewSummary;
  /** Carries a session that is new or has changed. */
  "lanehand/sessionChanged": Session;
  /** Says that a settings page on show is out of date. */
  "lanehand/settingsChanged": None;
  /** Says how far a landing, a finish or an undo has come. A quick one sends nothing. */
  "lanehand/stepProgressed": StepProgress;
  /** Carries news of any run, an agent's too. After the last of a run, stale marks and coverage have changed. */
  "lanehand/testProgressed": TestProgress;
  /** Says that a picker on show is out of date: take `lanehand/tool/list` again. */
  "lanehand/toolsChanged": None;
}

export const ErrorCode = {
  UnknownMethod: -32601,
  Invalid: -32602,
  Cancelled: -32800,
  Failed: -32803,
  NotFound: 4004,
  Forbidden: 4003,
  Conflict: 4009,
  NeedsSetup: 4012,
} as const;

/** APIKey gives an agent's key, or the variable that holds it. A key goes to the system keychain and nowhere else. */
export interface APIKey {
  agent: string;
  key?: string;
  variable?: string;
}

/** Accepted names a turn that is stored, and runs or will. */
export interface Accepted {
  session: string;
  turn: number;
  /** Steered is true for a prompt that has joined a turn which was running. */
  steered?: boolean;
}

/** Account is the user's with one agent. */
export interface Account {
  agent: string;
  agentName: string;
  quota: Meter[];
  /** Limited is when a usage limit that has stopped the agent ends, in Unix milliseconds. */
  limited?: number;
}

/** Action is a request about a file. */
export interface Action {
  /** Name is a built-in action, or the title of one of the user's own. */
  name: string;
  scope?: Scope;
  /** StartLine and EndLine count from 1 and include both ends. They are absent for the whole file. */
  startLine?: number;
  endLine?: number;
  /** Diagnostics are what to fix. Without any, `warnings` asks the project's language server. */
  diagnostics?: Diagnostic[];
  /** Text is the request for `ask`, and for `fixException` the exception with its stack and locals. */
  text?: string;
  /** ID is the test for `fixTest`, the finding for the actions on one, and for the scope `branch` the base if that is not the main branch. */
  id?: string;
  agent?: string;
  /** Mode is for an action that edits. One that explains or reviews always runs in `plan`. */
  mode?: Mode;
  /** Path is absent for an action that names no file. */
  path?: string;
  /** Buffer is the editor's text of the file, which may be unsaved. */
  buffer?: string;
}

/** ActionArgument is the argument of the command `lanehand.action`. */
export interface ActionArgument {
  /** Name is a built-in action, or the title of one of the user's own. */
  name: string;
  scope?: Scope;
  /** StartLine and EndLine count from 1 and include both ends. They are absent for the whole file. */
  startLine?: number;
  endLine?: number;
  /** Diagnostics are what to fix. Without any, `warnings` asks the project's language server. */
  diagnostics?: Diagnostic[];
  /** Text is the request for `ask`, and for `fixException` the exception with its stack and locals. */
  text?: string;
  /** ID is the test for `fixTest`, the finding for the actions on one, and for the scope `branch` the base if that is not the main branch. */
  id?: string;
  agent?: string;
  /** Mode is for an action that edits. One that explains or reviews always runs in `plan`. */
  mode?: Mode;
  /** URI is the file, or for an action that names none a workspace folder. */
  uri: string;
}

/** ActionChoice is an action that works on any code. */
export interface ActionChoice {
  /** Name is one of explain, review, security, warnings, optimize, docs, tests and ask, or the title of the user's own. The fixes are fix, fixTest, fixException and fixFinding; a finding also takes fileFinding and dismissFinding. */
  name: string;
  title: string;
  /** Review marks one that reports findings. It can also take the scopes `uncommitted` and `branch`. */
  review?: boolean;
}

/** AgentChoice is an agent that Lanehand knows. */
export interface AgentChoice {
  id: string;
  name: string;
  installed: boolean;
  /** Default marks the agent that a new session gets. */
  default: boolean;
  /** Modes are those that it can run in, and Mode is the one that a new session gets. */
  modes: Choice[];
  mode: Mode;
}

/** AgentNote is what an agent says through a task tool. */
export interface AgentNote {
  text: string;
}

/** AgentPick chooses an agent. */
export interface AgentPick {
  agent: string;
  /** Command is a whole command line. Path is only the program, for a known agent in an unusual place. */
  command?: string[];
  path?: string;
  /** Line is Command as a shell would read it, with quotes. */
  line?: string;
  /** Trial leaves the default as it is, and stores a command only if the agent starts with it. */
  trial?: boolean;
}

/** AgentRef names an agent. Without a name it is the default one. */
export interface AgentRef {
  agent?: string;
}

/** AgentReport ends a task's turn. */
export interface AgentReport {
  text: string;
  /** Outcome is `done` if absent. */
  outcome?: TaskOutcome;
}

/** AgentSetup is how an agent stands on this machine. */
export interface AgentSetup {
  id: string;
  name: string;
  /** Support is "tested", "documented" for one that follows its documentation only, or "unknown" for the user's own. */
  support: string;
  /** Default marks the agent that a new session gets. */
  default: boolean;
  /** Command starts it. It is empty if the agent was not found, and Problem then says what to do. */
  command: string[];
  problem?: string;
  /** Package is what `setup/install` would install. */
  package?: string;
  /** Key says where its API key comes from, if Lanehand supplies one: "keychain", or "$" and a variable's name. */
  key?: string;
  /** Registered is true if its own configuration has `lanehand mcp`. */
  registered: boolean;
  actions: SetupAction[];
}

/** Answer settles a question. */
export interface Answer {
  id: string;
  reply: Reply;
  /** Text goes to the agent, as the reason for a denial. */
  text?: string;
  /** Input replaces the call's arguments, as JSON. */
  input?: string;
}

/** Attachment is a file, or some of its lines, sent with a prompt. */
export interface Attachment {
  path: string;
  /** StartLine and EndLine count from 1 and include both ends. They are absent for a whole file. */
  startLine?: number;
  endLine?: number;
  /** Text is what the editor holds. Without it the agent is pointed at the file. */
  text?: string;
}

/** Board is the task board without its tasks. */
export interface Board {
  goals: Goal[];
  queues: Queue[];
  /** Workers are those of the settings. */
  workers?: Worker[];
  /** Counts has the number of tasks in each section. */
  counts: Record<string, number>;
}

/** ChangedFile is a path with uncommitted changes. */
export interface ChangedFile {
  path: string;
  /** Code is the two letters of `git status --short`. */
  code: string;
}

/** Check is one finding of the doctor. */
export interface Check {
  name: string;
  /** Level is info when all is well. */
  level: Level;
  detail: string;
  /** Next is the step that mends it. */
  next?: string;
  /** Remedy is that step, where an editor can take it. */
  remedy?: Remedy;
}

/** CheckState is how a check has gone. */
export type CheckState = "pending" | "passed" | "failed" | "skipped";

/** CheckoutStatus is the branch and what differs from it. */
export interface CheckoutStatus {
  /** Branch is absent when HEAD is detached. */
  branch?: string;
  /** Head is absent before the first commit. */
  head?: string;
  commitMode: string;
  files: ChangedFile[];
}

/** Choice is an item of a menu. */
export interface Choice {
  id: string;
  name: string;
  description?: string;
}

/** Cleaned is what `clean` has done. */
export interface Cleaned {
  worktrees: number;
  /** Kept are the names under refs/lanehand/ that may hold the only copy of some edits. */
  kept: string[];
  /** Notes say where to find what else the worktrees held. */
  notes?: string[];
}

/** ClientKind says who is behind a connection. */
export type ClientKind = "editor" | "terminal" | "script" | "agent";

/** CodeAnswer is what a language server knows of the files as they are on disk, in brief. */
export interface CodeAnswer {
  text: string;
}

/** CodeName names a symbol. */
export interface CodeName {
  /** Name may be qualified, as in `Cart.total` or `strings.Cut`. */
  name: string;
  /** Path is a file or a folder that defines or uses it. */
  path?: string;
}

/** CodePath names a part of the checkout. */
export interface CodePath {
  /** Path is absolute, or starts from the caller's folder. */
  path?: string;
}

/** Comment is feedback for the agent, with its reply. */
export interface Comment {
  id: string;
  text: string;
  hunk?: string;
  path?: string;
  /** Line is where the comment belongs in the file as it is now. */
  line?: number;
  round: number;
  sent: boolean;
  /** By names the second agent whose finding this is. Such a comment is not sent by finishing. */
  by?: string;
  /** Reply is Markdown. */
  reply?: string;
  actions: ReviewAction[];
}

/** CommentRef names a comment of a review. */
export interface CommentRef {
  id: string;
  comment: string;
}

/** Commit is one of git's. */
export interface Commit {
  id: string;
  subject: string;
  author: string;
}

/** CommitRequest asks for a commit. */
export interface CommitRequest {
  message: string;
}

/** CoveredLine is one line that can run. */
export interface CoveredLine {
  line: number;
  /** Count is how many tests run it. */
  count: number;
  /** Tests are their ids: for a whole file, only the first 20. */
  tests: string[];
}

/** DaemonInfo describes a daemon. */
export interface DaemonInfo {
  pid: number;
  version: string;
  /** Built is when its binary was written, in Unix milliseconds. */
  built: number;
  revision: number;
  clients: number;
  /** Goroutines is how many it has, for finding a leak. */
  goroutines: number;
  /** Busy is true while work runs or is due. */
  busy: boolean;
  /** Log is the path of its log file. */
  log: string;
  /** Tools is the loopback address at which it serves MCP to those who have a session's token. */
  tools?: string;
}

/** DebugBreaks lists what to change. */
export interface DebugBreaks {
  /** ID is absent for the caller's latest. */
  id?: string;
  add?: string[];
  /** Remove names breakpoints by their place, or is ["all"]. */
  remove?: string[];
  exceptions?: Exceptions;
}

/** DebugLaunch says what to debug: a program or a test. */
export interface DebugLaunch {
  /** Program is a source file, or a Go package's folder. */
  program?: string;
  /** Test is an id or a name, as for `test/run`. */
  test?: string;
  args?: string[];
  /** Env is added to the caller's environment. */
  env?: Record<string, string>;
  /** Breakpoints are each `FILE:LINE` or a function's name, and then optionally `if CONDITION` or `log TEXT {EXPRESSION}`. */
  breakpoints?: string[];
  stopOnEntry?: boolean;
  exceptions?: Exceptions;
  /** Seconds is how long to wait for a stop: 20 by default, and at most 300. The program then runs on. */
  seconds?: number;
}

/** DebugMove moves a program. */
export interface DebugMove {
  /** ID is absent for the caller's latest. */
  id?: string;
  /** Action is continue, over, into, out or pause. For a program that is running, continue waits for it. */
  action: string;
  seconds?: number;
}

/** DebugQuery is something to evaluate. */
export interface DebugQuery {
  /** ID is absent for the caller's latest. */
  id?: string;
  expression: string;
  /** Frame is a number from the stack. It is absent for the frame that the stop showed. */
  frame?: number;
}

/** DebugRef names a debug session. */
export interface DebugRef {
  /** ID is absent for the caller's latest. */
  id?: string;
}

/** DebugState is the answer to any debug request. */
export interface DebugState {
  id: string;
  /** State is stopped, running or ended. */
  state: string;
  /** File is absolute. It and Line say where the project's own code has stopped. */
  file?: string;
  line?: number;
  locals?: DebugVariable[];
  /** Text is all of the answer in brief: the place, source, stack, locals and new output. */
  text: string;
}

/** DebugVariable is a value, cut if it is long. */
export interface DebugVariable {
  name: string;
  value: string;
}

/** Decision records how a request for permission was settled. */
export interface Decision {
  session: string;
  /** Time is in Unix milliseconds. */
  time: number;
  /** Action is what the agent wanted, in a line. */
  action: string;
  allowed: boolean;
  /** By is "you", or the mode or rule that decided. */
  by: string;
  /** Note is the user's reason, the arguments as edited, or the rules remembered. */
  note?: string;
}

/** DecisionRange asks for the last Limit decisions. */
export interface DecisionRange {
  /** Session is absent for all sessions. */
  session?: string;
  /** Limit is absent for 200. */
  limit?: number;
}

/** Diagnostic is another tool's complaint about a line. */
export interface Diagnostic {
  /** Line counts from 1. */
  line: number;
  severity?: string;
  source?: string;
  code?: string;
  message: string;
}

/** DiffQuery limits a diff. */
export interface DiffQuery {
  /** Paths are files or folders, relative to the top of the checkout. */
  paths?: string[];
}

/** DiffText is a unified diff. */
export interface DiffText {
  patch: string;
}

/** DocumentRef names a task's document. */
export interface DocumentRef {
  id?: string;
  /** Plan asks for the plan that waits for approval. */
  plan?: boolean;
  /** Goal is filled into the form for a new task. */
  goal?: string;
}

/** Draft is all that the user has written in one session and not sent. */
export interface Draft {
  session: string;
  text: string;
  attachments: Attachment[];
  /** Answers are to open questions. One whose question has gone becomes part of Text. */
  answers: DraftAnswer[];
  /** Returns counts the times that prompts have come back into it. Send it as it was read, and none of them is overwritten. */
  returns: number;
  /** By is any name by which a client knows its own change in the event. */
  by?: string;
}

/** DraftAnswer is an answer that is being written. */
export interface DraftAnswer {
  question: string;
  text: string;
  /** Arguments has the text of each one that is edited, by its name. */
  arguments?: Record<string, string>;
}

/** EditStage is a text, and whether the edits that led to it were made outside the review. */
export interface EditStage {
  text: string;
  outside?: boolean;
}

/** EditorOptions are the `initializationOptions` of the language server. */
export interface EditorOptions {
  /** Views is true for a client that shows sessions, questions and notices itself. It gets the lanehand/* events; any other gets standard messages and progress. */
  views?: boolean;
}

/** Entry is one item of a conversation. */
export interface Entry {
  /** Index counts from 1, with no gaps. */
  index: number;
  /** Version goes up with each change. Ignore an update whose version is not above the one held. */
  version: number;
  turn: number;
  kind: EntryKind;
  /** Text is Markdown in a message or a thought, and plain elsewhere. */
  text?: string;
  /** Append marks an update whose text continues that of the version before. */
  append?: boolean;
  /** Midway marks a prompt that is not the first of its turn. */
  midway?: boolean;
  /** Cut marks an entry too long to show; `lanehand/session/entry` has all of it. */
  cut?: boolean;
  attachments?: Attachment[];
  tool?: ToolCall;
  /** Level and Remedy belong to a notice. */
  level?: Level;
  remedy?: Remedy;
}

/** EntryKind says who or what made an entry. */
export type EntryKind = "prompt" | "message" | "thought" | "tool" | "notice";

/** EntryRange asks for the last Limit entries before Before. */
export interface EntryRange {
  session: string;
  /** Before is absent for the end of the conversation. */
  before?: number;
  /** Limit is absent for all. */
  limit?: number;
}

/** EntryRef names an entry. */
export interface EntryRef {
  session: string;
  index: number;
}

/** Evidence is how Lanehand's own tests went on a change. */
export interface Evidence {
  state: EvidenceState;
  /** Text says what ran and what was left out, such as "212 passed, 1,804 unaffected". */
  text: string;
  /** UntestedLines adds up those of the hunks. */
  untestedLines?: number;
}

/** EvidenceState sums up a change's tests. */
export type EvidenceState = "passed" | "failed" | "incomplete" | "outOfDate" | "none";

/** Exceptions says which exceptions, or panics, stop a program. */
export type Exceptions = "always" | "uncaught" | "never";

/** FileCoverage counts a file's lines. */
export interface FileCoverage {
  /** File starts from the root of the tests. */
  file: string;
  /** Covered is how many of the Runnable lines some test runs. */
  covered: number;
  runnable: number;
}

/** FileDiff is an edit as the agent describes it. A review never relies on one. */
export interface FileDiff {
  path: string;
  /** Patch is unified hunks, without file headers. Its `@@` lines have no numbers if the edit's place in the file is not known. */
  patch: string;
  /** Added and Removed count the lines of the whole edit, even if Patch is cut. */
  added?: number;
  removed?: number;
}

/** FileStatus is what happened to a file. */
export type FileStatus = "added" | "modified" | "deleted" | "renamed";

/** Finding is a problem that an agent has found on a line. */
export interface Finding {
  id?: string;
  /** Path is absolute once the finding is stored. */
  path: string;
  /** Line counts from 1. */
  line: number;
  /** Severity is error, warning or information. */
  severity: string;
  message: string;
  /** Anchor is the text of the line, without the space around it. */
  anchor?: string;
  /** Around has that line in the middle of its neighbours, by which it is found after edits. */
  around?: string[];
}

/** Finish ends a round of review. */
export interface Finish {
  id: string;
  /** Revision is the one that the user saw. Finishing is refused, with code 4009, if it has moved. */
  revision?: number;
  /** Message is the commit's. Without it, the commit mode says who writes one. */
  message?: string;
  /** Onto is the branch to commit a task on, from now on. One that is missing is made. */
  onto?: string;
  /** Squash makes one commit of a goal's or a queue's tasks. */
  squash?: boolean;
  /** NoCommit leaves the result in the working tree. */
  noCommit?: boolean;
  /** WithMine also commits the user's uncommitted lines that the hunks rest on. */
  withMine?: boolean;
  /** Hooked names the tree, as hooks changed it, that the user has seen and agrees to commit. */
  hooked?: string;
  /** Untested commits although tests fail. */
  untested?: boolean;
  /** NoBudget lets the tests take as long as they need. */
  noBudget?: boolean;
  /** Unreviewed says that the user commits without having looked, which the testing regimen may treat more strictly. */
  unreviewed?: boolean;
  /** Feedback is sent to the agent as a comment on the whole change. */
  feedback?: string;
}

/** FinishOutcome is what finishing did, or why it stopped. */
export type FinishOutcome = "committed" | "kept" | "sent" | "confirm" | "otherBranch" | "restsOnYours" | "hookFailed" | "testsFailed" | "testsIncomplete" | "hookChanged";

/** FinishStep is a button: it calls `review/finish` with Finish. After `confirm`, put the edited message into it first. */
export interface FinishStep {
  label: string;
  finish: Finish;
}

/** Finished says how finishing went. */
export interface Finished {
  outcome: FinishOutcome;
  /** Text says so in a sentence or two. */
  text: string;
  commit?: string;
  /** Branch is the one that has the commit, or would have it. */
  branch?: string;
  /** Message is the commit's, or the one to confirm. */
  message?: string;
  /** Paths are the files that rest on the user's lines, or that hooks changed. */
  paths?: string[];
  /** Output is what a failing hook or test printed. */
  output?: string;
  /** Patch is what hooks changed. */
  patch?: string;
  sent?: Accepted;
  undo?: string;
  /** Next holds the ways on from an outcome that left the review open. */
  next: FinishStep[];
}

/** Folder is a folder on disk. */
export interface Folder {
  dir: string;
  /** Notes say where to find any edits that the folder held from an earlier time. */
  notes?: string[];
}

/** Fork names the point to branch off at. */
export interface Fork {
  session: string;
  /** Turn is the first that is left out. Without it the fork has them all. */
  turn?: number;
  /** Mode replaces the session's. In one that writes, the fork gets a worktree. */
  mode?: Mode;
}

/** FreshCopy is an editor's text with the writes applied, where they do not overlap its own edits. */
export interface FreshCopy {
  text: string;
  /** Unsaved is true when the copy had edits of its own, so that its editor will not reload it. */
  unsaved: boolean;
}

/** Goal is a named group of tasks. */
export interface Goal {
  id: string;
  title: string;
  /** Description tells each task's agent what the whole is for. */
  description?: string;
  /** Later sets the goal aside: none of its tasks start. */
  later: boolean;
  /** Branch is the one that its tasks are committed on, unless they name their own. */
  branch?: string;
  /** Made says that the request which returns the goal has made its branch. */
  made?: string;
  /** Pull is the pull request of its branch. Publishable is true if it has committed work for `publish` to push. */
  pull?: Pull;
  publishable?: boolean;
  /** Total counts its tasks, those dismissed aside, and Done those that are done. */
  total: number;
  done: number;
  /** Actions are those that `task/do` takes with the goal's id. */
  actions: TaskAction[];
}

/** GoalChanges lists what to change; absent fields stay. */
export interface GoalChanges {
  /** ID is absent for a new goal. A title will do for it. */
  id?: string;
  title?: string;
  description?: string;
  later?: boolean;
  /** Branch is made if it is missing, and "" is for none. */
  branch?: string;
}

/** Grant is a rule that an answer of "always" stored. */
export interface Grant {
  id: string;
  /** Session is absent for a rule that holds in the whole project. */
  session?: string;
  /** Rule is as the question showed it, such as `run go test *`. */
  rule: string;
}

/** GrantRef names a remembered rule. */
export interface GrantRef {
  id: string;
}

/** Greeting introduces a client. */
export interface Greeting {
  kind: ClientKind;
  /** Dir is the folder that the client works in. */
  dir: string;
  /** Env is the environment for the work that the client starts. */
  env: string[];
  /** Token limits the client to a session's role. */
  token?: string;
  /** Watch asks for events. */
  watch?: boolean;
}

/** GroupAction is something that the user may do to a group now. Each is the method `lanehand/tool/` of that name. */
export type GroupAction = "enable" | "disable" | "reconnect" | "signIn" | "signOut";

/** GroupStatus says whether a group's tools can be called. */
export type GroupStatus = "connected" | "connecting" | "idle" | "missing" | "needsAuthorization";

/** Hunk is one run of changed lines, or a change to a whole file. */
export interface Hunk {
  /** ID holds for as long as the hunk's lines do, and is never used again. */
  id: string;
  /** Patch is a unified hunk with context. A change that has no lines is one sentence. */
  patch: string;
  verdict: Verdict;
  /** Base is its place in the base side, and Current in the file on disk, where a rejected hunk holds the old lines. */
  base: LineSpan;
  current: LineSpan;
  /** Round is the one in which it last changed. */
  round: number;
  /** Yours marks an edit that the user made in the review. */
  yours?: boolean;
  /** Conflict marks lines that someone else changed after the agent. They cannot be rejected, only accepted or edited. */
  conflict?: boolean;
  /** UntestedLines counts its added, runnable lines that no passing test runs. */
  untestedLines?: number;
  /** Untested has the numbers of those lines, in the file as it is now. */
  untested?: number[];
  /** Tests names a few of the passing tests that run the others. */
  tests?: string[];
  /** Tested says all this in a line, such as "Tested by TestTotal and others; 2 untested lines". It is absent for a hunk with no runnable line. */
  tested?: string;
  actions: ReviewAction[];
}

/** Import names issues by number or address. */
export interface Import {
  issues: string[];
  /** Goal is as in NewTask. */
  goal?: string;
}

/** Issue is one on the forge. */
export interface Issue {
  number: number;
  url: string;
  title?: string;
  author?: string;
  /** Task is the one that has been made of it. */
  task?: string;
}

/** Judged is the result of a verdict. */
export interface Judged {
  review: ReviewSummary;
  /** Hunks got the verdict. */
  hunks: string[];
  /** Conflicts were left as they are, since they hold someone else's lines. */
  conflicts: string[];
  /** Undo names the step that takes a change to files back. */
  undo?: string;
  /** Sent is the turn that the comment started. */
  sent?: Accepted;
}

/** Judgement gives hunks a verdict. With neither Hunks nor Paths it is for all, and with Paths for all in those files. "All" passes over the user's own edits, and it revives rejected hunks only when there are no others. */
export interface Judgement {
  id: string;
  verdict: Verdict;
  hunks?: string[];
  paths?: string[];
  /** Revision is the one that the user saw. The verdict is refused, with code 4009, if it has moved. */
  revision?: number;
  /** Comment, on a rejection, goes to the agent at once with any unsent comments. */
  comment?: string;
}

/** Level is how much a notice matters. */
export type Level = "info" | "warning" | "error";

/** LineCoverage is which tests run a file's lines. A test also counts for the set-up that it shares. */
export interface LineCoverage {
  /** File starts from the root of the tests. */
  file: string;
  /** Covered is how many of the Runnable lines some test runs. */
  covered: number;
  runnable: number;
  /** Lines are those that can run, or only the one that was asked about; none if no statement is on it. */
  lines: CoveredLine[];
  /** Tests are all that run any of Lines. */
  tests: Test[];
  /** Notices say, for one, that no test has run yet. */
  notices: Notice[];
}

/** LineSpan is Count lines from Start, which counts from 1. An empty span lies just before line Start. */
export interface LineSpan {
  start: number;
  count: number;
}

/** Link is a structured result that can be opened. One of Path, URL and Task is set. */
export interface Link {
  title: string;
  path?: string;
  /** Line counts from 1. */
  line?: number;
  url?: string;
  task?: string;
}

/** Manager is the scheduler, and the agent that it calls for judgement. `lanehand/boardChanged` says when to read it again. */
export interface Manager {
  enabled: boolean;
  /** Stopped is true if it is on, but starts nothing until it is turned on again. */
  stopped?: boolean;
  /** Detail says what its agent is doing, or why it has stopped placing tasks. */
  detail?: string;
  /** Session is its conversation with the user, once there is one. */
  session?: string;
}

/** ManagerChange is one thing that was done to a task without the user. */
export interface ManagerChange {
  id: string;
  /** At is in Unix milliseconds. */
  at: number;
  /** By is "scheduler" or "agent". */
  by: string;
  task: string;
  text: string;
  reason: string;
  reverted?: boolean;
  /** Stands says why it cannot be reverted now. It is absent when it can. */
  stands?: string;
}

/** Meter is one limit of an account. */
export interface Meter {
  name: string;
  /** Percent is the part that is used, if the agent says. */
  percent?: number;
  exceeded?: boolean;
  /** Resets is in Unix milliseconds. */
  resets?: number;
}

/** Mode is how much an agent may do unasked. */
export type Mode = "chat" | "plan" | "manual" | "ask" | "auto" | "unrestricted";

/** NewComment is feedback on a hunk, on lines of a file, or with neither on the whole change. */
export interface NewComment {
  id: string;
  text: string;
  /** Comment names an unsent comment whose text is replaced. */
  comment?: string;
  hunk?: string;
  path?: string;
  /** Line and EndLine count from 1 and include both ends. */
  line?: number;
  endLine?: number;
  /** Side is the one that the lines are counted in; `current` if absent. */
  side?: Side;
}

/** NewReview asks for a review of uncommitted work. */
export interface NewReview {
  /** Session gets its comments. Without one they go to a new session. */
  session?: string;
}

/** NewServer describes an MCP server to add. */
export interface NewServer {
  scope: SettingsScope;
  name: string;
  /** Target is its URL, or its command as a shell would read it. */
  target: string;
}

/** NewSession describes a session to create. Every field has a default. */
export interface NewSession {
  agent?: string;
  mode?: Mode;
  model?: string;
  title?: string;
  /** Dir is absolute, or relative to the caller's folder. */
  dir?: string;
  /** Worktree gives it a worktree and a branch of its own, which start at the last commit. */
  worktree?: boolean;
  /** TakeDraft gives it the draft that was written with no session. */
  takeDraft?: boolean;
}

/** NewTask describes a task to create. */
export interface NewTask {
  /** Files are globs of what it will change, which help to place it. */
  files?: string[];
  /** Agent replaces the queue's. */
  agent?: string;
  model?: string;
  /** Mode is `auto` by default. In `plan` the agent writes a plan, and carries it out in `auto` once that is approved. */
  mode?: Mode;
  context?: TaskContext;
  /** Priority is higher for a task that the Manager should place sooner. */
  priority?: number;
  /** Prompt's first line is the title. */
  prompt: string;
  /** Goal is an id or a title. An unknown title creates the goal. */
  goal?: string;
  after?: string[];
  ready?: boolean;
  queue?: string;
  /** Onto is the branch to start from and commit on. One that is missing is made. */
  onto?: string;
}

/** None stands for no parameters, or no result. */
export type None = Record<string, never>;

/** Notice is a message for the user. */
export interface Notice {
  level: Level;
  text: string;
  /** Remedy is what a client can offer to do about it. */
  remedy?: Remedy;
}

/** OfferedTool is a tool as an agent sees it. */
export interface OfferedTool {
  name: string;
  description: string;
  /** Schema is the JSON Schema of its arguments, as JSON. */
  schema: string;
  readOnly?: boolean;
}

/** OpenTerminal names the terminal session to resume or, without one, describes a new one. */
export interface OpenTerminal {
  session?: string;
  agent?: string;
  mode?: Mode;
}

/** Option is one allowed answer. */
export interface Option {
  reply: Reply;
  label: string;
  /** Word names it on the command line, where that says more than its reply does. */
  word?: string;
  /** Rules are exactly what the answer would store. */
  rules?: string[];
}

/** Outcome is why a turn ended. */
export type Outcome = "done" | "cancelled" | "limited" | "failed" | "interrupted" | "held";

/** Outside says why a file is not the repository's to commit. */
export type Outside = "ignored" | "nested";

/** Preview is what publishing would do. */
export interface Preview {
  branch: string;
  /** Text says it in a sentence or two. */
  text: string;
  /** Commits are those that the remote does not have on that branch or its base, oldest first. */
  commits: Commit[];
  /** Title and Body are the pull request's. They are absent if there is only a push. */
  title?: string;
  body?: string;
  /** Opens is true if the pull request would be a new one. */
  opens?: boolean;
  notes: string[];
  version: string;
}

/** Prompt is what the user says to an agent. */
export interface Prompt {
  session: string;
  /** Text may be one of the agent's slash commands. */
  text: string;
  attachments?: Attachment[];
  /** Queue has it wait for the end of the running turn, even if the agent could take it sooner. */
  queue?: boolean;
}

/** Proposal is one change that the Manager's agent wants. */
export interface Proposal {
  /** Do is add, size, keep, duplicate, answer, after, priority or retry. */
  do: string;
  /** Task is the id of a task. For `add` it is any label, by which later changes can name the new task. */
  task: string;
  prompt?: string;
  files?: string[];
  after?: string[];
  priority?: number;
  /** Of is the task that a duplicate repeats, or the decision that answers a question. */
  of?: string;
  reason: string;
}

/** Proposals are changes that the Manager's agent wants, in order. */
export interface Proposals {
  changes: Proposal[];
}

/** Publication says what to publish. */
export interface Publication {
  target?: string;
  /** Base is the branch to merge into. It is the remote's default one if absent. */
  base?: string;
  title?: string;
  /** Draft applies to a pull request that is being opened. */
  draft?: boolean;
  /** PushOnly leaves the forge out. New opens another pull request after one has been closed or merged. */
  pushOnly?: boolean;
  new?: boolean;
  /** Version is that of the preview which the user has seen. If more would be pushed or replaced now, the request is refused. */
  version?: string;
}

/** Published is what publishing has done. */
export interface Published {
  branch: string;
  /** URL is the pull request's, or "" if there was only a push. */
  url: string;
  commit: string;
  text: string;
}

/** Pull is a pull request, as the forge last described it. */
export interface Pull {
  branch: string;
  number: number;
  url: string;
  title: string;
  state: PullState;
  /** Text sums up its checks and reviews, and what is being done about them. Command is the next step, if that is the user's. */
  text: string;
  command?: string;
  /** Commit is the one that its checks are for. */
  commit: string;
  checks: PullCheck[];
  remarks: Remark[];
  /** Asked is when the forge last answered, and Ended when it was first seen closed or merged, in Unix milliseconds. */
  asked: number;
  ended?: number;
  actions: PullAction[];
}

/** PullAction is something that the user may do about a pull request now. */
export type PullAction = "publish" | "fix";

/** PullCheck is the forge's verdict on a commit. */
export interface PullCheck {
  name: string;
  state: CheckState;
  text?: string;
  url?: string;
  /** Job names its log, if the forge keeps one. */
  job?: number;
}

/** PullRef names a pull request by its branch, its goal or its number. "" stands for the branch that is checked out. */
export interface PullRef {
  target?: string;
}

/** PullState is how far a pull request has come. */
export type PullState = "open" | "merged" | "closed";

/** Question is anything that waits on the user. */
export interface Question {
  id: string;
  kind: QuestionKind;
  text: string;
  session?: string;
  /** Task is set when the question is a task's, or its session's. */
  task?: string;
  /** Tool is the call that needs permission. */
  tool?: ToolCall;
  /** Why says what made the question necessary, such as the part of a command that no rule allows. */
  why?: string;
  /** Editable is true when an answer may change the call's arguments. */
  editable?: boolean;
  /** Suggests is true when changed arguments cannot be run as they are: the agent gets a denial that proposes them. */
  suggests?: boolean;
  /** Choices are answers that the agent offers. One is given as a `text` reply, by its name. */
  choices?: Choice[];
  /** Options are the answers allowed, with their labels. */
  options: Option[];
}

/** QuestionKind says what is asked. */
export type QuestionKind = "permission" | "proceed" | "input" | "question" | "plan" | "tests" | "conflict" | "resume";

/** Questions holds all open questions, oldest first. */
export interface Questions {
  questions: Question[];
}

/** Queue is an ordered lane that runs one task at a time. */
export interface Queue {
  /** ID is its name. */
  id: string;
  /** Agent is absent for the usual one. */
  agent?: string;
  /** Branch is the one that its tasks are committed on, unless they or their goals name another. */
  branch?: string;
  /** Made says that the request which returns the queue has made its branch. */
  made?: string;
  /** Manual is true when each task waits to be started. */
  manual: boolean;
  /** Here is true when it works in the user's own checkout rather than in a worktree. */
  here: boolean;
  paused: boolean;
  /** Worker is the machine that it runs on, and is absent for this one. */
  worker?: string;
  /** Detail says why it is paused or held. */
  detail?: string;
  /** Resumes is when a pause for a usage limit ends, in Unix milliseconds. */
  resumes?: number;
  /** Managed is true for one of the Manager's own. */
  managed?: boolean;
  /** Dir is its worktree, once it has one. */
  dir?: string;
  /** Current is the task that runs or waits for an answer, and Next the one to start after it. */
  current?: string;
  next?: string;
  /** Open counts its tasks in Execute, and InReview those in Review. */
  open: number;
  inReview: number;
  actions: QueueAction[];
}

/** QueueAction is something that the user may do to a queue now. */
export type QueueAction = "pause" | "resume" | "switchAgent" | "review" | "commit" | "open" | "remove";

/** QueueChanges lists what to change; absent fields stay. */
export interface QueueChanges {
  id: string;
  agent?: string;
  manual?: boolean;
  here?: boolean;
  paused?: boolean;
  /** Worker is "" for this machine. */
  worker?: string;
  /** Branch is made if it is missing, and "" is for none. */
  branch?: string;
}

/** Readiness is what starting an agent showed. */
export interface Readiness {
  agent: string;
  version?: string;
  ready: boolean;
  /** SignedOut is true if signing in or an API key is what it lacks. */
  signedOut: boolean;
  /** Problem says why it is not ready, and what to do. */
  problem?: string;
  /** Methods are the agent's own ways to sign in. */
  methods: Choice[];
}

/** Recall names a follow-up. */
export interface Recall {
  session: string;
  /** Text is as in the session's `followUps`. */
  text: string;
  /** Discard drops it. Otherwise it goes back to the draft. */
  discard?: boolean;
}

/** Remark is a comment or a review on the forge. Resolved ones are left out. */
export interface Remark {
  id: string;
  author: string;
  /** Writer is true if the author may write to the repository. Nobody else's remark becomes work. */
  writer: boolean;
  /** Approves and Objects mark a review that approves, or that asks for changes. */
  approves?: boolean;
  objects?: boolean;
  path?: string;
  line?: number;
  text: string;
}

/** Remedy is a next step that a client can offer as a button. */
export type Remedy = "trust" | "setup" | "clear" | "switchAgent";

/** RemovedQueue names a queue that is gone. */
export interface RemovedQueue {
  id: string;
  /** Notes say where to find what its worktree held that was stored nowhere else. */
  notes?: string[];
}

/** Reply is the kind of an answer. */
export type Reply = "allow" | "always" | "project" | "deny" | "text";

/** Report is a run of tasks. */
export interface Report {
  /** From and To are in Unix milliseconds. */
  from: number;
  to: number;
  lanes: ReportLane[];
  /** Picture is the lanes as a timeline, in SVG. */
  picture: string;
  /** Outcomes counts the tasks in each state. */
  outcomes: Record<string, number>;
  changes: ManagerChange[];
  questions: Question[];
  /** Usage is that of the tasks and the Manager's agent together, and ManagerShare the latter's part of the tokens, from 0 to 1. */
  usage: Usage;
  managerUsage: Usage;
  managerShare?: number;
  /** ManagerCalls counts the times that its agent was called. */
  managerCalls: number;
}

/** ReportLane is what one queue ran. */
export interface ReportLane {
  queue: string;
  spans: ReportSpan[];
}

/** ReportSpan is a task, from its start until it last stopped. */
export interface ReportSpan {
  task: string;
  title: string;
  state: TaskState;
  from: number;
  to: number;
  /** Milliseconds is how long it has worked, without the time that it waited. */
  milliseconds: number;
  /** Summary, Tests and Cause are as in the status. */
  summary?: string;
  tests?: Evidence;
  cause?: string;
}

/** Review is verdicts and comments on one change's hunks. */
export interface Review {
  id: string;
  title: string;
  /** Session gets the comments. */
  session?: string;
  /** Root is the top of the checkout. Paths are relative to it, with forward slashes. */
  root: string;
  /** Revision moves when hunks come, go or change. A verdict does not move it. */
  revision: number;
  /** Round counts the turns that changed something, from 1. */
  round: number;
  fileCount: number;
  pending: number;
  accepted: number;
  rejected: number;
  /** Unsent counts the comments that finishing would send. */
  unsent: number;
  /** Busy is true while the agent works on the next round. The review is then as the last round left it, and takes no verdicts. */
  busy: boolean;
  /** Tests is absent until Lanehand has tested the change, or has begun to. */
  tests?: Evidence;
  actions: ReviewAction[];
  /** Branch is the one that a commit would go on. It is absent for a detached HEAD, and if a group's tasks differ. */
  branch?: string;
  /** Summary is the agent's last message or, for a task, its reports over all rounds. */
  summary?: string;
  files: ReviewFile[];
  comments: Comment[];
  /** Checks are what Lanehand found itself: test results, tests that were weakened, whether a fix holds. */
  checks: string[];
  /** Skipped files changed too, but no snapshot holds them: they are never rejected or committed. */
  skipped: SkippedFile[];
}

/** ReviewAction is something that the user may do to a review, a file, a hunk or a comment now. */
export type ReviewAction = "accept" | "reject" | "reset" | "comment" | "edit" | "commit" | "keep" | "send" | "test" | "cover" | "compare";

/** ReviewEdit is a save that is about to come. An editor shares one copy of a file between its own tab and the review's, so it says which of the unsaved edits were made where. */
export interface ReviewEdit {
  id: string;
  path: string;
  /** Stages are the copy's texts at each time that typing moved from one to the other, oldest first. */
  stages?: EditStage[];
  /** Outside is true if the edits after the last stage were not made in the review. */
  outside?: boolean;
}

/** ReviewFile is one changed file. */
export interface ReviewFile {
  path: string;
  status: FileStatus;
  /** OldPath is where a renamed file was. */
  oldPath?: string;
  /** Binary is true when a text diff would show nothing useful: binary content or a symbolic link. */
  binary?: boolean;
  /** Outside is set for a file that is reviewed like any other, but is never part of the commit. */
  outside?: Outside;
  /** Folded says why the hunks' patches are left out or cut short. `whole` in the query brings them. */
  folded?: string;
  /** Exists is false when the file is not on disk now. */
  exists: boolean;
  /** Added and Removed count lines, in hunks that are not rejected. */
  added: number;
  removed: number;
  /** Notes say what a diff does not show, such as "line ends: LF to CRLF". */
  notes: string[];
  hunks: Hunk[];
  actions: ReviewAction[];
}

/** ReviewFileRef names a file of a review. */
export interface ReviewFileRef {
  id: string;
  path: string;
}

/** ReviewQuery names a review, or one file of it. */
export interface ReviewQuery {
  /** ID is that of a session, or the one that `review/start` gave. */
  id: string;
  /** Path limits `files` to one. */
  path?: string;
  /** Whole unfolds the patches of generated and very large changes. */
  whole?: boolean;
}

/** ReviewSummary is a review without its files. */
export interface ReviewSummary {
  id: string;
  title: string;
  /** Session gets the comments. */
  session?: string;
  /** Root is the top of the checkout. Paths are relative to it, with forward slashes. */
  root: string;
  /** Revision moves when hunks come, go or change. A verdict does not move it. */
  revision: number;
  /** Round counts the turns that changed something, from 1. */
  round: number;
  fileCount: number;
  pending: number;
  accepted: number;
  rejected: number;
  /** Unsent counts the comments that finishing would send. */
  unsent: number;
  /** Busy is true while the agent works on the next round. The review is then as the last round left it, and takes no verdicts. */
  busy: boolean;
  /** Tests is absent until Lanehand has tested the change, or has begun to. */
  tests?: Evidence;
  actions: ReviewAction[];
}

/** Reviews holds the reviews that have files. */
export interface Reviews {
  reviews: ReviewSummary[];
  /** Uncommitted is true when `review/start` has something to show. */
  uncommitted: boolean;
}

/** Rewind names the turn to go back to the start of. */
export interface Rewind {
  session: string;
  turn: number;
  /** KeepFiles takes only the conversation back. */
  keepFiles?: boolean;
}

/** Rewound is what has come of a rewind or a fork. */
export interface Rewound {
  /** Session is the one to go on in, and Dir its folder. */
  session: string;
  dir: string;
  /** Text says what has happened to the files and to the agent's memory. */
  text: string;
  /** Prompt is that of the turn, and is now in the session's draft. */
  prompt?: string;
  /** Undo is the step that a rewind has taken. */
  undo?: string;
}

/** Save is a file's exact bytes around a save. */
export interface Save {
  /** Path is absolute. */
  path: string;
  /** Before and After are in base64. Before is absent for a new file. */
  before?: string;
  after: string;
  /** Missed is the first write that the saved copy lacked. It is applied to the file again. */
  missed?: number;
}

/** Scope is what an action works on. Without one it is the lines given, or else the file. */
export type Scope = "symbol" | "uncommitted" | "branch";

/** Section is a part of the task board. */
export type Section = "plan" | "incoming" | "execute" | "upNext" | "review" | "history";

/** Server is one that an agent has started in its sandbox. */
export interface Server {
  /** Port is the one that it listens on there, and URL is where the user reaches it. */
  port: number;
  url: string;
}

/** Session is one conversation with one agent in one checkout. */
export interface Session {
  id: string;
  title: string;
  kind: SessionKind;
  /** Agent is the id of its profile, and AgentName is for people. */
  agent: string;
  agentName: string;
  /** Dir is the agent's working directory. */
  dir: string;
  state: SessionState;
  /** Detail explains the state: what it waits for, or why it failed. */
  detail?: string;
  /** Remedy is the next step after a failure. */
  remedy?: Remedy;
  mode: Mode;
  /** Modes are those that this agent can run in. */
  modes: Choice[];
  model?: string;
  /** Models and Commands are known once the agent has started. */
  models: Choice[];
  commands: Choice[];
  todos: Todo[];
  usage: Usage;
  /** Quota is that of its agent's account, as last reported. */
  quota?: Meter[];
  /** Steers is true while a prompt would join the running turn. */
  steers?: boolean;
  /** Branch is set for a conversation in a worktree of its own, and is where its work is committed. */
  branch?: string;
  /** FollowUps are prompts that wait for the running turn. After a failure they wait for the next turn that ends well. */
  followUps: string[];
  /** Changes counts the files that wait for review. */
  changes: number;
  /** Epoch goes up when the conversation is cleared or rewound: drop the entries held, and read them again. */
  epoch: number;
  /** Updated is in Unix milliseconds. */
  updated: number;
  actions: SessionAction[];
  servers?: Server[];
}

/** SessionAction is something that the user may do to a session now. */
export type SessionAction = "prompt" | "cancel" | "resume" | "retry" | "rewind" | "fork" | "review" | "rename" | "pickMode" | "pickModel" | "switchAgent" | "clear" | "compact" | "close" | "reopen" | "openTerminal";

/** SessionChanges lists what to change; absent fields stay. */
export interface SessionChanges {
  session: string;
  title?: string;
  mode?: Mode;
  model?: string;
  /** Agent takes over, and is told the conversation so far. */
  agent?: string;
}

/** SessionKind says how a session is driven. */
export type SessionKind = "conversation" | "terminal";

/** SessionRef names a session. */
export interface SessionRef {
  session: string;
}

/** SessionState is what a session is doing. */
export type SessionState = "idle" | "starting" | "waiting" | "running" | "asking" | "interrupted" | "failed" | "closed";

/** SettingChange sets a field. */
export interface SettingChange {
  scope: SettingsScope;
  key: string;
  /** Value is absent to remove the key from the file. */
  value?: string[];
}

/** SettingField is one setting. */
export interface SettingField {
  /** Key is dotted, as in `permissions.commands`. */
  key: string;
  title: string;
  help: string;
  kind: SettingKind;
  choices?: Choice[];
  /** Example suits a placeholder. */
  example?: string;
  /** Set is true when this file has the key. */
  set: boolean;
  /** Value is this file's, or else the default. A list has any number of items, and other kinds have at most one. */
  value: string[];
}

/** SettingKind says how a field is edited. */
export type SettingKind = "switch" | "text" | "number" | "choice" | "list";

/** SettingsForm is a settings file as a form. */
export interface SettingsForm {
  scope: SettingsScope;
  /** File may not exist yet. */
  file: string;
  /** Notices say, for one, that the file is not trusted. One that cannot be read has an error here, and no sections. */
  notices: Notice[];
  sections: SettingsSection[];
}

/** SettingsRef names a settings page. */
export interface SettingsRef {
  scope: SettingsScope;
}

/** SettingsScope names a settings file. */
export type SettingsScope = "user" | "project";

/** SettingsSection is a heading and its fields. */
export interface SettingsSection {
  title: string;
  fields: SettingField[];
}

/** SetupAction is something that the user may do for an agent now. */
export type SetupAction = "install" | "pick" | "key" | "register" | "openTerminal";

/** SharedPlan is one developer's goals, tasks and history. */
export interface SharedPlan {
  developer: string;
  tasks: SharedTask[];
}

/** SharedTask is someone else's task. */
export interface SharedTask {
  /** ID is unique among all developers. */
  id: string;
  title: string;
  state: TaskState;
  /** Goal is its title. */
  goal?: string;
  summary?: string;
  /** File is the absolute path of its document. */
  file: string;
}

/** Side is a version of a reviewed file. */
export type Side = "base" | "lastRound" | "current";

/** SideRef names a version of a file. */
export interface SideRef {
  id: string;
  path: string;
  side: Side;
}

/** SideText is a side for display, without a byte order mark. It is empty where the file is absent. */
export interface SideText {
  text: string;
}

/** SignIn picks one of an agent's ways to sign in. */
export interface SignIn {
  agent: string;
  method: string;
}

/** SignInPage is a sign-in that waits for the user's browser. */
export interface SignInPage {
  url: string;
}

/** SignInStep is what is left to do. Check the agent again afterwards. */
export interface SignInStep {
  /** Argv, if present, must be run in a terminal, with the NAME=value entries of Env added. */
  argv?: string[];
  env?: string[];
}

/** SkippedFile is a path that a review leaves alone. */
export interface SkippedFile {
  path: string;
  reason: string;
}

/** SourcePlace is a file, or a line in it. */
export interface SourcePlace {
  /** Path is absolute, or starts from the caller's folder or the root. */
  path: string;
  /** Line counts from 1. It is absent for the whole file. */
  line?: number;
}

/** Split names a goal to break into tasks. */
export interface Split {
  /** Goal is an id or a title. An unknown title creates the goal. */
  goal: string;
  /** Draft leaves the tasks as drafts. Otherwise they are ready. */
  draft?: boolean;
}

/** StaleCopy is an editor's text, which lacks Write and all later writes to its file. */
export interface StaleCopy {
  /** Path is absolute. */
  path: string;
  write: number;
  text: string;
}

/** Started is the result of the command `lanehand.action`. */
export interface Started {
  /** Folder is the URI of the workspace folder that the session belongs to. */
  folder: string;
  session: string;
}

/** State is a snapshot of one repository. */
export interface State {
  /** Seq is the number of the last event that the snapshot includes. */
  seq: number;
  /** Repository is the same for all folders that share a daemon. */
  repository: string;
  /** Root is the top of the caller's checkout. */
  root: string;
  /** Worktrees is the folder that holds our worktrees, whose changes are not the user's. */
  worktrees: string;
  sessions: Session[];
  questions: Question[];
  /** Notices hold for as long as their cause does, such as settings that are not trusted. */
  notices: Notice[];
}

/** Status is a repository at a glance. */
export interface Status {
  /** NeedsYou has the most pressing first, and Ended the latest. */
  needsYou: StatusItem[];
  running: StatusItem[];
  ended: StatusItem[];
  /** MoreEnded counts those that are left out of a long list. Queued counts the tasks that wait their turn. */
  moreEnded?: number;
  queued: number;
  /** Since is when the user last looked, in Unix milliseconds. */
  since: number;
  accounts: Account[];
  /** Usage is that of the tasks and conversations in the three lists. */
  usage: Usage;
}

/** StatusItem is one thing in a status. */
export interface StatusItem {
  /** ID is that of a task, a conversation or a queue, of a question that has none of those, or a pull request's, as in #12. */
  id: string;
  kind: StatusKind;
  title: string;
  /** Task and Session are those that it is about. Question is the one that waits. */
  task?: string;
  session?: string;
  question?: string;
  /** Pull is the pull request that it is about. */
  pull?: Pull;
  /** Summary is the agent's account of its work. */
  summary?: string;
  tests?: Evidence;
  /** Cause is why it needs the user, or for work that runs its latest step. */
  cause?: string;
  /** Command deals with it. */
  command?: string;
}

/** StatusKind says why an item is in a status. */
export type StatusKind = "question" | "interrupted" | "failed" | "stalled" | "review" | "pull" | "incoming" | "running" | "paused" | "published" | "merged" | "closed" | "done" | "dismissed";

/** StatusQuery says what counts as news. */
export interface StatusQuery {
  /** Look marks what has ended as seen. */
  look?: boolean;
  /** Since replaces the time of the last look, in Unix milliseconds. */
  since?: number;
}

/** StepProgress is the state of a landing, a finish or an undo that takes a while. */
export interface StepProgress {
  /** Key is the same in all the events about one piece of work. */
  key: string;
  /** Title names the work, such as "Committing T3". */
  title: string;
  /** Doing is its present stage, such as "running the pre-commit hook" or "writing files". */
  doing: string;
  /** Done and Total count the files of a stage that has any. */
  done?: number;
  total?: number;
  /** Ended is true in the last event, however the work went. */
  ended?: boolean;
}

/** Switch turns something on or off. */
export interface Switch {
  on: boolean;
}

/** Target names one thing to show. */
export interface Target {
  session?: string;
  review?: string;
}

/** Task is a piece of work. */
export interface Task {
  id: string;
  title: string;
  state: TaskState;
  /** Detail explains the state: what it is doing, what it waits for, or why it failed. */
  detail?: string;
  /** Blocked is true for a queued task that cannot start until the user does something. */
  blocked?: boolean;
  goal?: string;
  queue?: string;
  /** Branch is the one that it is committed on, once that is known. Chosen is true if the user has named it. */
  branch?: string;
  chosen?: boolean;
  /** After are the tasks that must reach review first. */
  after?: string[];
  session?: string;
  /** Incoming marks a draft that an agent filed and the user has not seen. */
  incoming?: boolean;
  /** Result is there once the agent has worked on it. */
  result?: TaskResult;
  actions: TaskAction[];
  /** Servers are those that its agent has running. */
  servers?: Server[];
  /** Made says that the request which returns the task has made its branch. */
  made?: string;
}

/** TaskAction is something that the user may do to a task now. */
export type TaskAction = "edit" | "seen" | "ready" | "draft" | "queue" | "start" | "message" | "cancel" | "retry" | "open" | "review" | "commit" | "dismiss";

/** TaskChanges lists what to change; absent fields stay. */
export interface TaskChanges {
  id: string;
  prompt?: string;
  /** Goal is "" for none. */
  goal?: string;
  after?: string[];
  /** Onto is as in NewTask. With "" the task goes by its goal, its queue or the branch that it was queued from. */
  onto?: string;
  /** Options replaces all of them. */
  options?: TaskOptions;
}

/** TaskChoices is what a picker of a task's options shows. Mode and Context are those in force, defaults included. */
export interface TaskChoices {
  modes: Choice[];
  mode: Mode;
  contexts: Choice[];
  context: TaskContext;
}

/** TaskCommand does one action to some tasks: to all of them, or to none. */
export interface TaskCommand {
  action: TaskAction;
  /** IDs are tasks, or goals, which stand for those of their tasks that allow the action. */
  ids: string[];
  /** Queue is created, set to advance, if there is none of that name. */
  queue?: string;
  before?: string;
  text?: string;
  /** Later keeps a message for the end of the running turn, even if the agent could take it sooner. */
  later?: boolean;
}

/** TaskContext says which conversation a task runs in. */
export type TaskContext = "new" | "reuse" | "compact";

/** TaskDetail is a task with all that was said about it. */
export interface TaskDetail {
  id: string;
  title: string;
  state: TaskState;
  /** Detail explains the state: what it is doing, what it waits for, or why it failed. */
  detail?: string;
  /** Blocked is true for a queued task that cannot start until the user does something. */
  blocked?: boolean;
  goal?: string;
  queue?: string;
  /** Branch is the one that it is committed on, once that is known. Chosen is true if the user has named it. */
  branch?: string;
  chosen?: boolean;
  /** After are the tasks that must reach review first. */
  after?: string[];
  session?: string;
  /** Incoming marks a draft that an agent filed and the user has not seen. */
  incoming?: boolean;
  /** Result is there once the agent has worked on it. */
  result?: TaskResult;
  actions: TaskAction[];
  /** Servers are those that its agent has running. */
  servers?: Server[];
  /** Made says that the request which returns the task has made its branch. */
  made?: string;
  /** Files are globs of what it will change, which help to place it. */
  files?: string[];
  /** Agent replaces the queue's. */
  agent?: string;
  model?: string;
  /** Mode is `auto` by default. In `plan` the agent writes a plan, and carries it out in `auto` once that is approved. */
  mode?: Mode;
  context?: TaskContext;
  /** Priority is higher for a task that the Manager should place sooner. */
  priority?: number;
  prompt: string;
  plan?: string;
  /** FiledBy is the task or session whose agent filed it. */
  filedBy?: string;
  /** Link is the address of the issue that it was imported from, or of the pull request that it follows up. */
  link?: string;
  /** Notes are what Lanehand has to say about the run, such as uncommitted work that it did not start from. */
  notes: string[];
}

/** TaskOptions say how a task runs. An absent one takes its default. */
export interface TaskOptions {
  /** Files are globs of what it will change, which help to place it. */
  files?: string[];
  /** Agent replaces the queue's. */
  agent?: string;
  model?: string;
  /** Mode is `auto` by default. In `plan` the agent writes a plan, and carries it out in `auto` once that is approved. */
  mode?: Mode;
  context?: TaskContext;
  /** Priority is higher for a task that the Manager should place sooner. */
  priority?: number;
}

/** TaskOutcome is how a task has gone, in its agent's words. */
export type TaskOutcome = "done" | "blocked";

/** TaskPage is some of the tasks that a query chose. */
export interface TaskPage {
  tasks: Task[];
  /** Total, Milliseconds and Usage sum up all that it chose. */
  total: number;
  milliseconds: number;
  usage: Usage;
}

/** TaskQuery chooses tasks. Every condition that is given must hold. */
export interface TaskQuery {
  section?: Section;
  states?: TaskState[];
  /** Action is one that they must allow now. */
  action?: TaskAction;
  /** Goal is an id, or "-" for tasks under none. */
  goal?: string;
  queue?: string;
  /** Search holds words, each of which must be in the id, prompt, summary or commit. */
  search?: string;
  /** Since leaves out tasks that were finished before a time, in Unix milliseconds. */
  since?: number;
  offset?: number;
  /** Limit is absent for all. */
  limit?: number;
}

/** TaskRef names a task. */
export interface TaskRef {
  id: string;
}

/** TaskRefs names tasks. A goal or a queue stands for those of its tasks that are neither drafts nor finished. */
export interface TaskRefs {
  ids: string[];
}

/** TaskResult is what has come of a task. */
export interface TaskResult {
  summary?: string;
  /** Tests words the results of the tests that Lanehand ran, or says "not tested". For a task in review they are those of its review as it is now, and for one that has landed those of its commit. TestState sums them up. */
  tests?: string;
  testState?: EvidenceState;
  /** Flags name the tests that the change deleted, skipped or weakened. */
  flags?: string[];
  /** Changed are the paths of its change. */
  changed?: string[];
  commit?: string;
  /** Branch is the one that Commit was made on. */
  branch?: string;
  /** Milliseconds is the time that it has run, and Finished when it ended, in Unix milliseconds. */
  milliseconds?: number;
  finished?: number;
  usage?: Usage;
}

/** TaskState is how far a task has come. */
export type TaskState = "draft" | "ready" | "queued" | "running" | "waiting" | "review" | "done" | "failed" | "dismissed";

/** TaskText is a document: options as TOML between two `+++` lines, and then the prompt. A plan is Markdown alone. */
export interface TaskText {
  id?: string;
  /** Plan asks for the plan that waits for approval. */
  plan?: boolean;
  /** Goal is filled into the form for a new task. */
  goal?: string;
  text: string;
  /** Version is that of the text that was edited. */
  version?: string;
}

/** TerminalLaunch is the command that runs a terminal session. */
export interface TerminalLaunch {
  session: string;
  argv: string[];
  dir: string;
  /** Env is the whole environment. It may hold an API key, so it must not be shown or logged. */
  env: string[];
  /** Notices are for the user to read first. */
  notices: Notice[];
}

/** Test is one test and what is known of it. */
export interface Test {
  /** ID is `file::name`. */
  id: string;
  /** File has forward slashes. It is "." for the `[testing] command`. */
  file: string;
  /** Name is empty for a file that fails as a whole, as with a build error. Its id is then the file. */
  name: string;
  /** Line counts from 1. */
  line?: number;
  framework?: string;
  status: TestStatus;
  /** Empty marks a suite that runs as one command, and found no tests. It is skipped, and then counts only while it is stale. It has failed if its runner takes that for an error. */
  empty?: boolean;
  /** Stale is only set in a list. */
  stale?: boolean;
  /** Reason says, in a list, why it is stale or that it is empty; in a run, why it failed, or else why it was chosen as stale. */
  reason: string;
  milliseconds?: number;
  failure?: TestFailure;
}

/** TestCounts sum tests up. */
export interface TestCounts {
  total: number;
  passed: number;
  failed: number;
  skipped: number;
  /** Stale is 0 for a run. */
  stale: number;
}

/** TestFailure says what went wrong and where. */
export interface TestFailure {
  /** Message is the assertion or error, in a few lines. */
  message: string;
  /** File starts from the root, unless it is absolute. */
  file?: string;
  line?: number;
  /** Output is the traceback and what the test printed. A list leaves it out. */
  output?: string;
}

/** TestMark stands for the sources as they were at one time. */
export interface TestMark {
  mark?: string;
}

/** TestProgress is what has happened in a run since its last event. Apply Queued, then Started, then Finished. */
export interface TestProgress {
  run: string;
  /** Root differs from a list's for a run in another checkout. */
  root: string;
  /** By is "user", "agent" or a session's id. */
  by: string;
  state: TestRunState;
  /** Queued may hold tests that no list has shown yet. */
  queued?: Test[];
  /** Started are ids. */
  started?: string[];
  finished?: Test[];
  /** Done and Total count the whole run's tests. Total changes as files are collected. */
  done: number;
  total: number;
}

/** TestReport is a list of tests, or the results of a run. */
export interface TestReport {
  /** Root is the absolute folder that ids and files start from. */
  root: string;
  tests: Test[];
  /** Counts cover Tests; in a list of stale tests, the fresh ones too. */
  counts: TestCounts;
  /** Stopped is true for a run that was cancelled before its end. */
  stopped?: boolean;
  /** Notices say, for one, why a language's tests could not be looked for. */
  notices: Notice[];
}

/** TestRequest starts a run. */
export interface TestRequest {
  /** Specs are folders, test files, ids, `file:line` or names. Paths start from the caller's folder, or else from the report's root. None means all tests. */
  specs?: string[];
  /** Stale leaves out the tests that need no run. */
  stale?: boolean;
  /** Run is an id of the caller's choice, by which it knows the run's events. Without one the daemon makes it up. */
  run?: string;
}

/** TestRunRef names a run. */
export interface TestRunRef {
  run: string;
}

/** TestRunState is how far a run is. */
export type TestRunState = "waiting" | "running" | "ended";

/** TestSelection chooses tests. */
export interface TestSelection {
  /** Specs are folders, test files, ids, `file:line` or names. Paths start from the caller's folder, or else from the report's root. None means all tests. */
  specs?: string[];
  /** Stale leaves out the tests that need no run. */
  stale?: boolean;
}

/** TestStatus is how a test last ended. */
export type TestStatus = "" | "passed" | "failed" | "skipped";

/** Todo is one item of an agent's own list. */
export interface Todo {
  text: string;
  status: TodoStatus;
}

/** TodoStatus is how far an item has come. */
export type TodoStatus = "pending" | "active" | "stalled" | "done";

/** Token is a secret. */
export interface Token {
  token: string;
}

/** ToolArguments is one call of a tool. */
export interface ToolArguments {
  name: string;
  /** Input is the arguments, as JSON. */
  input: string;
}

/** ToolCall is an agent's use of a tool. */
export interface ToolCall {
  name: string;
  title: string;
  /** Kind is read, edit, execute, fetch, mcp, other or the like, for choosing an icon. */
  kind: string;
  status: ToolStatus;
  /** Input is the arguments, as indented JSON. */
  input?: string;
  output?: string;
  /** ExitCode is that of a command, if the agent says. */
  exitCode?: number;
  /** Decision says who or which rule allowed or denied the call. */
  decision?: string;
  diffs?: FileDiff[];
  links?: Link[];
}

/** ToolGroup is a built-in family, a plugin or an MCP server. */
export interface ToolGroup {
  id: string;
  source: ToolSource;
  description?: string;
  enabled: boolean;
  status: GroupStatus;
  /** Detail gives the cause and the next step of a status other than `connected`. */
  detail?: string;
  tools: ToolInfo[];
  actions: GroupAction[];
}

/** ToolInfo is one tool of a group. */
export interface ToolInfo {
  /** ID is the name that agents see. */
  id: string;
  description?: string;
  enabled: boolean;
}

/** ToolRef names a group, or one tool of it. */
export interface ToolRef {
  /** Session is needed to enable or disable. */
  session?: string;
  /** ID is that of a group or of a tool. */
  id: string;
}

/** ToolResult is what a tool answered. */
export interface ToolResult {
  /** MCP is a CallToolResult, as JSON. */
  mcp: string;
  /** Note goes to the agent with it, as when the user has changed the arguments. */
  note?: string;
}

/** ToolSource says where a group comes from. */
export type ToolSource = "builtin" | "plugin" | "mcp";

/** ToolStatus is how far a call has come. */
export type ToolStatus = "pending" | "running" | "done" | "failed" | "denied" | "cancelled";

/** Toolbox is all that a conversation could be offered. */
export interface Toolbox {
  session?: string;
  groups: ToolGroup[];
  /** Note says why the choice has no effect just now, as in `chat` mode. */
  note?: string;
}

/** ToolsRef names a picker. */
export interface ToolsRef {
  /** Session is absent for what a new conversation would get. */
  session?: string;
  /** Wait holds the answer until no server is still connecting. */
  wait?: boolean;
}

/** Transcript holds entries in order. */
export interface Transcript {
  session: string;
  epoch: number;
  entries: Entry[];
}

/** Trust describes the parts of a project's settings that run or grant something. */
export interface Trust {
  file: string;
  /** Grants has one line for each such part. */
  grants: string[];
  trusted: boolean;
  digest: string;
}

/** TrustRef names the settings that the user was shown. It is refused if they have changed since. */
export interface TrustRef {
  digest: string;
}

/** TurnResult is how a turn ended. */
export interface TurnResult {
  session: string;
  turn: number;
  outcome: Outcome;
  /** Reply is the agent's last message. */
  reply: string;
  /** Error gives the cause and the next step of a failed turn. */
  error?: string;
  /** Changes counts the files that wait for review. */
  changes: number;
  /** Resets is when a usage limit ends, in Unix milliseconds, if the agent says. */
  resets?: number;
}

/** UndoKind says what made a step. */
export type UndoKind = "turn" | "verdict" | "finish" | "landing" | "rewind" | "undo";

/** UndoRef names a step. */
export interface UndoRef {
  /** ID is absent for the latest step in the caller's checkout, which may be an undo. */
  id?: string;
}

/** UndoStep is something that changed files or made a commit. */
export interface UndoStep {
  id: string;
  kind: UndoKind;
  title: string;
  /** Review is the session or review that it belongs to. */
  review?: string;
  turn?: number;
  /** At is in Unix milliseconds. */
  at: number;
  paths: string[];
  /** Note says which files an undo has left as they are, and where their earlier versions are. */
  note?: string;
  /** Undone is true once a later step has taken it back. */
  undone: boolean;
}

/** Unsent holds the follow-ups that a cancel took back. */
export interface Unsent {
  prompts: string[];
}

/** Usage is what a session has consumed in all its turns. A figure that the agent does not give is absent. */
export interface Usage {
  inputTokens?: number;
  outputTokens?: number;
  cachedTokens?: number;
  /** AtLeast is true when the agent reports only part of each turn. */
  atLeast?: boolean;
  cost?: number;
  currency?: string;
  contextUsed?: number;
  contextSize?: number;
}

/** Verdict is the user's decision on a hunk. */
export type Verdict = "pending" | "accepted" | "rejected";

/** Worker is another machine that runs queues. */
export interface Worker {
  /** ID is its name in the settings. */
  id: string;
  state: WorkerState;
  /** Detail says what it is waiting for, or why it cannot be reached. */
  detail?: string;
  /** Running counts its tasks that run, and Slots how many may. Slots is absent for no limit. */
  running: number;
  slots?: number;
}

/** WorkerRef names a worker of the settings. */
export interface WorkerRef {
  worker: string;
  /** Agent is absent for the usual one. */
  agent?: string;
}

/** WorkerState is how the link to a worker stands. */
export type WorkerState = "idle" | "connected" | "connecting" | "unreachable";

/** Written names one of Lanehand's writes. */
export interface Written {
  /** Path is absolute. */
  path: string;
  write: number;
}
