#!/usr/bin/env bash
# Benchmarks recording and selection on real Python projects, whose conda-forge packages include their tests.
# Usage: bench.sh [toolz|face|glom|jsonschema|networkx|oldest]...   BENCH_FLAGS adds flags of coverage/bench.
set -euo pipefail

cd "$(dirname "$0")/../.."
.ci/install python-bench python-oldest
tools=${LANEHAND_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/lanehand-dev}
packages=$(echo "$tools"/python-bench/lib/python3.1?/site-packages)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go build -o "$work/bench" ./coverage/bench
# Without bytecode the plain run would be slower than people's is.
unset PYTHONDONTWRITEBYTECODE

# project NAME PYTEST_OPTIONS PACKAGE...
project() {
	folder=$work/$1
	mkdir -p "$folder"
	printf '[pytest]\n%s\n' "$2" >"$folder/pytest.ini"
	for package in "${@:3}"; do cp -R "$packages/$package" "$folder"; done
	find "$folder" -name __pycache__ -prune -exec rm -r {} +
}

# measure RECIPE FLAG...
measure() {
	# shellcheck disable=SC2086
	PATH=$tools/$1/bin:$PATH "$work/bench" -plain 'python -m pytest -q' "${@:2}" ${BENCH_FLAGS:-} "$folder"
}

compare() {
	measure python-bench -peer "python -m pytest -q --cov=$1 --cov-context=test --cov-report=" -rerun 'python -m pytest -q' "${@:2}"
}

[ $# -gt 0 ] || set -- toolz face glom jsonschema networkx oldest
for name; do
	case $name in
	toolz)
		project toolz '' toolz tlz
		compare toolz -faults 70
		;;
	face)
		project face '' face
		compare face -faults 60 -data 'face/test/*.flags'
		;;
	glom)
		# Two tests need PyYAML.
		project glom "addopts = -k 'not test_usage_errors and not yaml_target'" glom
		compare glom -faults 50 -data 'glom/test/data/*'
		;;
	jsonschema)
		# Two files need packages and data that are not shipped.
		project jsonschema $'testpaths = jsonschema\naddopts = --ignore-glob=*/test_exceptions.py --ignore-glob=*_suite.py' \
			jsonschema jsonschema_specifications
		compare jsonschema -faults 50 -data 'jsonschema_specifications/schemas/*/*.json'
		;;
	networkx)
		project networkx 'testpaths = networkx/classes' networkx
		compare networkx -faults 0 -edits 0 -rounds 3
		;;
	oldest)
		project oldest '' toolz tlz
		measure python-oldest -faults 0 -edits 0
		;;
	*)
		echo "There is no benchmark named $name." >&2
		exit 2
		;;
	esac
done
