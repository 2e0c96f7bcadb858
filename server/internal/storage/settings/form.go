package settings

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	ext "lanehand/protocol-ext"
)

// page lists the settings that the settings page shows. Their kinds and choices come from Settings.
var page = []ext.SettingsSection{
	{Title: "Pre-approvals", Fields: []ext.SettingField{
		{Key: "permissions.edit", Title: "Files that may be edited", Example: "src/**", Help: "Globs, relative to the project."},
		{Key: "permissions.commands", Title: "Commands that may run", Example: "go test *", Help: "Every part of a command must match one. Pushing always asks."},
		{Key: "permissions.tools", Title: "Tools that may be used", Example: "test_run", Help: "Names from the tools picker; * stands for any text."},
		{Key: "permissions.vcs", Title: "Version control", Help: "Allows git commands that discard nothing, such as status, add and commit. In the sandbox, agents commit only as the commit mode says."},
		{Key: "permissions.deny", Title: "Always denied", Example: "git push *", Help: "Commands, globs of files, or tool names. They win over every pre-approval and mode."},
	}},
	{Title: "Testing regimen", Fields: []ext.SettingField{
		{Key: "testing.regimen", Title: "Regimen", Help: "Which tests agents write, and which Lanehand runs. A session keeps the one that it started with."},
		{Key: "testing.write", Title: "Custom: write tests for new code"},
		{Key: "testing.task_end", Title: "Custom: run at the end of a task"},
		{Key: "testing.before_review", Title: "Custom: run before review"},
		{Key: "testing.before_commit", Title: "Custom: run before a commit without review"},
		{Key: "testing.rounds", Title: "Rounds", Help: "How often failures go back to the agent before you are asked."},
		{Key: "testing.budget", Title: "Budget", Example: "10m", Help: "How long the tests of one change may take before you are asked."},
	}},
	{Title: "Tests", Fields: []ext.SettingField{
		{Key: "testing.exclude", Title: "Test files to leave out", Example: "examples/**", Help: "Folders or globs, relative to the project."},
		{Key: "testing.timeout", Title: "Time limit of each test", Example: "600", Help: "In seconds; 0 means ten minutes."},
	}},
	{Title: "Tasks and commits", Fields: []ext.SettingField{
		{Key: "commit.mode", Title: "Commit mode", Help: "When work is committed, and who writes the message."},
		{Key: "tasks.max_running", Title: "Tasks running at once"},
		{Key: "tasks.max_in_review", Title: "Tasks awaiting review", Help: "At this limit, queues start no more."},
		{Key: "tasks.resume_after_limit", Title: "Resume after a usage limit"},
		{Key: "tasks.reviewer", Title: "Second reader", Example: "codex", Help: "An agent that reads each task before you do."},
		{Key: "tasks.share_plan", Title: "Share Plan", Help: "Writes goals, tasks and history under .lanehand/, to be committed."},
	}},
	{Title: "The Manager", Fields: []ext.SettingField{
		{Key: "manager.agent", Title: "Its agent", Example: "claude", Help: "Who is asked for judgement. Empty for the usual one."},
		{Key: "manager.max_tokens", Title: "Tokens for a run", Help: "Once they are spent, nothing more starts; 0 means no limit."},
		{Key: "manager.max_time", Title: "Time for a run", Example: "8h"},
	}},
	{Title: "Pull requests", Fields: []ext.SettingField{
		{Key: "forge.follow_up", Title: "Follow up by itself", Help: "Failed checks and writers' comments become a task, which waits for your review."},
		{Key: "forge.max_rounds", Title: "Follow-ups for one pull request"},
	}},
	{Title: "Notices", Fields: []ext.SettingField{
		{Key: "notify.desktop", Title: "On the desktop", Help: "While no editor is in front of you."},
		{Key: "notify.urls", Title: "To these services", Example: "ntfy://ntfy.example.com/mine", Help: "A notice names tasks by their ids, and holds no code."},
	}},
	{Title: "Sandbox", Fields: []ext.SettingField{
		{Key: "sandbox.enabled", Title: "Use the sandbox", Help: "On Linux, with bubblewrap. It keeps agents from your keys, your sockets and the network."},
		{Key: "sandbox.writable", Title: "Further writable folders", Example: "~/datasets", Help: "Agents may write there in any mode."},
		{Key: "sandbox.readable", Title: "Hidden files to show", Example: "~/.aws", Help: "Credential stores and sockets that agents may use."},
		{Key: "sandbox.env", Title: "Secret variables to pass on", Example: "STRIPE_TEST_KEY"},
		{Key: "sandbox.network", Title: "Further hosts", Example: "*.example.com", Help: "Such as localhost:5432. A lone * gives agents your whole network."},
	}},
}

// meanings explains the choices whose names do not.
var meanings = map[string]string{
	"none":       "No tests are written or run.",
	"minimal":    "New code gets tests, which must pass.",
	"balanced":   "As minimal; and before review or commit, the stale tests that run code in changed folders.",
	"thorough":   "New and stale tests at the end of a task, and all stale tests before review or commit.",
	"obsessive":  "All tests that run code in changed folders at the end of a task, and the full suite before review or commit.",
	"custom":     "As the four settings below say.",
	"on-request": "When you finish a review, with a message by the agent.",
	"after-task": "As each task or turn ends well, without review.",
	"discretion": "When the agent sees fit, or you finish a review.",
	"generated":  "When you finish a review, with a message built from the summaries.",
	"confirm":    "As generated, and you edit the message first.",
}

