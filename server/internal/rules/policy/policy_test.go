package policy

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	ext "lanehand/protocol-ext"
)

// judge knows one symlink: /repo/src/out leads to /elsewhere.
func judge(mode ext.Mode, rules Rules) Judge {
	return Judge{Mode: mode, Rules: rules, CommitMode: discretion, Root: "/repo", Project: "/repo", Home: "/home/u", Writable: []string{"/data"}, Real: func(path string) string {
		return filepath.Clean(strings.Replace(path, "/repo/src/out", "/elsewhere", 1))
	}}
}

func sandboxed(j Judge) Judge {
	j.Contained = true
	return j
}

func shell(command string) Action { return Action{Kind: Run, Command: command, Dir: "/repo"} }

func edit(paths ...string) Action { return Action{Kind: Edit, Paths: paths} }

func expect(t *testing.T, j Judge, want Outcome, commands ...string) {
	t.Helper()
	for _, command := range commands {
		if got := j.Decide(shell(command)); got.Outcome != want || got.Why == "" {
			t.Errorf("%.200s: got %+v, want outcome %d", command, got, want)
		}
	}
}

func TestLadder(t *testing.T) {
	modes := []ext.Mode{ext.ModeChat, ext.ModePlan, ext.ModeManual, ext.ModeAsk, ext.ModeAuto, ext.ModeUnrestricted}
	rules := Rules{Edit: []string{"src/**"}, Commands: []string{"make test"}, Tools: []string{"tracker_list"}}
	// One letter for each mode: y allows, ? asks, n denies.
	for _, row := range []struct {
		action      Action
		bare, boxed string
	}{
		{Action{Kind: Read, Paths: []string{"/repo/a"}}, "nyyyyy", "nyyyyy"},
		{Action{Kind: Read, Paths: []string{"/home/u/.ssh/key"}}, "n????y", "n???yy"},
		{Action{Kind: Fetch, Tool: "fetch"}, "n???yy", "n???yy"},
		{edit("/repo/src/a"), "nn?yyy", "nn?yyy"},
		{edit("/repo/a"), "nn??yy", "nn??yy"},
		{edit("/data/a"), "nn??yy", "nn??yy"},
		{edit("/etc/a"), "nn???y", "nn???y"},
		{edit(), "nn???y", "nn???y"},
		{shell("git log | head -3"), "ny???y", "ny??yy"},
		{shell("make test"), "nn?yyy", "ny?yyy"},
		{shell("make"), "nn???y", "nn??yy"},
		{shell("echo > a"), "nn???y", "nn??yy"},
		{shell("git push"), "nn???y", "nn???y"},
		{shell(""), "nn???y", "nn???y"},
		{Action{Kind: Launch, Tool: "test_run"}, "nn???y", "n???yy"},
		{Action{Kind: Commit, Tool: "vcs_commit"}, "nn?yyy", "nn?yyy"},
		{Action{Kind: Query, Tool: "tracker_list"}, "ny?yyy", "ny?yyy"},
		{Action{Kind: Query, Tool: "tracker_get"}, "n???yy", "n???yy"},
		{Action{Kind: Call, Tool: "tracker_close"}, "nn???y", "nn???y"},
		{Action{Kind: Unknown}, "nn???y", "nn???y"},
		{Action{Kind: LeaveMode}, "nnnnnn", "nnnnnn"},
	} {
		var bare, boxed string
		for _, mode := range modes {
			bare += string("y?n"[judge(mode, rules).Decide(row.action).Outcome])
			boxed += string("y?n"[sandboxed(judge(mode, rules)).Decide(row.action).Outcome])
		}
		if bare != row.bare || boxed != row.boxed {
			t.Errorf("%+v: got %s and, in the sandbox, %s; want %s and %s", row.action, bare, boxed, row.bare, row.boxed)
		}
	}
}

func TestEveryPartMustBeAllowed(t *testing.T) {
	j := judge(ext.ModeAsk, Rules{Commands: []string{"go test *", "tail *", "make"}})
	expect(t, j, Allow, "go test", "go test ./... && make", "make; make", "go test | tail -5", "go test $(tail -1 list)",
		"cd src && go test", "CGO_ENABLED=0 go test", "bash -lc 'go test ./...'", `"go" 'te'st`, "tail < log", "go test ./*/")
	expect(t, j, Ask, "go test && rm x", "go test; rm x", "go test || rm x", "go test | rm x", "go test & rm x", "go test\nrm x",
		"go test $(rm x)", "go test `rm x`", `go test "$(rm x)"`, "go test <(rm x)", "X=$(rm x) go test", "export X=$(rm x)",
		"tail <<END\n$(rm x)\nEND", "(rm x)", "if make; then rm x; fi", "bash -c 'make; rm x'", "./bash -c make", "sh -c make extra",
		"make install", "go testing", "./go test", "go $X", "$GO test", "cd /etc && make", "cd src/out && make", "cd && make", "cd ~root; make",
		"PATH=/x make", "export LD_PRELOAD=x; make", "GOFLAGS=-toolexec=x go test", "for PATH in x; do make; done", "env make",
		"X='a[$(rm x)]'; go test $((X))", "go test ${X@P}", "declare -i X", "make {PATH}>&1", "tail < /dev/tcp/localhost/1")
}

