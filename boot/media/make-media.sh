#!/bin/sh
# Makes a boot medium, the same bytes every time. The output's suffix picks the kind:
#   .img  a USB stick     .iso  BMC virtual media     .zip  to unpack on any FAT32 stick
# Further files go in the medium's root.
set -eu

if [ $# -lt 3 ]; then
    echo "usage: $0 EFI PMUCHECK_TXT OUTPUT.{img,iso,zip} [FILE]..." >&2
    exit 2
fi
efi=$1 settings=$2 output=$3
shift 3

LABEL=PMUCHECK
SECTORS_PER_MIB=2048
STICK_MIB=64
FIRST_SECTOR=$SECTORS_PER_MIB
# The last MiB holds the backup GPT.
PARTITION_SECTORS=$(((STICK_MIB - 2) * SECTORS_PER_MIB))
# Windows and macOS hide an EFI system partition. Firmware boots from any that holds FAT.
BASIC_DATA=0700
ISO_SPARE_KIB=1024

export SOURCE_DATE_EPOCH=1577836800 TZ=UTC LC_ALL=C MTOOLS_SKIP_CHECK=1
PATH=$PATH:/usr/sbin:/sbin

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM
tree=$work/tree
medium=$work/medium.${output##*.}

mkdir -p "$tree/EFI/BOOT"
cat <"$efi" >"$tree/EFI/BOOT/BOOTX64.EFI"
cat <"$settings" >"$tree/pmucheck.txt"
for file in "$@"; do
    cat <"$file" >"$tree/${file##*/}"
done

# Identifiers follow the contents, since Windows takes a disk with another's GUID offline.
digest=$( (cd "$tree" && find . -type f | sort | tr '\n' '\0' | xargs -0 sha256sum) | sha256sum)
guid() {
    echo "$1$digest" | sha256sum |
        sed -E 's/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/\1-\2-4\3-8\4-\5/'
}

set_dates() {
    chmod -R u=rwX,go=rX "$tree"
    find "$tree" -exec touch -d "@$SOURCE_DATE_EPOCH" {} +
}

# make_fat FILE FIRST_SECTOR KIB [MKFS_OPTION]...
make_fat() {
    disk=$1 first=$2 kib=$3
    shift 3
    # mkfs.fat warns whenever a partition is smaller than its file.
    mkfs.fat --invariant -i "$(guid fat | cut -c1-8)" -n $LABEL -h "$first" --offset "$first" \
        "$@" "$disk" "$kib" >"$work/log" 2>&1 || { cat "$work/log" >&2; exit 1; }
    mcopy -s -m -i "$disk@@${first}S" "$tree"/* ::
}

make_stick() {
    truncate -s ${STICK_MIB}M "$medium"
    sgdisk --disk-guid="$(guid disk)" --new=1:$FIRST_SECTOR:+$PARTITION_SECTORS \
        --typecode=1:$BASIC_DATA --partition-guid=1:"$(guid partition)" --change-name=1:$LABEL \
        "$medium" >/dev/null
    # One sector to a cluster gives the 65,525 clusters that make a volume FAT32.
    make_fat "$medium" $FIRST_SECTOR $((PARTITION_SECTORS / 2)) -F 32 -s 1
}

# Firmware reads only the FAT image. The files beside it are for Rufus, which copies them.
make_iso() {
    bytes=$(find "$tree" -type f -exec cat {} + | wc -c)
    kib=$(((bytes / 1024 / ISO_SPARE_KIB + 2) * ISO_SPARE_KIB))
    make_fat "$work/esp.img" 0 $kib -C
    mv "$work/esp.img" "$tree"
    set_dates
    xorriso -report_about SORRY -as mkisofs -quiet -r -J -V $LABEL -e esp.img -no-emul-boot \
        -efi-boot-part --efi-boot-image -o "$medium" "$tree" 2>"$work/log" ||
        { cat "$work/log" >&2; exit 1; }
}

make_zip() {
    (cd "$tree" && find . -type f | sort | zip -q -X -9 -@ "$medium")
}

set_dates
case $output in
*.[iI][mM][gG]) make_stick ;;
*.[iI][sS][oO]) make_iso ;;
*.[zZ][iI][pP]) make_zip ;;
*)
    echo "$output: the name must end in .img, .iso or .zip" >&2
    exit 2
    ;;
esac
cp -- "$medium" "$output"
