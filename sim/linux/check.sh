#!/bin/bash
# check.sh [PROFILE...]: boots Debian's Linux 6.12 on the simulator and runs perf.sh in it.
set -euo pipefail

SIM=$(dirname "$(dirname "$(realpath "$0")")")
# shellcheck source=sim/cache.bash
. "$SIM/cache.bash"

SECONDS_FOR_A_BOOT=600
# A profile may list RTM, which gates two bits of a select. QEMU cannot execute its instructions.
WITHOUT_RTM=GLIBC_TUNABLES=glibc.cpu.hwcaps=-RTM
declare -A EXPECTED=(
    [genoa]="counters=6 precise=ibs_op//"
    [skylake]="counters=4 precise=instructions:pp"
    [sapphirerapids]="counters=8 precise=instructions:pp"
)

(($#)) || set -- "${!EXPECTED[@]}"
for profile; do
    [[ ${EXPECTED[$profile]-} ]] || die "$profile is not one of: ${!EXPECTED[*]}"
done

qemu=$("$SIM/build.sh")
kernel=$("$SIM/linux/build.sh" kernel 6.12)
programs=$("$SIM/linux/build.sh" programs perf)
make_scratch
cd "$SCRATCH"
install "$SIM/linux/init.sh" init
install "$SIM/linux/perf.sh" job
printf '%s\n' init job | cpio --quiet --create --format=newc | cat "$programs" - >initramfs

status=0
for profile; do
    echo "# simulated $profile"
    timeout --foreground $SECONDS_FOR_A_BOOT "$qemu" -M q35 -nodefaults -display none -no-reboot \
        -accel tcg -cpu max -m 512M -device "pmusim,cpuid=${SIM//,/,,}/profiles/$profile.cpuid" \
        -serial stdio -serial file:console -kernel "$kernel/vmlinuz" -initrd initramfs \
        -append "$(<"$SIM/linux/cmdline") $WITHOUT_RTM ${EXPECTED[$profile]}" </dev/null |
        tee results || true
    if grep -q '^not ok' results || ! grep -q '^# done' results; then
        cat console >&2
        status=1
    fi
done
exit $status
