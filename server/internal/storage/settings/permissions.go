package settings

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Permissions are the pre-approvals. See policy.Rules.
type Permissions struct {
	Edit     []string `toml:"edit" trust:"needed" merge:"add" check:"glob"`
	Commands []string `toml:"commands" trust:"needed" merge:"add" check:"command"`
	Tools    []string `toml:"tools" trust:"needed" merge:"add" check:"glob"`
	Deny     []string `toml:"deny" merge:"add" check:"ban"`
	VCS      bool     `toml:"vcs" trust:"needed"`
}

// Sandbox bounds what an agent may write to.
type Sandbox struct {
	Enabled  bool     `toml:"enabled"`
	Writable []string `toml:"writable" merge:"add"`
	// Readable lists what is hidden by default and is needed, and Env the secret-looking variables to pass on.
	Readable []string `toml:"readable" merge:"add"`
	Env      []string `toml:"env" merge:"add" check:"glob"`
	// Network lists hosts beyond the agent's model and the package registries.
	Network []string `toml:"network" merge:"add" check:"host"`
}

// MCPServer is one of the user's own MCP servers. In Env and Headers, $NAME is taken from the environment.
type MCPServer struct {
	Command []string          `toml:"command" check:"argv"`
	Env     map[string]string `toml:"env"`
	URL     string            `toml:"url"`
	Headers map[string]string `toml:"headers"`
	// ClientID is for a sign-in service that does not register clients by itself. Such a client may also have a secret,
	// and a fixed address on this machine that the browser comes back to.
	ClientID     string `toml:"client_id"`
	ClientSecret string `toml:"client_secret" check:"variable"`
	RedirectURL  string `toml:"redirect_url" check:"loopback"`
	// Disabled leaves it out of new conversations, until it is picked.
	Disabled bool `toml:"disabled"`
}

// Plugin is a command offered as a tool.
type Plugin struct {
	Description string `toml:"description" check:"required"`
	// Command has {NAME} where an argument goes.
	Command   []string            `toml:"command" check:"argv"`
	Arguments map[string]Argument `toml:"arguments"`
	Disabled  bool                `toml:"disabled"`
}

// Argument is one typed argument of a plugin.
type Argument struct {
	Type        string   `toml:"type" oneof:"string integer number boolean list"`
	Description string   `toml:"description"`
	Choices     []string `toml:"choices"`
	Optional    bool     `toml:"optional"`
}

func checkRule(check func(string) string) func(any) string {
	return func(value any) string {
		if rule, ok := value.(string); ok {
			return check(rule)
		}
		return ""
	}
}

// toolName is what every model accepts, with room left for the prefixes that agents add.
var toolName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,31}$`)

// checkTools covers what depends on more than one key.
func (f *file) checkTools() error {
	const badName = "the name of %s must start with a letter, and have at most 32 letters, digits, - and _"
	for _, name := range slices.Sorted(maps.Keys(f.settings.MCP)) {
		key, server := join("mcp", name), f.settings.MCP[name]
		address, err := url.Parse(server.URL)
		switch {
		case !toolName.MatchString(name):
			return f.errorAt(key, badName, strconv.Quote(key))
		case (server.URL == "") == (len(server.Command) == 0):
			return f.errorAt(key, "%s needs either a command or a url", key)
		case server.URL != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https"):
			return f.errorAt(join(key, "url"), "%s.url must be an http or https address", key)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.settings.Plugins)) {
		key, plugin := join("plugins", name), f.settings.Plugins[name]
		switch {
		case !toolName.MatchString(name):
			return f.errorAt(key, badName, strconv.Quote(key))
		case len(plugin.Command) == 0:
			return f.errorAt(key, "%s.command is missing", key)
		}
		for _, argument := range slices.Sorted(maps.Keys(plugin.Arguments)) {
			uses := func(word string) bool { return strings.Contains(word, "{"+argument+"}") }
			if uses(plugin.Command[0]) || !slices.ContainsFunc(plugin.Command, uses) {
				return f.errorAt(join(key, "command"), "%s.command must have {%s} among its arguments, and not as the program", key, argument)
			}
		}
	}
	return nil
}
