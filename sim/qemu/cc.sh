#!/bin/sh
# The compiler that QEMU's build calls.

# In place of the program, make one object that the glue and the model are linked to later.
case " $* " in
*" -o qemu-system-x86_64 "*)
    for word; do
        shift
        case $word in *.o | *.a | *.fa | -Wl,--*-archive | -Wl,--*-group) set -- "$@" "$word" ;; esac
    done
    exec gcc -r -o qemu-system-x86_64 "$@"
    ;;
esac

# Optimise only the files that a running guest spends its time in: that halves the build.
for source; do :; done
case $source in
*/tcg/* | */softmmu/memory.c | */softmmu/physmem.c | */softmmu/cpus.c | */cpus-common.c | \
    */target/i386/helper.c | */hw/intc/apic.c | */util/qht.c | */util/bitmap.c | \
    */util/bitops.c | */util/qemu-thread-posix.c | */util/qemu-timer.c)
    exec gcc "$@" -O2
    ;;
esac
exec gcc "$@" -O0 -U_FORTIFY_SOURCE