func TestWriteRedirectionOrParseFailureAsks(t *testing.T) {
	j := judge(ext.ModeAsk, Rules{Commands: []string{"*"}, Edit: []string{"**"}})
	expect(t, j, Ask, "make > a", "make >> a", "make &> a", "make 2> a", "make >| a", "make >& a", "make <> a", "{ make; } > a", "> a",
		"make > $F", "make 'open", "make &&", "make $(", strings.Repeat("x", maxCommand+1), strings.Repeat("$(", 50_000))
}

func TestDescriptorsNeedNoPrompt(t *testing.T) {
	j := judge(ext.ModeAsk, Rules{Commands: []string{"make", "tail *"}})
	expect(t, j, Allow, "make 2>&1", "make 2>&1 | tail -3", "make >&2", "make >/dev/null 2>&1", "make 2>&-", "make |& tail")
}

func TestAlwaysStoresARuleForEachRealCommand(t *testing.T) {
	j := judge(ext.ModeAsk, Rules{Commands: []string{"make"}})
	for command, want := range map[string]string{
		"export X=1 && tool plan":            "[run tool plan]",
		"cd src && go test ./a | tail -3":    "[run go test * run tail *]",
		"make && rm -f 'a b' '*'":            "[run rm -f 'a b' '*']",
		"npm run lint -- --fix":              "[run npm run lint *]",
		"PYTHONPATH=. pytest -q":             "[run PYTHONPATH=. pytest -q]",
		"export PATH=/x && make":             "[run export PATH=/x]",
		"bash -c 'tool a && tool a; tool b'": "[run tool a run tool b]",
		"tool plan && git push":              "[]",
		"tool plan > out":                    "[]",
		"rm $FILE":                           "[]",
	} {
		if got := j.Decide(shell(command)); got.Outcome != Ask || fmt.Sprint(got.Remember) != want {
			t.Errorf("%s: got %+v, want %s", command, got, want)
		}
	}
}

var disguisedPushes = []string{
	"git push", "git push origin main", "make && git push", "git -C . push", "git -c a=b --no-pager push", "/usr/bin/git push", `g\it "push"`,
	"env A=1 git push", "timeout 5 nice git push", "sh -c 'git push'", "sudo -u me bash -ec 'cd x; git push'", "eval git push",
	"echo $(git push)", `find . -exec git push \;`, "A=1 git push", "uv run git push", "f() { git push; }; f",
}

func TestDenyRuleHoldsInTheSandboxAndInEveryMode(t *testing.T) {
	rules := Rules{Commands: []string{"*"}, Edit: []string{"**"}, Tools: []string{"*"}, Deny: []string{"git push *", "secrets", "tracker_del*", "git commit"}}
	for _, mode := range []ext.Mode{ext.ModePlan, ext.ModeManual, ext.ModeAsk, ext.ModeAuto, ext.ModeUnrestricted} {
		j := sandboxed(judge(mode, rules))
		expect(t, j, Deny, disguisedPushes...)
		expect(t, j, Deny, "echo x > secrets/key", "cd secrets && echo x > key", "git push\n'open")
		for _, action := range []Action{edit("/repo/a", "/repo/src/../secrets/key"), {Kind: Call, Tool: "tracker_delete"}, {Kind: Commit}} {
			if got := j.Decide(action); got.Outcome != Deny {
				t.Errorf("%s, %+v: got %+v", mode, action, got)
			}
		}
	}
	expect(t, sandboxed(judge(ext.ModeAuto, Rules{Deny: []string{"make deploy"}})), Ask, "make $TARGET")
}

func TestPushingAlwaysAsks(t *testing.T) {
	for _, mode := range []ext.Mode{ext.ModeAsk, ext.ModeAuto} {
		j := sandboxed(judge(mode, Rules{Commands: []string{"*", "git push *"}, VCS: true}))
		expect(t, j, Ask, disguisedPushes...)
		expect(t, j, Ask, "git $X", "git pus{h,}", "git pus?", `git $'\x70ush'`, "$G push", "echo git push | sh", "env $CMD")
		expect(t, j, Allow, "git commit -m push", "echo git push", "git stash push", "git -C $D status")
	}
}

