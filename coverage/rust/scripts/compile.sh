#!/bin/sh
# Cargo starts this in place of the compiler, for the workspace's own crates.
exec "$@" -C instrument-coverage
