package policy

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An address is a host and a port, as in "example.com:443". The machine itself is always "localhost".

// AllHosts as a rule gives commands the machine's own network.
const AllHosts = "*"

// Registries are the usual public sources of packages.
var Registries = []string{
	"registry.npmjs.org", "registry.npmjs.com", "registry.yarnpkg.com", "repo.yarnpkg.com", "jsr.io", "npm.jsr.io", "nodejs.org",
	"pypi.org", "files.pythonhosted.org",
	"proxy.golang.org", "sum.golang.org", "index.crates.io", "static.crates.io", "static.rust-lang.org",
	"repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "plugins-artifacts.gradle.org", "services.gradle.org", "dl.google.com",
	"api.nuget.org", "globalcdn.nuget.org", "rubygems.org", "index.rubygems.org", "repo.packagist.org", "repo.hex.pm", "pub.dev",
}

// Telemetry are hosts that tools report their use to, or look for updates on. No work needs them.
var Telemetry = []string{
	"*.sentry.io", "*.statsig.com", "statsig.anthropic.com", "statsigapi.net", "*.datadoghq.com", "*.segment.io", "*.segment.com", "*.posthog.com",
	"*.amplitude.com", "*.mixpanel.com", "*.google-analytics.com", "play.googleapis.com", "*.rum.aliyuncs.com", "ab.chatgpt.com",
	"*.applicationinsights.azure.com", "dc.services.visualstudio.com", "*.events.data.microsoft.com", "telemetry.*", "*.telemetry.*",
	"scarf.sh", "*.scarf.sh", "checkpoint.prisma.io", "checkpoint-api.hashicorp.com", "update.*", "analytics.*",
}

var hostRule = regexp.MustCompile(`^(\*|(\*\.)?[\w-]+(\.[\w-]+)*(:\d{1,5})?|\[[\da-f:]+\](:\d{1,5})?)$`)

// CheckHost says why a rule of [sandbox] network could never match, or returns "".
func CheckHost(rule string) string {
	switch rule = strings.ToLower(rule); {
	case !hostRule.MatchString(rule):
		return fmt.Sprintf(`has %q, which is no host; write one like "example.com", "*.example.com" or "localhost:5432"`, rule)
	case IsLocal(rule) && portOf(rule) == "":
		return fmt.Sprintf(`has %q with no port; write one like "localhost:5432"`, rule)
	}
	return ""
}

// Address is the one spelling of a host, given without brackets, and a port.
func Address(host, port string) string {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	switch {
	case host == "127.0.0.1", host == "::1", host == "0.0.0.0":
		host = "localhost"
	case strings.Contains(host, ":"):
		host = "[" + host + "]"
	}
	return host + ":" + port
}

// IsHost reports whether an address is one that a rule could name, and so is safe to show and to store.
func IsHost(address string) bool {
	return hostRule.MatchString(address) && !strings.Contains(address, "*")
}

// IsLocal reports whether an address, or a rule, names the machine itself.
func IsLocal(address string) bool { return hostOf(address) == "localhost" }

func portOf(address string) string {
	if at := strings.LastIndexAny(address, ":]"); at >= 0 && address[at] == ':' {
		return address[at+1:]
	}
	return ""
}

func hostOf(address string) string {
	host := strings.Trim(strings.TrimSuffix(address, ":"+portOf(address)), "[]")
	return strings.TrimSuffix(Address(host, ""), ":")
}

// MatchHost returns the first rule that covers an address. One with no port covers those of HTTP and HTTPS.
func MatchHost(rules []string, address string) (rule string, found bool) {
	at := slices.IndexFunc(rules, func(rule string) bool {
		if rule == AllHosts {
			return true
		}
		port := portOf(address)
		named, _ := path.Match(strings.NewReplacer("[", `\[`, "]", `\]`).Replace(hostOf(rule)), hostOf(address))
		return named && (portOf(rule) == port || portOf(rule) == "" && (port == "80" || port == "443"))
	})
	if at < 0 {
		return "", false
	}
	return rules[at], true
}

// HostRule is the rule for an address alone, which is also how it is shown.
func HostRule(address string) string {
	if port := portOf(address); (port == "80" || port == "443") && !IsLocal(address) {
		return hostOf(address)
	}
	return address
}

// LocalPorts lists the ports of the machine itself that some rules name.
func LocalPorts(rules []string) (ports []int) {
	for _, rule := range rules {
		if port, err := strconv.Atoi(portOf(rule)); err == nil && IsLocal(rule) {
			ports = append(ports, port)
		}
	}
	return ports
}

var webAddress = regexp.MustCompile(`(?i)\b(https?|[a-z][a-z\d+]*)://(?:[^\s/@"']*@)?([\w.-]+|\[[\da-f:]+\])(?::(\d{1,5}))?`)

// AddressesIn returns those of the URLs in a text. One of another scheme than HTTP's counts only with a port.
func AddressesIn(text string) (addresses []string) {
	for _, url := range webAddress.FindAllStringSubmatch(text, -1) {
		scheme := strings.ToLower(url[1][strings.LastIndex(url[1], "+")+1:])
		if port := cmp.Or(url[3], map[string]string{"http": "80", "https": "443"}[scheme]); port != "" {
			addresses = append(addresses, Address(strings.Trim(url[2], "[]"), port))
		}
	}
	return addresses
}

// NamesExactly reports whether a rule stands for one host.
func NamesExactly(rule string) bool { return !strings.Contains(rule, "*") }

var numeric = regexp.MustCompile(`^([\d.]+|\[.*\])$`)

// IsNumeric reports whether an address has an IP address for its host.
func IsNumeric(address string) bool { return numeric.MatchString(hostOf(address)) }
