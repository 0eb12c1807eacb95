#!/usr/bin/env bash
# Gives a Debian or Ubuntu build machine a Docker engine and a base image, with no image registry.
#   start   fail if there is no engine and none can be set up
#   auto    the same, but leave the machine alone where set-up doesn't apply
#   early   like auto, but it needs no .venv, and so can run while that is made
#   stop    stop the engine that this script started
set -euo pipefail

STATE=/var/run/shellproof-engine
LOG=/var/log/shellproof-engine.log
SOCKET=/var/run/docker.sock
ROOT_IMAGE=shellproof-debian:trixie
# This is not $PYTHON, which names the interpreter that makes .venv and has no shellproof in it.
LAB_PYTHON=$(dirname "$0")/../.venv/bin/python

say() { printf 'engine: %s\n' "$*" >&2; }
die() { say "$*"; exit 3; }
client() { docker --host "unix://$SOCKET" "$@"; }

# Asked through the lab's own client, so contexts and DOCKER_HOST mean what they mean in a run.
engine_state() { "$LAB_PYTHON" -m shellproof.sandbox.engine.client; }

our_pid() {
    local pid
    pid=$(cat "$STATE/dockerd.pid" 2>/dev/null) || return 1
    [ "$(cat "/proc/$pid/comm" 2>/dev/null)" = dockerd ] || return 1
    grep -qs '^State:[[:space:]]*[^Z[:space:]]' "/proc/$pid/status" && echo "$pid"
}

other_daemon_runs() {
    local comm
    for comm in $(grep -lsx dockerd /proc/[0-9]*/comm); do
        grep -qs '^State:[[:space:]]*[^Z[:space:]]' "${comm%comm}status" && return 0
    done
    return 1
}

obstacle() {
    if [ "$1" = elsewhere ]; then echo "DOCKER_HOST or the Docker context names an engine that doesn't answer"
    elif [ "$(id -u)" != 0 ]; then echo "setting one up needs root"
    elif ! grep -Eqs '^ID(_LIKE)?=.*(debian|ubuntu)' /etc/os-release; then echo "set-up is for Debian and Ubuntu"
    elif our_pid >/dev/null; then return
    # --bridge=none removes an existing docker0, so never start beside another daemon.
    elif other_daemon_runs || [ -e /sys/class/net/docker0 ]; then echo "another Docker daemon is set up here"
    fi
}

install_packages() {
    [ $# -gt 0 ] || return 0
    say "installing $* with apt (log: $LOG)"
    (
        # The package's own service would add a bridge and firewall rules; keep apt from starting it.
        if [ ! -e /usr/sbin/policy-rc.d ]; then
            trap 'rm -f /usr/sbin/policy-rc.d' EXIT
            printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
            chmod +x /usr/sbin/policy-rc.d
        fi
        DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$@" </dev/null >>"$LOG" 2>&1
    ) || die "apt-get install failed; see $LOG"
}

install_tools() {
    local missing=()
    command -v mmdebstrap >/dev/null || missing+=(mmdebstrap)
    command -v ps >/dev/null || missing+=(procps)
    [ -e /usr/share/keyrings/debian-archive-keyring.gpg ] || missing+=(debian-archive-keyring)
    if [ ${#missing[@]} -gt 0 ] || ! command -v dockerd >/dev/null; then
        apt-get update >>"$LOG" 2>&1 || say "apt-get update reported errors; going on with the lists it has"
    fi
    install_packages "${missing[@]}"
}

install_docker() {
    command -v dockerd >/dev/null && return 0
    local missing=(docker.io tini)
    # Debian 13 moved the client into a package of its own.
    if ! command -v docker >/dev/null && apt-cache show docker-cli 2>/dev/null | grep -q '^Version:'; then
        missing+=(docker-cli)
    fi
    install_packages "${missing[@]}"
}

start_daemon() {
    if ! our_pid >/dev/null; then
        say "starting dockerd on $SOCKET, with no bridge and no firewall rules (stop it with 'make engine-stop')"
        # After a crash these may name a process that has nothing to do with Docker.
        rm -f "$STATE/dockerd.pid"
        if [ "$(cat "/proc/$(cat /var/run/docker/containerd/containerd.pid 2>/dev/null)/comm" 2>/dev/null)" != containerd ]; then
            rm -f /var/run/docker/containerd/containerd.pid
        fi
        # The relative cgroup parent keeps containers inside the caller's own limits.
        setsid dockerd --pidfile "$STATE/dockerd.pid" --label shellproof.engine=bootstrapped \
            --bridge=none --iptables=false --ip6tables=false --ip-forward=false --ip-masq=false \
            --exec-opt native.cgroupdriver=cgroupfs --cgroup-parent=shellproof </dev/null >>"$LOG" 2>&1 9>&- &
    fi
    for _ in $(seq 300); do
        client version >/dev/null 2>&1 && return 0
        sleep 0.2
    done
    die "dockerd didn't answer within a minute; see $LOG"
}

print_root_archive() {
    # The build machine's name and resolver have no place in an image.
    mmdebstrap --variant=apt --include=python3,python3-venv,procps,ca-certificates,git --dpkgopt=force-unsafe-io \
        --dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
        --customize-hook='rm -f "$1/etc/hostname" "$1/etc/resolv.conf"' trixie - 2>>"$LOG"
}

bootstrap_root_image() {
    say "bootstrapping $ROOT_IMAGE from Debian's packages (about a minute, once)"
    local image
    # Docker is installed while the archive is made. Only a whole archive gets the name.
    image=$(print_root_archive | { install_docker && start_daemon && client import -; }) \
        || die "the base image couldn't be made; see $LOG"
    client tag "$image" "$ROOT_IMAGE"
}

# The lab's own client decides whether an engine answers. Before it is installed, only this plainest case is known.
state_without_lab() {
    if [ -n "${DOCKER_HOST:-}${DOCKER_CONTEXT:-}" ] || [ -e "$SOCKET" ] || [ -e "${DOCKER_CONFIG:-$HOME/.docker}/contexts" ]
    then echo elsewhere
    else echo down
    fi
}

start() {
    local state reason
    if [ "$1" = early ]; then state=$(state_without_lab); else state=$(engine_state); fi
    if [ "$state" = up ]; then
        [ "$1" = auto ] || say "a Docker engine answers already; nothing to do"
        return 0
    fi
    reason=$(obstacle "$state")
    if [ -n "$reason" ]; then
        [ "$1" = start ] || return 0
        die "no Docker engine answers, and $reason"
    fi
    [ "$state" = no-base ] || say "no Docker engine answers; setting up Debian's (ENGINE=no turns this off)"
    mkdir -p "$STATE"
    exec 9>"$STATE/lock"
    flock 9
    install_tools
    if command -v dockerd >/dev/null; then start_daemon; fi
    client image inspect "$ROOT_IMAGE" >/dev/null 2>&1 || bootstrap_root_image
    say "ready"
}

stop() {
    local pid
    pid=$(our_pid) || { say "no engine of ours runs"; return 0; }
    kill "$pid"
    for _ in $(seq 150); do
        our_pid >/dev/null || { say "stopped"; return 0; }
        sleep 0.2
    done
    die "dockerd ($pid) didn't stop within 30 s"
}

case "${1:-}" in
    start | auto | early) start "$1" ;;
    stop) stop ;;
    *) echo "usage: $0 start|auto|early|stop" >&2; exit 2 ;;
esac
