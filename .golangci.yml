version: "2"
run:
  build-tags: [e2e]
  allow-parallel-runners: true
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nilerr, revive, unconvert, unparam]
  exclusions:
    presets: [comments, std-error-handling]
  settings:
    # The import rule of docs/architecture.md.
    depguard:
      rules:
        processes:
          files: ["$all", "!$test", "!**/server/proc/*.go"]
          deny:
            - { pkg: os/exec, desc: only server/proc starts processes }
        sql:
          files: ["$all", "!$test", "!**/server/internal/store/*.go"]
          deny:
            - { pkg: database/sql, desc: only store speaks SQL }
        libraries:
          files: ["**/agents/**", "**/coverage/**", "**/protocol-ext/**"]
          deny:
            - { pkg: lanehand/server/internal, desc: libraries know nothing of the server }
            - { pkg: go.lsp.dev/protocol, desc: libraries know nothing of editors }
        pure:
          files: ["**/internal/review/*.go", "**/internal/policy/*.go", "**/internal/task/*.go", "!$test"]
          deny:
            - { pkg: os$, desc: pure rules do no I/O }
            - { pkg: net, desc: pure rules do no I/O }
            - { pkg: time$, desc: pure rules have no clock }
            - { pkg: lanehand/server, desc: pure rules depend on no other part }
        io:
          files: ["**/internal/git/*.go", "**/internal/store/*.go", "**/internal/settings/*.go", "!$test"]
          list-mode: lax
          allow: [lanehand/server/internal/review, lanehand/server/internal/policy, lanehand/server/internal/userdir]
          deny:
            - { pkg: lanehand/server/internal, desc: I/O packages know nothing of their callers }
        orchestration:
          files: ["**/internal/checkout/*.go", "**/internal/session/*.go", "**/internal/testrun/*.go", "**/internal/setup/*.go", "**/internal/queue/*.go", "**/internal/debug/*.go", "**/internal/manager/*.go", "**/internal/worktree/*.go", "**/internal/gate/*.go", "**/internal/app/*.go", "**/internal/action/*.go", "**/internal/analysis/*.go", "**/internal/share/*.go", "**/internal/toolbox/*.go", "!$test"]
          deny:
            - { pkg: lanehand/server/internal/lsp, desc: imports point away from translation }
            - { pkg: lanehand/server/internal/mcp$, desc: imports point away from translation }
            - { pkg: lanehand/server/internal/cli, desc: imports point away from translation }
            - { pkg: lanehand/server/internal/daemon, desc: imports point away from translation }
        translation:
          files: ["**/internal/lsp/*.go", "**/internal/mcp/*.go", "**/internal/cli/*.go", "**/internal/daemon/*.go", "!$test"]
          list-mode: lax
          allow: [lanehand/server/internal/daemon, lanehand/server/internal/wire]
          deny:
            - { pkg: lanehand/server/internal, desc: translation sees only the API }
            - { pkg: lanehand/agents, desc: translation sees only the API }
            - { pkg: lanehand/coverage, desc: translation sees only the API }
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [lanehand]
