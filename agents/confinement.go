package agents

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"lanehand/server/proc"
)

// Confinement is what an agent needs in a sandbox, and what of its own must be kept from it. Paths are written as for Expand.
type Confinement struct {
	// Hosts are those of its model and its sign-in. Quiet are those that its own program asks for, and does well without.
	Hosts, Quiet []string
	// Variables are globs for the names of its own. It gets them even if they look secret, and may reach the URLs in them.
	Variables []string
	// Settings are the user's files for it, which may name a gateway and the variable that has its key.
	Settings []string
	// Keep are the folders whose writes last, and SignIn the files that a renewed sign-in goes into.
	// All else that it writes to its State is dropped.
	Keep   []string
	SignIn []string `toml:"sign_in"`
	// Fixed say what it runs or allows, and are read-only.
	Fixed []string
	// Private are its files outside its State, which other agents must not read.
	Private []string
	// Env holds further NAME=path entries.
	Env []string
	// Project are the files and folders of a repository that make it run or allow something. They wait for the user's trust.
	Project []string
	// AnyProvider gives it the hosts and variables of all the usual makers of models.
	AnyProvider bool `toml:"any_provider"`
}

var (
	providerHosts = []string{
		"api.anthropic.com", "api.openai.com", "auth.openai.com", "chatgpt.com", "generativelanguage.googleapis.com", "openrouter.ai",
		"api.mistral.ai", "api.groq.com", "api.x.ai", "api.deepseek.com", "api.together.xyz", "api.cerebras.ai", "api.fireworks.ai",
		"api.moonshot.ai", "api.z.ai", "*.githubcopilot.com", "localhost:11434", "localhost:1234",
	}
	providerVariables = []string{
		"ANTHROPIC_*", "OPENAI_*", "AZURE_OPENAI_*", "GEMINI_*", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "OPENROUTER_*", "MISTRAL_*",
		"GROQ_*", "XAI_*", "DEEPSEEK_*", "TOGETHER_*", "CEREBRAS_*", "FIREWORKS_*", "MOONSHOT_*", "OLLAMA_*", "LITELLM_*",
	}
	// endpointLine is a setting that says where a server is, and keyVariable one that names a variable.
	endpointLine = regexp.MustCompile(`(?i)(url|host|endpoint)["']?\s*[:=]\s*["']?[^\s"']+`)
	keyVariable  = regexp.MustCompile(`(?i:env_?key|env_var|api_?key_?env)["']?\s*[:=]\s*["']?(\w+)|\{env:(\w+)\}|(?i:key|token|authorization)"\s*:\s*"[^"$]*\$\{?(\w+)`)
)

// Needs is a Confinement as it applies to one user, with whole paths.
type Needs struct {
	Confinement
	State []string
	// Endpoints are texts with the URLs that the user has set it up for.
	Endpoints []string
}

// Needs reads the user's settings for the agent.
func (p Profile) Needs(env proc.Env) Needs {
	n := Needs{Confinement: p.Sandbox, State: expandAll(p.State, env)}
	n.Variables = append(slices.Clip(n.Variables), p.Key.Variable)
	if p.Support == Unknown {
		n.Variables = append(n.Variables, strings.ToUpper(strings.ReplaceAll(p.ID, "-", "_"))+"_*")
	}
	if n.AnyProvider || p.Support == Unknown {
		n.Hosts, n.Variables = slices.Concat(n.Hosts, providerHosts), append(n.Variables, providerVariables...)
	}
	for _, paths := range []*[]string{&n.Settings, &n.Keep, &n.SignIn, &n.Fixed, &n.Private} {
		*paths = expandAll(*paths, env)
	}
	n.Env = nil
	for _, entry := range p.Sandbox.Env {
		name, path, _ := strings.Cut(entry, "=")
		n.Env = append(n.Env, name+"="+Expand(path, env))
	}
	n.Endpoints = slices.Clone(p.Command)
	texts := []string{p.launcher()}
	for _, file := range n.Settings {
		text, _ := os.ReadFile(file) // most are not there
		texts = append(texts, string(text))
	}
	for _, text := range texts {
		n.Endpoints = append(n.Endpoints, endpointLine.FindAllString(text, -1)...)
		for _, named := range keyVariable.FindAllStringSubmatch(text, -1) {
			n.Variables = append(n.Variables, strings.Join(named[1:], ""))
		}
	}
	for _, entry := range env.With(p.Env...) {
		if name, value, _ := strings.Cut(entry, "="); proc.NameMatches(n.Variables, name) {
			n.Endpoints = append(n.Endpoints, value)
		}
	}
	return n
}

// maxLauncher is more than a script needs to set some variables and start a program.
const maxLauncher = 16 << 10

var shellScript = regexp.MustCompile(`^#!.*sh\b`)

// launcher returns the text of the agent's program, if that is a short shell script, as users write to choose a gateway.
func (p Profile) launcher() string {
	if len(p.Command) == 0 {
		return ""
	}
	if info, err := os.Stat(p.Command[0]); err != nil || info.Size() > maxLauncher {
		return ""
	}
	if text, _ := os.ReadFile(p.Command[0]); shellScript.Match(text) {
		return string(text)
	}
	return ""
}

func expandAll(paths []string, env proc.Env) (expanded []string) {
	for _, path := range paths {
		if path = Expand(path, env); path != "" {
			expanded = append(expanded, path)
		}
	}
	return expanded
}
