#!/usr/bin/env bash
# Enters the Debian tree and starts an engine: `enter.sh TREE STATE KIND`. It must be the first process of new
# namespaces. A second dockerd in the machine's own network namespace would remove the first one's bridge.
set -euo pipefail
[ $$ = 1 ] && [ "$(tail -n +3 /proc/net/dev | grep -c 'eth\|en[ops]\|docker')" = 0 ] || { echo "not isolated" >&2; exit 1; }
tree=$1 state=$2 root=$2/root
mkdir -p "$root" "$state"/{upper,work,data,shared}
mount -t overlay overlay -o "lowerdir=$tree,upperdir=$state/upper,workdir=$state/work" "$root"
mkdir "$root"/{data,shared,old}
mount --bind "$state/data" "$root/data"
mount --bind "$state/shared" "$root/shared"
mount -t proc proc "$root/proc"
mount -t sysfs sysfs "$root/sys"
mount --rbind /dev "$root/dev"
mount -t tmpfs tmpfs "$root/dev/shm"
mount -t tmpfs -o mode=755 tmpfs "$root/run"
# In a cgroup namespace these start at the caller's own cgroups, so the caller's limits hold.
if [ "$3" = cgroup-v2 ]; then
    mount -t cgroup2 cgroup2 "$root/sys/fs/cgroup"
    # The engine would turn on the controllers that it finds at the top, which is the machine's own cgroup.
    mkdir -p "$root/sys/fs/cgroup/shellproof-platforms"
    echo $$ >"$root/sys/fs/cgroup/shellproof-platforms/cgroup.procs"
    umount "$root/sys/fs/cgroup"
    unshare --cgroup mount -t cgroup2 cgroup2 "$root/sys/fs/cgroup"
else
    mount -t tmpfs tmpfs "$root/sys/fs/cgroup"
    for controllers in $(cut -d: -f2 /proc/self/cgroup | grep -v '^name='); do
        mkdir "$root/sys/fs/cgroup/$controllers"
        mount -t cgroup -o "$controllers" cgroup "$root/sys/fs/cgroup/$controllers"
    done
fi
cp "$(dirname "$0")/start_engine.sh" "$root/"
cd "$root"
# A chroot won't do: the kernel refuses new user namespaces there.
pivot_root . old
hash -r
umount --lazy /old
mount --make-rshared /
exec unshare --cgroup tini -- bash /start_engine.sh "$3"
