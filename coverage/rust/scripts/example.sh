#!/bin/sh
# Rustdoc starts this in place of each program of examples. It keeps the program, which rustdoc deletes, with its profiles.
kept=$(mktemp -d "$LANEHAND_RUST_JOB/example-XXXXXX") && cp "$1" "$kept/program" || exit
export LD_PRELOAD="$LANEHAND_RUST_WATCHER" LANEHAND_RUST_USED="$kept/run.used"
# Merged examples each get a process only if they are told their program, which rustdoc does not do through a runner.
RUSTDOC_DOCTEST_BIN_PATH=$1 LLVM_PROFILE_FILE=$kept/run-%p.profraw exec "$@"
