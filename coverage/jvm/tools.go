package jvm

import (
	"path/filepath"
	"regexp"
	"strings"
)

// tool is what differs between Maven and Gradle.
type tool struct {
	// name is that of its usual suite.
	name      string
	manifests []string
	// unsupported matches a manifest whose tests may be elsewhere than in src/test, or not JUnit's.
	unsupported func(manifest string) bool
	// isTest reports whether it takes a class of this name for a test, unless told otherwise.
	isTest func(class string) bool
	// compile is the goal that builds all code. test returns the arguments that run some classes, or with none all,
	// and go on after a failure.
	compile string
	test    func(recorder string, classes []string) []string
	// debug returns those that run one method of a class, or with none all, in a JVM with further options.
	debug func(recorder, class, method string, options []string) []string
}

var (
	testsAt   = regexp.MustCompile(`<testSourceDirectory>([^<]*)`)
	usualName = regexp.MustCompile(`^Test|(Test|Tests|TestCase)$`)
	elaborate = regexp.MustCompile(`(?i)sourceSets|android|multiplatform|useTestNG|includeBuild|projectDir\s*=`)
)

var maven = tool{
	name: "maven", manifests: []string{"pom.xml"}, compile: "test-compile", isTest: usualName.MatchString,
	unsupported: func(manifest string) bool {
		moved := testsAt.FindStringSubmatch(manifest)
		return moved != nil && !testFolder.MatchString(moved[1]+"/")
	},
	test: func(_ string, classes []string) []string {
		args := []string{"-Dmaven.test.failure.ignore=true", "test"}
		if len(classes) == 0 {
			return args
		}
		list := strings.ReplaceAll(strings.Join(classes, ","), ".", "/")
		return append(args, "-Dtest="+list, "-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false")
	},
	debug: func(_, class, method string, options []string) []string {
		pattern := strings.ReplaceAll(class, ".", "/")
		if method != "" {
			// JUnit 4 puts a test's parameters in brackets.
			pattern += "#" + method + "+" + method + "[*]"
		}
		return []string{
			"--quiet", "test", "-Dtest=" + pattern, "-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false",
			"-DforkCount=1", `-Dmaven.surefire.debug="` + strings.Join(options, `" "`) + `"`,
		}
	},
}

var gradle = tool{
	name: "gradle", manifests: []string{"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"},
	compile: "testClasses", unsupported: elaborate.MatchString, isTest: func(string) bool { return true },
	test: func(recorder string, classes []string) []string {
		script := filepath.Join(recorder, "tests.gradle")
		return []string{"--init-script", script, "-Planehand.classes=" + strings.Join(classes, ","), "--continue", "test"}
	},
	debug: func(recorder, class, method string, options []string) []string {
		return []string{
			"--quiet", "--init-script", filepath.Join(recorder, "debug.gradle"), "test",
			"-Planehand.test=" + strings.TrimSuffix(class+"."+method, "."), "-Planehand.options=" + strings.Join(options, "|"),
		}
	},
}

var tools = []*tool{&maven, &gradle}
