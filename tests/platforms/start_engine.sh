#!/usr/bin/env bash
# Runs one kind of engine inside the Debian tree, with its data in /data and its socket at /shared/engine.sock.
set -euo pipefail
hostname engine
ip link set lo up
# It leads nowhere. A build that sees it has the engine's network.
ip link add outside type veth peer name outside-peer
chmod 777 /data /shared
mkdir -p /etc/docker /etc/containers
useradd --uid 4242 --create-home --password '*' person
echo person:100000:65536 | tee /etc/subuid >/etc/subgid
dockerd=(dockerd --host unix:///shared/engine.sock --data-root /data/docker --bridge=none --iptables=false
    --ip6tables=false --ip-forward=false --ip-masq=false --exec-opt native.cgroupdriver=cgroupfs)
as_root=(--cgroup-parent=/shellproof-platforms --group 4243)

case $1 in
docker)
    echo '{"features": {"containerd-snapshotter": true}}' >/etc/docker/daemon.json
    ln -s /shared/engine.sock /run/docker.sock
    mkdir /run/sshd
    ssh-keygen -q -t ed25519 -N '' -f /shared/key
    install -D /shared/key.pub /root/.ssh/authorized_keys
    /usr/sbin/sshd -o ListenAddress=127.0.0.1
    exec "${dockerd[@]}" "${as_root[@]}"
    ;;
cgroup-v2)
    exec "${dockerd[@]}" "${as_root[@]}"
    ;;
userns-remap)
    exec "${dockerd[@]}" "${as_root[@]}" --userns-remap person
    ;;
rootless)
    install -d -o person /run/user/4242
    # slirp4netns needs this device. The copy lives only in this mount namespace.
    mount -t tmpfs tmpfs /dev/net
    mknod -m 666 /dev/net/tun c 10 200
    exec setpriv --reuid person --regid person --clear-groups env HOME=/home/person XDG_RUNTIME_DIR=/run/user/4242 \
        rootlesskit --net=slirp4netns --disable-host-loopback --copy-up=/etc --copy-up=/run --propagation=rslave \
        "${dockerd[@]}"
    ;;
podman)
    # Podman's default limits on files and processes may be above those that this machine allows.
    printf '[containers]\ndefault_ulimits = ["nofile=%s", "nproc=%s"]\n' \
        "$(ulimit -Hn):$(ulimit -Hn)" "$(ulimit -Hu | sed 's/unlimited/32768/; s/.*/&:&/')" >/etc/containers/containers.conf
    exec podman --root /data/podman --cgroup-manager cgroupfs --events-backend file \
        system service --time 0 unix:///shared/engine.sock
    ;;
esac
