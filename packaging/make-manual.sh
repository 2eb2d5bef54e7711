#!/bin/sh
# Usage: make-manual.sh PAGE VERSION. Prints the manual page that the docs' page makes.
set -eu
{
    printf '# NAME\n\npmucheck - test the performance-monitoring hardware of an x86-64 machine\n\n'
    # The title becomes a section, each heading moves up a level, and pictures go.
    sed -e '1s/.*/# DESCRIPTION/' -e '/^!\[/d' -e 's/^## \(.*\)/# \U\1/' "$1"
} | lowdown -s -Tman --out-no-smarty -M title=PMUCHECK -M section=1 -M "source=pmucheck $2" \
    -M "volume=User Commands"
