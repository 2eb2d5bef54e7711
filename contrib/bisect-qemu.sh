#!/bin/sh
# For `git bisect run` in a QEMU tree: builds it, and tells git what pmucheck says of it.
# Usage: git bisect run bisect-qemu.sh [ARGUMENTS OF pmucheck run]...
# BUILD is the command that builds, and QEMU is what it makes.
set -u
BAD=1
UNTESTABLE=125

sh -c "${BUILD:-ninja -C build qemu-system-x86_64}" || exit $UNTESTABLE
pmucheck run --target kvm --qemu "${QEMU:-build/qemu-system-x86_64}" "$@" >/dev/null
case $? in
0) exit 0 ;;
1) exit $BAD ;;
*) exit $UNTESTABLE ;; # no verdict on the PMU; use require= to make its absence a failure
esac
