#!/bin/bash
# Usage: screenshot.sh PMUCHECK PNG. A picture of the HTML page for a failing simulated machine.
set -euo pipefail
FAIL=1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$1" run --smp 16 --noise 1 --fault stuck0:0xc0010204:0x10000@5 >"$scratch/node7.tap" ||
    (($? == FAIL))
"$1" report "$scratch/node7.tap" --html "$scratch/page.html" >/dev/null || (($? == FAIL))

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --hide-scrollbars "--user-data-dir=$scratch/profile")
((EUID != 0)) || flags+=(--no-sandbox) # Chromium does not start as root without it
timeout 120 chromium "${flags[@]}" --window-size=1200,1250 "--screenshot=$2" \
    "file://$scratch/page.html" 2>/dev/null
