#!/bin/bash
# Builds the simulator in the user's cache if need be, and prints the path of its QEMU.
#   --path    print that path and build nothing
#   --cflags  print the flags that the glue in sim/qemu/ is compiled with, for clang-tidy
# Every result is named by what went into it, so checkouts with different models share a cache.
set -euo pipefail
shopt -s inherit_errexit

SIM=$(dirname "$(realpath "$0")")
# shellcheck source=sim/cache.bash
. "$SIM/cache.bash"
# shellcheck source=sim/qemu/tree.bash
. "$SIM/qemu/tree.bash"

COMPILER=$(gcc -dumpfullversion 2>/dev/null || true)
COMPILE=(gcc -c -O2 -fno-pie -pthread -I. -Wall -Wextra -Wno-unused-parameter -Wshadow)
LIBRARIES=(-lpixman-1 -lfdt -lz -lm -lgthread-2.0 -lglib-2.0 -lutil)

# key FIND-ARG...: names these files of sim/ as they are under the current folder.
key() {
    { echo "$COMPILER" && find sim/build.sh "$@" -type f -print0 | LC_ALL=C sort -z |
        xargs -0 sha256sum; } | digest
}

simulator_folder() {
    echo "$CACHE/built/simulator-$(key sim/qemu sim/model)"
}

# compile SOURCE OBJECT FLAG...: in the background, one job for each core.
compile() {
    (($(jobs -pr | wc -l) < $(nproc))) || wait -n || true
    { "${COMPILE[@]}" "${@:3}" "$1" -o "$1.o" && mv "$1.o" "$2"; } &
}

# await OBJECT...
await() {
    wait
    ls "$@" &>/dev/null || die "compiling failed"
}

# QEMU and the glue, as one object.
build_emulator() (
    lock qemu
    reuse "$1" && return
    build_tree "$PWD/sim/qemu"
    say "compiling the glue"
    mapfile -t flags < <(qemu_cflags)
    objects=()
    for source in sim/qemu/*.c; do
        objects+=("${source%.c}.o")
        compile "$source" "${objects[-1]}" "${flags[@]}"
    done
    await "${objects[@]}"
    gcc -r -o emulator.o "$TREE/objects/qemu-system-x86_64" "${objects[@]}"
    mv emulator.o "$1"
)

# Adds the model's objects to OBJECTS.
build_model() {
    local headers source object
    headers=$(key sim/model -name '*.h')
    while read -r source; do
        object=$CACHE/built/model-$(cat "$source" - <<<"$headers" | digest).o
        OBJECTS+=("$object")
        reuse "$object" || compile "$source" "$object" -std=gnu11
    done < <(find sim/model -name '*.c' | LC_ALL=C sort)
    await "${OBJECTS[@]}"
}

# Works on a copy of sim/, since an edit during the build would be cached under the wrong name.
build() {
    require_build_packages
    make_scratch
    cp -R "$SIM" "$SCRATCH/sim"
    cd "$SCRATCH"
    FOLDER=$(simulator_folder)

    OBJECTS=("$CACHE/built/emulator-$(key sim/qemu sim/model/model.h).o")
    reuse "${OBJECTS[0]}" || build_emulator "${OBJECTS[0]}"
    say "compiling the model"
    build_model
    mkdir linked
    gcc -no-pie -pthread -o linked/qemu-system-x86_64 "${OBJECTS[@]}" "${LIBRARIES[@]}" ||
        die "linking failed"
    mv -T linked "$FOLDER" 2>/dev/null || [[ -d $FOLDER ]] # another build may have been quicker
    prune
}

FOLDER=$(cd "$SIM/.." && simulator_folder)
case "$*" in
"") reuse "$FOLDER" || build >&2 ;;
--path) ;;
--cflags) qemu_cflags && exit ;;
*) die "usage: $0 [--path | --cflags]" ;;
esac
echo "$FOLDER/qemu-system-x86_64"
