//go:build e2e

package e2e

import (
	"os"
	"strings"
	"testing"

	"lanehand/server/e2e/harness"
)

const javaCart = `package shop;

import java.util.*;

class Cart {
  final List<Integer> prices = new ArrayList<>(2);

  int total() {
    if (prices.isEmpty()) throw new IllegalStateException("empty");
    return prices.get(0);
  }
}
`

const javaCartTest = `package shop;

import org.junit.jupiter.api.*;

class CartTest {
  @Test void other() { throw new AssertionError("not this one"); }

  @Nested class Filled {
    @Test void sums() {
      Cart cart = new Cart();
      Assertions.assertThrows(IllegalStateException.class, cart::total);
      cart.prices.add(5);
      cart.prices.add(7);
      int got = cart.total();
      Assertions.assertEquals(12, got);
    }
  }
}
`

func jvmProject(t *testing.T, script string, build map[string]string) *harness.Project {
	t.Helper()
	build[".gitignore"] = "target\nbuild\n.gradle\n"
	// As is usual in Kotlin, the folders leave out the package's name.
	build["src/main/java/Cart.java"] = javaCart
	build["src/test/java/CartTest.java"] = javaCartTest
	p := harness.NewProject(t, script, build)
	tools := os.Getenv("LANEHAND_TOOLS")
	folders := []string{p.Env.Get("PATH"), tools + "/jvm-debugger/bin", tools + "/gradle/bin"}
	p.Env = p.Env.With("PATH="+strings.Join(folders, ":"), "JAVA_HOME="+tools+"/kotlin/lib/jvm",
		// A JVM would take the home folder from the system's list of users.
		"JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.home="+p.Env.Get("HOME"))
	return p
}

func TestE2EDebugMavenTest(t *testing.T) {
	t.Parallel()
	p := jvmProject(t, "", map[string]string{
		".mvn/maven.config": "--offline -Dmaven.repo.local=/usr/share/maven-repo -Dsurefire.exitTimeout=1",
		"pom.xml": `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
  <properties><maven.compiler.release>17</maven.compiler.release></properties>
  <build><plugins>
    <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version></plugin>
    <plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version></plugin>
  </plugins></build>
  <dependencies>
    <dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter-engine</artifactId><version>debian</version></dependency>
  </dependencies>
</project>`,
	})
	call := debugClient(t, p)
	const cart = "src/main/java/Cart.java"
	call("debug_start", `{"test": "sums", "breakpoints": ["`+cart+`:10", "`+cart+`:9 if false"]}`,
		`Stopped at `+cart+`:10 in total`, `Cart.java:9 is not set: this debugger has no conditions`)
	call("debug_step", `{"action": "out"}`, `Stopped at src/test/java/CartTest.java:14`)
	call("debug_step", `{"action": "continue"}`, `CartTest.java:15 in sums .*expected: <12> but was: <5>`, `got = 5`,
		`cart = Cart\{prices = ArrayList\{elementData = Object\[2\]\{Integer\{value = 5\}, Integer\{value = 7\}\}, size = 2`)
	call("debug_eval", `{"expression": "cart.prices.size"}`, `\] 2$`)
	call("debug_eval", `{"expression": "got + 1"}`, `evaluates only`)
	call("debug_step", `{"action": "continue"}`, `has ended, with status 1`, `Tests run: 1, Failures: 1`)
}

// The agent's debugger, the build tool and the test all run in its sandbox.
func TestE2EDebugGradleTest(t *testing.T) {
	t.Parallel()
	p := jvmProject(t, "on\nmcp debug_start {\"test\": \"sums\", \"seconds\": 120}\n", map[string]string{
		"build.gradle": `apply plugin: "java"
dependencies {
  testImplementation fileTree(dir: "/usr/share/java", include: [
    "junit-jupiter-api.jar", "junit-jupiter-engine.jar", "junit-platform-commons.jar",
    "junit-platform-engine.jar", "junit-platform-launcher.jar", "opentest4j.jar", "apiguardian-api.jar",
  ])
}
test { useJUnitPlatform() }
`,
	})
	p.AddSettings("[testing]\nregimen = 'none'\n")
	wantIn(t, p.Run("lanehand", "run", "--mode", "auto", "look"), "CartTest.java:15 in sums", "got = 5")
}
