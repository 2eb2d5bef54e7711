#!/bin/sh
# Runs inside Linux on the simulator: loads KVM and starts the guest that /guest describes.
if [ -f /modules/order ]; then
    while read -r module; do
        insmod "/modules/$module.ko"
    done </modules/order
fi
if [ ! -c /dev/kvm ]; then
    echo "Linux $(uname -r) offers no /dev/kvm: a bzImage needs CONFIG_KVM_AMD=y" >&2
    dmesg | grep -i kvm >&2
    exit 1
fi
exec sh /guest