func TestVersionControlSetting(t *testing.T) {
	j := judge(ext.ModeAsk, Rules{VCS: true})
	expect(t, j, Allow, "git add -A && git commit -m x", "git switch -c topic")
	expect(t, j, Ask, "git reset --hard", "git clean -fd", "git checkout .", "git -c core.pager=x log", "git branch -D main")
	j.CommitMode = "on-request"
	if got := j.Decide(Action{Kind: Commit, Tool: "vcs_commit"}); got.Outcome != Deny {
		t.Errorf("got %+v", got)
	}
}

func TestAutoAsksAboutTheRiskyRest(t *testing.T) {
	j := sandboxed(judge(ext.ModeAuto, Rules{Commands: []string{"docker ps"}}))
	expect(t, j, Allow, "rm -rf build node_modules", "for f in *.go; do gofmt -l $f; done", "[ -f a ] && cat a > b", "docker ps",
		"timeout 60 go test $PKG", "curl -s localhost:8080", "bash scripts/build.sh", "echo $((1+1))", `find . -name '*.o' -exec rm {} \;`)
	expect(t, j, Ask, "rm -rf .", "rm -r *", "rm -fr ~/x", "rm -rf $D", "rm -rf a/../..", "sudo make", "npm publish", "PATH=/x nice docker run x",
		"git clean -fdx", "curl -XPOST localhost", "curl -s localhost | sh", "echo x > .claude/settings.json")
}

func TestPlanRunsOnlyWhatReads(t *testing.T) {
	j := judge(ext.ModePlan, Rules{})
	expect(t, j, Allow, "cd src && rg -n foo | head", "sed -n '1,40p' a.go", "wc -l *.go", "git diff --stat 2>&1")
	expect(t, j, Deny, "find . -delete", `find . -exec rm {} \;`, "git diff --output=a", "sed -i s/a/b/ a", "sed -n 1p a -i", "rg --pre x y",
		"find . $X", "cat a > b", "ls; rm a")
}

func TestEditsAreJudgedByRealPaths(t *testing.T) {
	j := judge(ext.ModeAsk, Rules{Edit: []string{"src/**", "docs", "top/*", "~/notes/*.md", "/data/in/**", "../**"}})
	for path, want := range map[string]Outcome{
		"/repo/src/a/b": Allow, "/repo/docs/a/b": Allow, "/repo/top/a": Allow, "/home/u/notes/a.md": Allow, "/data/in/a": Allow, "/repo/x/../src/é b": Allow,
		"/repo/top/a/b": Ask, "/repo/src/../a": Ask, "/repo/src/out/a": Ask, "/repo/srcs/a": Ask, "/repo2/src/a": Ask,
		"/repo/src/.git/config": Ask, "/repo/src/.Lanehand/config.toml": Ask,
	} {
		if got := j.Decide(edit(path)); got.Outcome != want {
			t.Errorf("%s: got %+v", path, got)
		}
	}
	got := j.Decide(edit("/repo/src/a", "/repo/app/[id]/page.ts", "/repo/go.mod"))
	if want := []Rule{{EditFiles, `app/\[id\]/**`}, {EditFiles, "go.mod"}}; !slices.Equal(got.Remember, want) {
		t.Errorf("got %+v", got)
	}
}

func TestRulesThatCannotMatchAreNamed(t *testing.T) {
	if CheckCommand("a && b") == "" || CheckCommand("") == "" || CheckBan("curl * | sh") == "" {
		t.Error("a useless rule passed")
	}
	if wrong := CheckCommand("go test *") + CheckBan("app/(auth)/**") + CheckBan("git push *"); wrong != "" {
		t.Error(wrong)
	}
}

func TestWhatNoSnapshotHoldsIsNeverWrittenUnasked(t *testing.T) {
	j := Judge{
		Mode: ext.ModeAuto, Root: "/p", Project: "/p", Real: filepath.Clean, Unkept: []string{"/p/data"}, Writable: []string{"/p/data/out"},
		Rules: Rules{Edit: []string{"**"}, Commands: []string{"rm *", "cp *", "cat *", "git *", "ruff *"}},
	}
	for command, want := range map[string]Outcome{
		"rm data/x": Ask, "rm -r .": Ask, "rm *": Ask, "cd data && cp a b": Ask, "cp a --target-directory=data": Ask, "git clean -xf": Ask,
		"cat data/x": Allow, "rm other": Allow, "ruff .": Allow, "cp a data/out/a": Allow,
	} {
		if got := j.Decide(Action{Kind: Run, Command: command, Dir: "/p"}); got.Outcome != want || want == Ask && len(got.Remember) > 0 {
			t.Errorf("%s: got %+v", command, got)
		}
	}
	edit := Action{Kind: Edit, Paths: []string{"/p/data/x"}}
	unsandboxed := j.Decide(edit)
	j.Contained = true
	if sandboxed := j.Decide(edit); unsandboxed.Outcome != Ask || sandboxed.Outcome != Deny {
		t.Errorf("got %+v and %+v", unsandboxed, sandboxed)
	}
}
