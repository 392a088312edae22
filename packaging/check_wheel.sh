#!/bin/bash
# Builds the wheel, installs it outside the checkout with only what it declares, and checks that it works.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

.venv/bin/python -m build --outdir "$work" . >"$work/build.log" 2>&1 || { cat "$work/build.log"; exit 1; }
.venv/bin/python -m venv "$work/venv"
"$work/venv/bin/pip" install --quiet --no-compile --constraint packaging/constraints.txt "$work"/*.whl
packaging/check_program.sh "$work/venv/bin/guise"
