//go:build e2e

package jvm_test

import (
	"testing"

	"lanehand/coverage"
	"lanehand/coverage/covertest"
	"lanehand/coverage/jvm"
	"lanehand/server/proc"
)

// unverified starts a build tool sooner. The tests' own JVM still verifies the classes that get probes.
const unverified = "-Xverify:none"

// Maven takes its plugins and JUnit from Debian's packages. The options shorten a JVM's start and its end.
func TestE2EScenarios(t *testing.T) {
	t.Parallel()
	tools := covertest.Tool(t, "kotlin")
	env := proc.Env{
		"HOME=" + t.TempDir(), "LANG=C.UTF-8", "PATH=" + tools + "/bin:/usr/bin:/bin",
		"JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC", "JAVA_HOME=" + tools + "/lib/jvm",
		"CONDA_PREFIX=" + tools, "MAVEN_OPTS=" + unverified,
	}
	offline := []string{"--offline", "-Dmaven.repo.local=/usr/share/maven-repo", "-Dsurefire.exitTimeout=1"}
	settings := coverage.Settings{Args: map[string][]string{jvm.Framework: offline}}
	covertest.Run(t, jvm.New(), "testdata/*.txtar", covertest.Options{Env: env, Settings: settings, Plain: readReports})
}

func TestE2EGradle(t *testing.T) {
	t.Parallel()
	env := proc.Env{
		"HOME=" + t.TempDir(), "GRADLE_USER_HOME=" + t.TempDir(), "LANG=C.UTF-8",
		"PATH=" + covertest.Tool(t, "gradle") + "/bin:/usr/bin:/bin", "JAVA_HOME=" + covertest.Tool(t, "kotlin") + "/lib/jvm",
		"JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
		"GRADLE_OPTS=-Dorg.gradle.vfs.watch=false -Dorg.gradle.jvmargs=" + unverified,
	}
	covertest.Run(t, jvm.New(), "testdata/gradle/*.txtar", covertest.Options{Env: env, Plain: readReports})
}
