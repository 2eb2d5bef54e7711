#!/bin/sh
# Usage: make-deb.sh STAGING-FOLDER OUTPUT VERSION MAINTAINER DEPENDENCY...
set -eu
staging=$1 output=$2 version=$3 maintainer=$4
shift 4
size=$(du -sk --apparent-size "$staging" | cut -f1)
depends=$(echo "$*" | sed 's/ /, /g')

install -d "$staging/DEBIAN"
sed -e "s|@VERSION@|$version|" -e "s|@MAINTAINER@|$maintainer|" -e "s|@SIZE@|$size|" \
    -e "s|@DEPENDS@|$depends|" "$(dirname "$0")/control" >"$staging/DEBIAN/control"
# Byte code is made for the interpreter at hand, and must go before dpkg removes its folders.
printf '#!/bin/sh\nset -e\npy3compile -p pmucheck /usr/lib/pmucheck\n' >"$staging/DEBIAN/postinst"
printf '#!/bin/sh\nset -e\npy3clean -p pmucheck\n' >"$staging/DEBIAN/prerm"
chmod 755 "$staging/DEBIAN/postinst" "$staging/DEBIAN/prerm"
dpkg-deb --root-owner-group --build "$staging" "$output"
