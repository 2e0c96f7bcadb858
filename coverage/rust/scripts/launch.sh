#!/bin/sh
# Cargo starts this in place of each test program. It notes the environment that the program would have had.
case $1 in
"$CARGO_TARGET_DIR"/*) env -0 >"$LANEHAND_RUST_JOB/${1##*/}.env" ;;
*) exec "$@" ;;
esac
