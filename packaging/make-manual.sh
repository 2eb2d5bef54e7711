#!/bin/sh
# Usage: make-manual.sh PAGE VERSION. Prints the manual page that the docs' page makes.
set -eu
{
    printf '# NAME\n\npmucheck - test the performance-monitoring hardware of an x86-64 machine\n\n'
    # Headings become sections, pictures and links go, and a table becomes a list of terms.
    sed -E -e '1s/.*/# DESCRIPTION/' -e 's/^## (.*)/# \U\1/' \
        -e '/^!\[/d' -e 's/\[([^]]*)\]\([a-z-]*\.md\)/\1/g' -e '/^\| [A-Z]|^\|-/d' \
        -e '/^\| /{s/^\| (.*) \| ([^|]*) \|$/\1\n: \2\n/; s/ \| /, /}' "$1"
} | lowdown -s -Tman --out-no-smarty -M title=PMUCHECK -M section=1 -M "source=pmucheck $2" \
    -M "volume=User Commands"
