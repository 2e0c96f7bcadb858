export CGO_ENABLED := 0
export LANEHAND_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/lanehand-dev

VERSION := $(shell node -p 'require("./client-vscode/package.json").version' 2>/dev/null || echo dev)
PREFIX ?= $(HOME)/.local

.PHONY: build
build:
	go build -ldflags='-s -w -X main.version=$(VERSION)' -o bin/ ./server/cmd/lanehand
