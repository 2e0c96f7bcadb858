package usual

import (
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

const (
	cargoManifest = "Cargo.toml"
	mavenManifest = "pom.xml"
)

var (
	gradleManifests = []string{"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"}
	dotnetSolutions = []string{"*.sln", "*.slnx"}
	dotnetProjects  = []string{"*.csproj", "*.fsproj", "*.vbproj"}

	cargoWorkspace = regexp.MustCompile(`(?m)^\s*\[workspace[\].]`)
	dotnetTests    = regexp.MustCompile(`(?i)Microsoft\.NET\.Test\.Sdk|IsTestProject>\s*true|"(xunit|nunit|mstest|tunit)`)
)

func (c Checkout) cargo() []Suite {
	isWorkspace := func(manifest string) bool { return cargoWorkspace.MatchString(c.Read(manifest)) }
	member := func(outer, inner string) bool { return isWorkspace(outer) && !isWorkspace(inner) }
	var suites []Suite
	for _, manifest := range roots(c.manifests(cargoManifest), member) {
		s := Suite{Tool: "cargo", Manifest: manifest, Argv: []string{"cargo", "test"}}
		s.Inputs = []string{beside(manifest, ".cargo/config.toml")}
		if isWorkspace(manifest) {
			// Otherwise a workspace whose root is a package tests only that one.
			s.Argv = append(s.Argv, "--workspace")
		}
		suites = append(suites, s)
	}
	return suites
}

func (c Checkout) maven() []Suite {
	// A project under src is a resource of the outer one.
	module := func(outer, inner string) bool {
		return strings.Contains(c.Read(outer), "<module>") || below(beside(outer, "src"), inner)
	}
	var suites []Suite
	for _, manifest := range roots(c.manifests(mavenManifest), module) {
		// Two builds of one folder have the same tests.
		if slices.ContainsFunc(gradleManifests, func(name string) bool { return c.Exists(beside(manifest, name)) }) {
			continue
		}
		s := Suite{Tool: "maven", Manifest: manifest, Argv: []string{"mvn", "--batch-mode", "test"}}
		s.Inputs = []string{beside(manifest, ".mvn/maven.config"), beside(manifest, ".mvn/jvm.config")}
		suites = append(suites, c.wrapped(s, "mvnw", ".cmd"))
	}
	return suites
}

func (c Checkout) gradle() []Suite {
	var suites []Suite
	for _, manifest := range roots(c.manifests(gradleManifests...), always) {
		// A daemon that is already running would run the tests outside the sandbox.
		s := Suite{Tool: "gradle", Manifest: manifest, Argv: []string{"gradle", "--no-daemon", "test"}}
		suites = append(suites, c.wrapped(s, "gradlew", ".bat"))
	}
	return suites
}

// wrapped has a suite use the project's wrapper if there is one, which fetches the tool but not Java.
func (c Checkout) wrapped(s Suite, wrapper, windowsExtension string) Suite {
	if runtime.GOOS == "windows" {
		wrapper += windowsExtension
	}
	if !c.Exists(beside(s.Manifest, wrapper)) {
		return s
	}
	s.Argv[0] = "./" + wrapper
	if c.Getenv("JAVA_HOME") == "" && !c.Installed("java") {
		s.Obstacle = "java is not on PATH; install it, or set JAVA_HOME"
	}
	return s
}

func (c Checkout) dotnet() []Suite {
	solutions := roots(c.manifests(dotnetSolutions...), always)
	manifests := slices.Clone(solutions)
	for _, project := range c.manifests(dotnetProjects...) {
		entry := regexp.MustCompile(`["/\\]` + regexp.QuoteMeta(path.Base(project)) + `"`)
		lists := func(solution string) bool { return entry.MatchString(c.Read(solution)) }
		if !slices.ContainsFunc(solutions, lists) && dotnetTests.MatchString(c.Read(project)) {
			manifests = append(manifests, project)
		}
	}
	var suites []Suite
	for _, manifest := range manifests {
		argv := []string{"dotnet", "test", path.Base(manifest)}
		suites = append(suites, Suite{Tool: "dotnet", Manifest: manifest, Argv: argv})
	}
	return suites
}
