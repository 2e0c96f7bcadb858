version: "2"
run:
  build-tags: [e2e, pods]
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
          files: ["$all", "!$test", "!**/server/internal/storage/store/*.go"]
          deny:
            - { pkg: database/sql, desc: only store speaks SQL }
        libraries:
          files: ["**/agents/**", "**/coverage/**", "**/protocol-ext/**"]
          deny:
            - { pkg: lanehand/server/internal, desc: libraries know nothing of the server }
            - { pkg: go.lsp.dev/protocol, desc: libraries know nothing of editors }
        pure:
          files: ["**/internal/rules/**", "!$test"]
          list-mode: lax
          allow: [lanehand/server/internal/rules]
          deny:
            - { pkg: os$, desc: pure rules do no I/O }
            - { pkg: net, desc: pure rules do no I/O }
            - { pkg: time$, desc: pure rules have no clock }
            - { pkg: lanehand/server, desc: pure rules depend on no other layer }
        storage:
          files: ["**/internal/storage/**", "!$test"]
          list-mode: lax
          allow:
            - lanehand/server/internal/rules
            - lanehand/server/internal/storage
          deny:
            - { pkg: lanehand/server/internal, desc: a layer imports only those below it }
        place:
          files: ["**/internal/place/**", "!$test"]
          list-mode: lax
          allow:
            - lanehand/server/internal/rules
            - lanehand/server/internal/storage
            - lanehand/server/internal/place
          deny:
            - { pkg: lanehand/server/internal, desc: a layer imports only those below it }
        tools:
          files: ["**/internal/tools/**", "!$test"]
          list-mode: lax
          allow:
            - lanehand/server/internal/rules
            - lanehand/server/internal/storage
            - lanehand/server/internal/place
            - lanehand/server/internal/tools
          deny:
            - { pkg: lanehand/server/internal, desc: a layer imports only those below it }
        conversation:
          files: ["**/internal/conversation/**", "!$test"]
          list-mode: lax
          allow:
            - lanehand/server/internal/rules
            - lanehand/server/internal/storage
            - lanehand/server/internal/place
            - lanehand/server/internal/tools
            - lanehand/server/internal/conversation
          deny:
            - { pkg: lanehand/server/internal, desc: a layer imports only those below it }
        work:
          files: ["**/internal/work/**", "!$test"]
          list-mode: lax
          allow:
            - lanehand/server/internal/rules
            - lanehand/server/internal/storage
            - lanehand/server/internal/place
            - lanehand/server/internal/tools
            - lanehand/server/internal/conversation
            - lanehand/server/internal/work
          deny:
            - { pkg: lanehand/server/internal, desc: a layer imports only those below it }
        app:
          files: ["**/internal/app/**", "!$test"]
          list-mode: lax
          allow:
            - lanehand/server/internal/rules
            - lanehand/server/internal/storage
            - lanehand/server/internal/place
            - lanehand/server/internal/tools
            - lanehand/server/internal/conversation
            - lanehand/server/internal/work
            - lanehand/server/internal/app
          deny:
            - { pkg: lanehand/server/internal, desc: a layer imports only those below it }
        edge:
          files: ["**/internal/edge/**", "!$test"]
          list-mode: lax
          allow: [lanehand/server/internal/edge/daemon]
          deny:
            - { pkg: lanehand/server/internal, desc: the edge sees only the API }
            - { pkg: lanehand/agents, desc: the edge sees only the API }
            - { pkg: lanehand/coverage, desc: the edge sees only the API }
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [lanehand]
