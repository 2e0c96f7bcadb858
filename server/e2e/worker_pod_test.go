//go:build pods && linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"lanehand/server/e2e/harness"
	"lanehand/server/proc"
)

// The test runs itself twice more: in a root folder of its own, and from there in the cluster's namespaces.
const (
	stageVariable = "LANEHAND_TEST_STAGE"
	clusterFolder = "/tmp/cluster"
	again         = "e2e.test -test.run '^TestPods$' -test.timeout 8m -test.parallel 4 -test.v; exit $?"
)

// stageCluster fills a folder with the programs and the image, and runs the test where it sees little else.
const stageCluster = `set -e
mkdir -p bin image/bin image/tmp image/home/.config/lanehand
debian=$LANEHAND_TOOLS/containerd conda=$LANEHAND_TOOLS/kubernetes
cp "$BUILT"/lanehand "$BUILT"/scripted-agent "$BUILT"/bwrap "$debian"/bin/busybox bin/
cp "$TEST" bin/e2e.test
cp "$SOURCE/.ci/cluster" "$SOURCE/deploy/rbac.yaml" .
cp bin/busybox bin/lanehand bin/scripted-agent /usr/bin/git image/bin/
for tool in head sh sleep test; do ln -s busybox image/bin/$tool; done
ldd /usr/bin/git | grep -o '/[^ ]*' | xargs cp -L --parents -t image
printf 'agent = "scripted"\n[agents.scripted]\ncommand = ["scripted-agent", "/agent.script"]\n' >image/home/.config/lanehand/config.toml
printf %s "$SCRIPT" >image/agent.script
chown -hR 2000000:2000000 .
exec "$LANEHAND_TOOLS/bwrap/bin/bwrap" --unshare-net --die-with-parent --ro-bind /usr /usr --ro-bind /etc /etc \
	--symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 --bind /proc /proc --bind /sys /sys --dev-bind /dev /dev \
	--dir /run --dir /var/lib --dir /var/log --symlink /run /var/run --dir /opt --perms 1777 --tmpfs /tmp --bind "$PWD" /tmp/cluster \
	--dir "$conda" --ro-bind "$conda" "$conda" --dir /tools --ro-bind "$debian/usr" /tools/debian \
	--ro-bind "$(go env GOROOT)" /tools/go --chdir /tmp/cluster --clearenv --setenv HOME /tmp/cluster \
	--setenv PATH "/tmp/cluster/bin:$conda/bin:/tools/debian/bin:/tools/go/bin:/usr/bin" \
	--setenv LANEHAND_TEST_BIN /tmp/cluster/bin --setenv LANEHAND_TEST_STAGE outside sh -c "$AGAIN"
`

const podScript = `on Greet
run echo "$GREETING" > hello.txt
run head -c 40000000 /dev/zero > huge && echo end >> huge
mcp task_report {"summary": "Greeted."}
on Twice
run echo first > first.txt
say Stopping early.
on
hang
`

// TestPods runs tasks in real Pods. It needs root, which it gives up for ids that own nothing.
func TestPods(t *testing.T) {
	switch os.Getenv(stageVariable) {
	case "":
		stage(t)
	case "outside":
		leaveRoot(t)
	default:
		testInCluster(t, clusterFolder)
	}
}

func stage(t *testing.T) {
	if os.Getuid() != 0 {
		t.Fatal("a cluster needs 65,536 user ids, which only root can map")
	}
	self, err := os.Executable()
	harness.Must(t, err)
	source, err := filepath.Abs("../..")
	harness.Must(t, err)
	folder := t.TempDir()
	env := proc.Env(nil).With("BUILT="+harness.Bin, "TEST="+self, "SOURCE="+source, "SCRIPT="+podScript, "AGAIN="+again)
	out, err := proc.Output(t.Context(), proc.Cmd{Argv: []string{"sh", "-c", stageCluster}, Dir: folder, Env: env})
	t.Logf("%s", out)
	if err != nil {
		logs, _ := exec.Command("sh", "-c", `tail -n 8 "$0"/*.log`, folder).Output()
		t.Fatalf("%v\n%s", err, logs)
	}
}

