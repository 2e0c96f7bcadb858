package ext

var (
	// SettingsPage describes the settings of one file, as a form.
	SettingsPage = method[SettingsRef, SettingsForm]("settings/page")
	// SettingsSet sets or removes one field. The rest of the file stays as it is, comments included.
	SettingsSet = method[SettingChange, SettingsForm]("settings/set")
	// SettingsAddServer adds an MCP server to a settings file.
	SettingsAddServer = method[NewServer, SettingsForm]("settings/addServer")
	// DecisionList returns what was allowed and denied, and by whom or by which rule, oldest first.
	DecisionList = method[DecisionRange, []Decision]("decision/list")
	// GrantList returns the rules that the user had remembered, for the project and for open sessions.
	GrantList = method[None, []Grant]("grant/list")
	// GrantForget removes a remembered rule, and returns those that are left.
	GrantForget = method[GrantRef, []Grant]("grant/forget")

	// SettingsChanged says that a settings page on show is out of date.
	SettingsChanged = event[None]("settingsChanged")
)

// SettingsScope names a settings file.
type SettingsScope string

const (
	// ScopeUser is the user's file, which holds for all projects.
	ScopeUser SettingsScope = "user"
	// ScopeProject is `.lanehand/config.toml`.
	ScopeProject SettingsScope = "project"
)

// SettingsRef names a settings page.
type SettingsRef struct {
	Scope SettingsScope `json:"scope"`
}

// SettingsForm is a settings file as a form.
type SettingsForm struct {
	Scope SettingsScope `json:"scope"`
	// File may not exist yet.
	File string `json:"file"`
	// Notices say, for one, that the file is not trusted. One that cannot be read has an error here, and no sections.
	Notices  []Notice          `json:"notices"`
	Sections []SettingsSection `json:"sections"`
}

// SettingsSection is a heading and its fields.
type SettingsSection struct {
	Title  string         `json:"title"`
	Fields []SettingField `json:"fields"`
}

// SettingField is one setting.
type SettingField struct {
	// Key is dotted, as in `permissions.commands`.
	Key     string      `json:"key"`
	Title   string      `json:"title"`
	Help    string      `json:"help"`
	Kind    SettingKind `json:"kind"`
	Choices []Choice    `json:"choices,omitzero"`
	// Example suits a placeholder.
	Example string `json:"example,omitzero"`
	// Set is true when this file has the key.
	Set bool `json:"set"`
	// Value is this file's, or else the default. A list has any number of items, and other kinds have at most one.
	Value []string `json:"value"`
}

// SettingKind says how a field is edited.
type SettingKind string

const (
	// SettingSwitch is "true" or "false".
	SettingSwitch SettingKind = "switch"
	// SettingText is one line.
	SettingText SettingKind = "text"
	// SettingNumber is a whole number.
	SettingNumber SettingKind = "number"
	// SettingChoice is the id of one of the choices.
	SettingChoice SettingKind = "choice"
	// SettingList is any number of lines.
	SettingList SettingKind = "list"
)

// SettingChange sets a field.
type SettingChange struct {
	Scope SettingsScope `json:"scope"`
	Key   string        `json:"key"`
	// Value is absent to remove the key from the file.
	Value []string `json:"value,omitzero"`
}

// NewServer describes an MCP server to add.
type NewServer struct {
	Scope SettingsScope `json:"scope"`
	Name  string        `json:"name"`
	// Target is its URL, or its command as a shell would read it.
	Target string `json:"target"`
}

// DecisionRange asks for the last Limit decisions.
type DecisionRange struct {
	// Session is absent for all sessions.
	Session string `json:"session,omitzero"`
	// Limit is absent for 200.
	Limit int `json:"limit,omitzero"`
}

// Decision records how a request for permission was settled.
type Decision struct {
	Session string `json:"session"`
	// Time is in Unix milliseconds.
	Time int64 `json:"time"`
	// Action is what the agent wanted, in a line.
	Action  string `json:"action"`
	Allowed bool   `json:"allowed"`
	// By is "you", or the mode or rule that decided.
	By string `json:"by"`
	// Note is the user's reason, the arguments as edited, or the rules remembered.
	Note string `json:"note,omitzero"`
}

// Grant is a rule that an answer of "always" stored.
type Grant struct {
	ID string `json:"id"`
	// Session is absent for a rule that holds in the whole project.
	Session string `json:"session,omitzero"`
	// Rule is as the question showed it, such as `run go test *`.
	Rule string `json:"rule"`
}

// GrantRef names a remembered rule.
type GrantRef struct {
	ID string `json:"id"`
}