// Form describes one file for the settings page.
func Form(scope Scope, which ext.SettingsScope) (ext.SettingsForm, error) {
	path, err := scope.fileOf(which)
	if err != nil {
		return ext.SettingsForm{}, err
	}
	form := ext.SettingsForm{Scope: which, File: path}
	f, broken := read(path)
	if broken != nil {
		form.Notices = []ext.Notice{{Level: ext.LevelError, Text: broken.Error()}}
		return form, nil //nolint:nilerr // the page shows the error beside a link to the file
	}
	if which == ext.ScopeProject {
		form.Notices = Loaded{Trust: scope.trustOf(f)}.Notices()
	}
	for _, section := range page {
		shown := ext.SettingsSection{Title: section.Title}
		for _, field := range section.Fields {
			shown.Fields = append(shown.Fields, f.fill(field))
		}
		form.Sections = append(form.Sections, shown)
	}
	for _, name := range slices.Sorted(maps.Keys(f.settings.MCP)) {
		form.Sections = append(form.Sections, f.serverSection(name))
	}
	return form, nil
}

func (f *file) serverSection(name string) ext.SettingsSection {
	off := ext.SettingField{Key: "mcp." + name + ".disabled", Title: "Off unless picked", Help: "Leaves it out of new conversations."}
	section := ext.SettingsSection{Title: "MCP server " + name, Fields: []ext.SettingField{f.fill(off)}}
	if f.settings.MCP[name].URL != "" {
		section.Fields = append(section.Fields, f.fill(ext.SettingField{Key: "mcp." + name + ".url", Title: "Address"}))
	}
	return section
}

var kinds = map[reflect.Kind]ext.SettingKind{
	reflect.Bool: ext.SettingSwitch, reflect.String: ext.SettingText, reflect.Int: ext.SettingNumber, reflect.Slice: ext.SettingList,
}

func (f *file) fill(field ext.SettingField) ext.SettingField {
	from := defaults()
	if field.Set = f.lines[field.Key] > 0; field.Set {
		from = f.settings
	}
	definition, value, _ := lookUp(from, field.Key)
	field.Kind = kinds[value.Kind()]
	for choice := range strings.FieldsSeq(definition.Tag.Get("oneof")) {
		field.Kind, field.Choices = ext.SettingChoice, append(field.Choices, ext.Choice{ID: choice, Name: choice, Description: meanings[choice]})
	}
	if list, ok := value.Interface().([]string); ok {
		field.Value = list
	} else {
		field.Value = []string{fmt.Sprint(value)}
	}
	return field
}

// lookUp follows a dotted key to a value that the page can edit.
func lookUp(settings Settings, key string) (definition reflect.StructField, value reflect.Value, ok bool) {
	value = reflect.ValueOf(settings)
	for name := range strings.SplitSeq(key, ".") {
		table, found := value, false
		if table.Kind() == reflect.Map {
			value = reflect.Zero(table.Type().Elem())
			if entry := table.MapIndex(reflect.ValueOf(name)); entry.IsValid() {
				value = entry
			}
			continue
		}
		if table.Kind() != reflect.Struct {
			return definition, value, false
		}
		for field, member := range table.Fields() {
			if field.Tag.Get("toml") == name {
				definition, value, found = field, member, true
			}
		}
		if !found {
			return definition, value, false
		}
	}
	_, isList := value.Interface().([]string)
	return definition, value, isList || value.Kind() != reflect.Slice && kinds[value.Kind()] != ""
}

// typed turns the texts of a change into the key's own type. It is nil to remove the key.
func typed(change ext.SettingChange) (any, error) {
	_, current, ok := lookUp(Settings{}, change.Key)
	switch {
	case !ok:
		return nil, unsettable(change.Key)
	case change.Value == nil:
		return nil, nil
	case current.Kind() == reflect.Slice:
		return change.Value, nil
	case len(change.Value) != 1:
		return nil, ext.Errorf(ext.Invalid, "%s takes one value", change.Key)
	}
	var value any = change.Value[0]
	var err error
	switch current.Kind() {
	case reflect.Bool:
		value, err = strconv.ParseBool(change.Value[0])
	case reflect.Int:
		value, err = strconv.Atoi(change.Value[0])
	}
	if err != nil {
		return nil, ext.Errorf(ext.Invalid, "%s must be %s, not %q", change.Key, describe(current.Type()), change.Value[0])
	}
	return value, nil
}

// unsettable explains a key that Set does not take. It is a slip of the hand, or else one that only the file can hold.
func unsettable(key string) error {
	const slip = 2
	for _, section := range page {
		for _, field := range section.Fields {
			if levenshtein.ComputeDistance(key, field.Key) <= slip {
				return ext.Errorf(ext.NotFound, "there is no setting %q; did you mean %q?", key, field.Key)
			}
		}
	}
	return ext.Errorf(ext.NotFound, "there is no setting %q that can be set this way; edit the file", key)
}

func (s Scope) fileOf(which ext.SettingsScope) (string, error) {
	switch which {
	case ext.ScopeUser:
		return s.UserFile(), nil
	case ext.ScopeProject:
		return s.ProjectFile(), nil
	}
	return "", ext.Errorf(ext.Invalid, "there are no %q settings; choose user or project", which)
}
