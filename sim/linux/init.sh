#!/bin/sh
# The first process of Linux on the simulator. It runs /job on the first serial port and powers
# off. Linux's console, and so every complaint, is on the second.
/bin/busybox mkdir -p /dev /proc /sys /tmp /var/tmp
/bin/busybox --install -s /bin
export PATH=/bin:/usr/bin
mount -t devtmpfs devtmpfs /dev
mount -t proc proc /proc
mount -t sysfs sysfs /sys
exec >/dev/ttyS0 </dev/ttyS0 2>/dev/console

stty raw -echo
sh /job
stty raw # waits until the output has left
poweroff -f
