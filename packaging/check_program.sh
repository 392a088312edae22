#!/bin/bash
# check_program.sh PROGRAM: an installed or bundled guise alters photos and opens its window,
# from another folder and with no Python on the PATH. Needs xvfb-run and xdotool.
set -euo pipefail
if [ -z "${GUISE_CHECK_DISPLAY:-}" ]; then
    GUISE_CHECK_DISPLAY=1 exec xvfb-run --auto-servernum bash "$0" "$@"
fi
program=$(realpath "$1")
sample=$(realpath "$(dirname "$0")/../assets/sample.jpg")
work=$(mktemp -d)
trap 'kill ${window:-} 2>/dev/null || true; rm -rf "$work"' EXIT
cd "$work"
cp "$sample" one.jpg
cp "$sample" two.jpg
guise=(env -i HOME="$work" PATH=/nowhere LANG=C.UTF-8 DISPLAY="$DISPLAY" XAUTHORITY="$XAUTHORITY" "$program")

"${guise[@]}" doctor
"${guise[@]}" alter one.jpg two.jpg -o out --preset older --format heic --seed 1 --jobs 2 --report report.json
grep -q '"matched": false' report.json
"${guise[@]}" score one.jpg out/one.heic

"${guise[@]}" one.jpg &
window=$!
timeout 300 xdotool search --sync --onlyvisible --name 'one\.jpg' >/dev/null
echo "$program alters photos and opens its window"
