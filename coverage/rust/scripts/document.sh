#!/bin/sh
# Cargo starts this in place of rustdoc. Without debugging information, an example links sooner and is small to keep.
exec "${LANEHAND_RUSTDOC:-rustdoc}" "$@" -C instrument-coverage -C strip=debuginfo
