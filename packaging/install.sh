#!/bin/bash
# Usage, from the project's root: install.sh PREFIX MANUAL COMPLETION FILE...
#                                 install.sh --remove PREFIX
set -euo pipefail
umask 022

COMMAND=bin/pmucheck
LIBRARY=lib/pmucheck
DOCS=share/doc/pmucheck
MANUAL=share/man/man1/pmucheck.1.gz
COMPLETION=share/bash-completion/completions/pmucheck

# The shell leaves the tilde of `make PREFIX=~/.local` alone unless it is bash.
set_prefix() {
    prefix=${1/#\~/$HOME}
}

remove() {
    for path in $COMMAND $LIBRARY $DOCS $MANUAL $COMPLETION; do
        rm -rf "${prefix:?}/$path"
    done
}

# copy FOLDER PATH...: keeps the paths, and makes all readable by everyone.
copy() {
    mkdir -p "$1"
    tar -c --exclude=__pycache__ --mode=u+w,go=rX "${@:2}" | tar -x --no-same-owner -C "$1"
}

if [[ $1 == --remove ]]; then
    set_prefix "$2"
    remove
    exit
fi

set_prefix "$1"
remove
copy "$prefix/$LIBRARY" "${@:4}"
copy "$prefix/$DOCS" docs contrib ./*.md
mkdir -p "$prefix"/{"${COMMAND%/*}","${MANUAL%/*}"}
ln -s "../$LIBRARY/build/pmucheck" "$prefix/$COMMAND"
gzip -9n <"$2" >"$prefix/$MANUAL"
install -D -m 644 "$3" "$prefix/$COMPLETION"
echo "Installed $prefix/$COMMAND"
