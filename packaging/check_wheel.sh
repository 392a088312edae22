#!/bin/bash
# Builds the wheel, installs it outside the checkout with only what it declares, and checks that it works.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

.venv/bin/python -m build --outdir "$work" . >"$work/build.log" 2>&1 || { cat "$work/build.log"; exit 1; }
names=$(.venv/bin/python -m zipfile --list "$work"/*.whl | awk 'NR > 1 { print $1 }')
if grep -Ev '^guise(/|-[^/]*\.dist-info/)' <<<"$names"; then
    echo "the wheel installs these beside guise" >&2
    exit 1
fi
if git ls-files api assets cli core gui models training | sed 's|^api/||; s|^|guise/|' | grep -Fxv "$names"; then
    echo "the wheel lacks these" >&2
    exit 1
fi
.venv/bin/python -m venv "$work/venv"
"$work/venv/bin/pip" install --quiet --no-compile --constraint packaging/constraints.txt "$work"/*.whl
packaging/check_program.sh "$work/venv/bin/guise"