func leaveRoot(t *testing.T) {
	// The shell is the first process there: it reaps orphans, and its end is that of all the others.
	inside := exec.Command("/bin/sh", "-c", again)
	inside.Env = proc.Env(nil).With(stageVariable + "=inside")
	inside.Stdout, inside.Stderr = os.Stdout, os.Stdout
	ids := []syscall.SysProcIDMap{{ContainerID: 0, HostID: 2_000_000, Size: 65536}}
	inside.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID |
			syscall.CLONE_NEWCGROUP | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		UidMappings: ids, GidMappings: ids, GidMappingsEnableSetgroups: true, Credential: &syscall.Credential{},
		Pdeathsig: syscall.SIGKILL,
	}
	harness.Must(t, inside.Run())
}

func testInCluster(t *testing.T, folder string) {
	_, ended, err := proc.Detach(proc.Cmd{Argv: []string{"./cluster", folder}, Dir: folder, Stderr: os.Stderr})
	harness.Must(t, err)
	harness.Until(t, "the cluster", func() bool {
		if len(ended) > 0 {
			t.Fatalf("the cluster has ended: %v", <-ended)
		}
		_, err := os.Stat(filepath.Join(folder, "ready"))
		return err == nil
	})
	project := func(t *testing.T, more string) farProject {
		t.Parallel()
		p := harness.NewProject(t, "", map[string]string{"notes.txt": "notes\n"})
		p.Env = p.Env.With("KUBECONFIG="+filepath.Join(folder, "user.yaml"), "PATH="+os.Getenv("PATH"))
		p.AddSettings("[testing]\ncommand = ['test', '-f', '/agent.script']\n[workers.far]\n%s\n"+
			"kubernetes.image = 'localhost/worker:test'\nkubernetes.namespace = 'agents'\nkubernetes.secret = 'keys'\n"+
			"kubernetes.pod.hostNetwork = true\n", more)
		p.Run("lanehand", "queue", "set", filepath.Base(t.Name()), "--worker", "far")
		return farProject{p}
	}
	admin := func(p farProject, arguments ...string) string {
		return p.Run(append([]string{"kubectl", "--kubeconfig", filepath.Join(folder, "admin.yaml"), "-n", "agents"}, arguments...)...)
	}
	jobOf := func(p farProject, queue string) string {
		return admin(p, "get", "jobs", "-o", `jsonpath={.items[?(@.metadata.annotations.lanehand/queue=="`+queue+`")].metadata.name}`)
	}

	t.Run("lands", func(t *testing.T) {
		p := project(t, "kubernetes.resources.requests.cpu = '10m'")
		p.Run("lanehand", "task", "add", "Greet", "--queue", "lands")
		p.Run("lanehand", "task", "wait", "T1")
		// Only the image has the file that the test looks for.
		p.once(p.task("result.tests"), "1 passed")
		job := jobOf(p, "lands")
		p.once(admin(p, "get", "pods", "-l", "job-name="+job), "Running")
		p.Run("lanehand", "task", "commit", "T1")
		p.once(p.Read("hello.txt"), "hello")
		harness.Until(t, "the end of the Job and its Pod", func() bool { return !strings.Contains(admin(p, "get", "jobs,pods"), job) })
		_, said, _ := strings.Cut(p.Run("lanehand", "task", "show", "T1"), "has been copied to ")
		kept, _, _ := strings.Cut(said, ".\n")
		p.once(p.Run("sh", "-c", `wc -c < "$0" && tail -c 4 "$0"`, filepath.Join(kept, "huge")), "40000004\nend")
	})
	t.Run("deleted", func(t *testing.T) {
		p := project(t, "")
		p.Run("lanehand", "task", "add", "Twice", "--queue", "deleted")
		p.await("result.changed", "first.txt")
		admin(p, "delete", "pods", "-l", "job-name="+jobOf(p, "deleted"), "--wait=false")
		p.await("detail", "is gone: its Pod has")
		p.retryHere()
	})
	t.Run("abandoned", func(t *testing.T) {
		p := project(t, "patience = '20s'")
		p.Run("lanehand", "task", "add", "Twice", "--queue", "abandoned")
		p.await("result.changed", "first.txt")
		p.Run("lanehand", "daemon", "stop")
		admin(p, "wait", "--for", "condition=Complete", "--timeout", "100s", "job/"+jobOf(p, "abandoned"))
		p.retryHere()
	})
	t.Run("unschedulable", func(t *testing.T) {
		p := project(t, "kubernetes.resources.requests.cpu = '1000'\nkubernetes.start_within = '15s'")
		p.once(p.Fail("lanehand", "doctor", "--worker", "far"), "the Pod cannot be scheduled: 0/1 nodes are available")
		if job := jobOf(p, ".doctor"); job != "" {
			t.Fatalf("%s is left", job)
		}
	})
}
