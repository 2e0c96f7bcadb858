export CGO_ENABLED := 0
export LANEHAND_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/lanehand-dev

VERSION := $(shell node -p 'require("./client-vscode/package.json").version')
LDFLAGS := -s -w -X main.version=$(VERSION)
PREFIX ?= $(HOME)/.local
CODE ?= code
OFFLINE := $(CURDIR)/.ci/offline
SERVER_UNITS = $$(go list ./server/... | grep -v /e2e)
CONCURRENT := ^TestScripts$$/^(review|session|landing|faults|manager)$$|^TestTasksSurviveKills$$|^TestModel

.PHONY: build extension install dist demo check test race gits e2e e2e-go e2e-browser pods lint bench bench-client bench-coverage bench-gate generate tutorial

build:
	go build -ldflags='$(LDFLAGS)' -o bin/ ./server/cmd/lanehand

node_modules/.package-lock.json: package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund

extension: build node_modules/.package-lock.json
	mkdir -p client-vscode/bin
	cp bin/lanehand client-vscode/bin/
	npm run package

install: extension
	mkdir -p '$(PREFIX)/bin'
	install -m 755 bin/lanehand '$(PREFIX)/bin/'
	@if command -v '$(CODE)' >/dev/null; then '$(CODE)' --install-extension client-vscode/lanehand.vsix --force; \
	else echo 'There is no `$(CODE)` on PATH. In VS Code, run "Install from VSIX" on client-vscode/lanehand.vsix.'; fi

# PLATFORMS names some of linux-x64, linux-arm64, darwin-x64, darwin-arm64, win32-x64 and win32-arm64.
dist: node_modules/.package-lock.json
	.ci/dist '$(VERSION)' '$(LDFLAGS)' $(PLATFORMS)

demo: build
	go build -o bin/ ./agents/agenttest/cmd/scripted-agent
	@server/demo/run '$(AGENT)'

# The inner loop. None of these tests builds a binary, so Go's test cache sees all the code that they depend on.
check:
	go vet -tags e2e ./server/... ./agents/... ./protocol-ext/...
	go test $(SERVER_UNITS) ./agents/... ./protocol-ext/...

# -count=1, since Go's test cache cannot see that a test builds and runs the binary. Those tests mostly wait, so more run at once than there are cores.
test: node_modules/.package-lock.json
	.ci/install js
	go test -count=1 -parallel 4 ./...
	npm test

# ONLY is a pattern for `go test -run`, in place of the tests that have the daemon do most at once.
race:
	CGO_ENABLED=1 go test -race $(SERVER_UNITS)
	.ci/race '$(or $(ONLY),$(CONCURRENT))'

# ONLY names some of oldest, newest and future, in place of the first and the last.
gits:
	.ci/install git-oldest git-newest
	.ci/gits $(ONLY)

e2e: e2e-go e2e-browser

e2e-go:
	.ci/install bwrap node gopls agents mcp-server python python-oldest delve debugpy language-servers editors windows-node git-newest hooks sandbox-runtime ntfy gitea openssh rust rust-analyzer lldb kotlin jvm-debugger gradle django js code-server
	go test -count=1 -parallel 3 -timeout 30m -tags e2e -exec '$(OFFLINE)' -run '^TestE2E' $$(git grep -l '^func TestE2E' -- '*_test.go' | xargs -n1 dirname | sort -u | sed 's|^|./|')

e2e-browser: node_modules/.package-lock.json
	.ci/install bwrap node gopls agents code-server gitea
	'$(OFFLINE)' npm run e2e

# It needs root, and so is not part of e2e.
pods:
	.ci/install bwrap kubernetes containerd
	go test -count=1 -tags pods -run '^TestPods$$' ./server/e2e

lint: build node_modules/.package-lock.json
	.ci/install golangci-lint python-lint js rust
	'$(LANEHAND_TOOLS)/golangci-lint/bin/golangci-lint' run
	GOOS=windows '$(LANEHAND_TOOLS)/golangci-lint/bin/golangci-lint' run ./server/proc ./server/e2e/windows
	npm run lint
	npm run typecheck
	'$(LANEHAND_TOOLS)/python-lint/bin/ruff' check
	'$(LANEHAND_TOOLS)/python-lint/bin/ruff' format --check
	'$(LANEHAND_TOOLS)/python-lint/bin/mypy'
	npx tsc -p coverage/js
	'$(LANEHAND_TOOLS)/rust/bin/rustfmt' --check --edition 2021 coverage/rust/recorder/watch.rs
	'$(LANEHAND_TOOLS)/rust/bin/clippy-driver' --edition 2021 --crate-type cdylib -C panic=abort -D warnings --emit metadata=bin/watch.rmeta coverage/rust/recorder/watch.rs

# ONLY names some of the server's benchmarks, and then leaves out the others.
bench:
	.ci/install bwrap node gopls agents debugpy delve openssh
	'$(OFFLINE)' go run ./server/bench $(ONLY)
	$(if $(ONLY),,$(MAKE) bench-client bench-coverage)

bench-client: node_modules/.package-lock.json
	.ci/install bwrap node gopls agents code-server
	'$(OFFLINE)' npm run --silent bench --workspace client-vscode

# ONLY names some of go, python, js, rust and java, or of their projects. FAULTS, EDITS and ROUNDS are for each project; 0 leaves a part out.
bench-coverage:
	coverage/bench/projects $(ONLY) $(FAULTS:%=-faults %) $(EDITS:%=-edits %) $(ROUNDS:%=-rounds %)

# ONLY names some projects. TASKS is how many faulty changes, and as many harmless ones, each is given.
bench-gate:
	.ci/install bwrap node
	coverage/bench/projects $(or $(ONLY),cobra jsonschema comment-parser) -tasks $(or $(TASKS),30)

generate:
	go generate ./...

# Runs the tutorial's commands, and writes what they print into its page.
tutorial:
	.ci/install bwrap gitea
	go test -count=1 -tags e2e -exec '$(OFFLINE)' -run '^TestE2ETheTutorial' ./server/e2e -update
