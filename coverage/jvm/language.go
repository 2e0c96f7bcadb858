// Package jvm runs the JUnit tests of a Maven or Gradle build, in Java and Kotlin, with per-test coverage.
//
// It runs the build tool as it is, with a Java agent that comes in through JAVA_TOOL_OPTIONS. The agent puts a probe on each
// line of the project's classes, and reports JUnit's events. It is compiled on first use, by the project's own JDK.
package jvm

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"lanehand/coverage"
	"lanehand/coverage/usual"
	"lanehand/server/proc"
)

// Framework is the name of these tests in settings and reports.
const Framework = "junit"

//go:embed recorder
var embedded embed.FS

// The folder is embedded, so this cannot fail.
var recorder, _ = fs.Sub(embedded, "recorder")

// revision's number must be raised with any change to outlines or traces.
var revision = sync.OnceValue(func() string { return "5 " + coverage.Digest(recorder) })

// New returns the language of Maven and Gradle projects.
func New() coverage.Language { return &language{} }

type language struct {
	// built holds the *proof of the latest build that succeeded in each absolute folder.
	built sync.Map
}

// build is a project of Maven or Gradle, and a project's Detail.
type build struct {
	*tool
	dir     string
	argv    []string
	javac   string
	files   []string
	sources []string
	// whole is set where the build tool alone knows which classes are tests, so that none can be left out.
	whole bool
}

func (*language) Name() string { return "jvm" }

func (*language) Frameworks() []string { return []string{Framework} }

func (*language) Revision() string { return revision() }

func (*language) IsSource(file string) bool { return isSource(file) }

func isSource(file string) bool { return path.Ext(file) == ".java" || path.Ext(file) == ".kt" }

func (*language) Outline(
	_ context.Context, _ *coverage.Workspace, _ coverage.Project, sources []coverage.Source,
) ([]coverage.Outline, error) {
	outlines := make([]coverage.Outline, len(sources))
	for i, s := range sources {
		outlines[i] = parse(s.Path, s.Content).Outline
	}
	return outlines, nil
}

func (*language) Detect(ctx context.Context, w *coverage.Workspace, files []string) ([]coverage.Project, error) {
	if !w.Settings.Records(Framework) {
		return nil, nil
	}
	var projects []coverage.Project
	for _, t := range tools {
		for _, suite := range w.Builds(files, t.name) {
			if p, recordable := t.detect(ctx, w, suite, files); recordable {
				projects = append(projects, p)
			}
		}
	}
	return projects, nil
}

var (
	testFolder = regexp.MustCompile(`(^|/)src/test/(java|kotlin)/`)
	junit      = regexp.MustCompile(`\bimport\s+(static\s+)?(org\.junit|kotlin\.test)\b`)
	// foreign are the runners that the recorder cannot follow, or that load classes in ways of their own.
	foreign = regexp.MustCompile(`\b(org\.testng|io\.kotest|io\.cucumber|io\.quarkus|io\.micronaut|com\.tngtech\.archunit|` +
		`org\.powermock|org\.robolectric|org\.jboss\.arquillian|net\.jqwik|scalatest|tycho)\b`)
	// surefire is that plugin's settings, and chooses those among them that say which classes are tests.
	surefire = regexp.MustCompile(`(?s)maven-surefire-plugin.*?</plugin>`)
	chooses  = regexp.MustCompile(`<(includes|excludes|test|includesFile|excludesFile|dependenciesToScan)>`)
	gathers  = regexp.MustCompile(`\b(SuiteClasses|TestSuite|Enclosed)\b|@Suite\b`)
)

// detect describes a build, unless it is to stay one suite.
func (t *tool) detect(ctx context.Context, w *coverage.Workspace, suite usual.Suite, files []string) (coverage.Project, bool) {
	if t == &gradle {
		files = slices.DeleteFunc(slices.Clone(files), func(file string) bool { return isOutput(w, file) })
	}
	m := &build{tool: t, dir: path.Dir(suite.Manifest), argv: suite.Argv[:len(suite.Argv)-1], files: files, javac: "javac"}
	p := coverage.Project{
		Dir: m.dir, Framework: Framework, Replaces: suite.Manifest, Inputs: suite.Inputs, Detail: m,
		Compiled: true, UnseenReads: true, OpenScope: true,
		Variables: []string{"MAVEN_ARGS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "TZ"},
	}
	for _, name := range []string{".mvn/wrapper/maven-wrapper.properties", "gradle/wrapper/gradle-wrapper.properties"} {
		p.Inputs = append(p.Inputs, path.Join(m.dir, name))
	}
	usesJUnit := false
	for _, file := range files {
		below := strings.TrimPrefix(file, m.dir+"/")
		switch {
		case !coverage.Within(m.dir, file), strings.Contains("/"+below, "/resources/") && !testFolder.MatchString(below):
		case strings.HasPrefix(below, "buildSrc/"):
			if t.unsupported(w.Text(file)) {
				return p, false
			}
		case slices.Contains([]string{".groovy", ".scala", ".clj"}, path.Ext(file)) && strings.Contains(file, "src/"):
			return p, false
		case slices.Contains(t.manifests, path.Base(file)):
			text := w.Text(file)
			if t.unsupported(text) {
				return p, false
			}
			m.whole = m.whole || slices.ContainsFunc(surefire.FindAllString(text, -1), chooses.MatchString)
			p.Inputs = append(p.Inputs, file)
		case isSource(file) && testFolder.MatchString(below):
			text := w.Text(file)
			if foreign.MatchString(text) {
				return p, false
			}
			usesJUnit = usesJUnit || junit.MatchString(text)
			m.whole = m.whole || gathers.MatchString(text)
			p.TestFiles = append(p.TestFiles, file)
			fallthrough
		case isSource(file):
			m.sources = append(m.sources, file)
		}
	}
	if home := w.Env.Get("JAVA_HOME"); home != "" {
		m.javac = filepath.Join(home, "bin", "javac")
	}
	if !usesJUnit {
		return p, false
	}
	if suite.Obstacle != "" {
		return coverage.Blocked(suite, Framework, suite.Obstacle), true
	}
	compiler, err := w.Env.LookPath(m.javac, w.Root)
	if err == nil {
		p.Watch = []string{compiler}
		p.Toolchain, err = version(ctx, w, compiler)
	}
	if err != nil {
		obstacle := fmt.Sprintf("%v; install a JDK, set JAVA_HOME, or set command under [testing]", err)
		return coverage.Blocked(suite, Framework, obstacle), true
	}
	return p, true
}

// isOutput reports whether a file is in the build folder of a Gradle project, which need not have a manifest of its own.
func isOutput(w *coverage.Workspace, file string) bool {
	project, _, found := strings.Cut("/"+file, "/build/")
	return found && !strings.Contains(project, "/src/") && coverage.Exists(w.Abs("."+project+"/src"))
}

var release = regexp.MustCompile(`JAVA_VERSION="(.+)"`)

// version reads the JDK's own note of its version, and starts the compiler only if there is none.
func version(ctx context.Context, w *coverage.Workspace, compiler string) (string, error) {
	// A link that leads nowhere leaves no note to find.
	program, _ := filepath.EvalSymlinks(compiler)
	if match := release.FindStringSubmatch(w.Text(filepath.Join(program, "../../release"))); match != nil {
		return "javac " + match[1], nil
	}
	out, err := proc.Output(ctx, w.Command(".", compiler, "-version"))
	return strings.TrimSpace(string(out)), err
}
