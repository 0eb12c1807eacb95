#!/usr/bin/env bash
# Makes the Debian tree that the engines run from: `bootstrap.sh FOLDER`. Nothing is installed on this machine.
# It is Debian's testing release, whose engines are the nearest to those that users get from Docker itself.
set -euo pipefail
mkdir -p "$(dirname "$1")"
rm -rf "$1.partial"
# A machine behind a slow mirror may accept old indexes, and mmdebstrap doesn't read the machine's settings.
check_dates=true
eval "$(apt-config shell check_dates Acquire::Check-Valid-Until/b)"
mmdebstrap --variant=apt --dpkgopt=force-unsafe-io --aptopt="Acquire::Check-Valid-Until \"$check_dates\"" \
    --dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
    --include=docker.io,docker-cli,tini,podman,crun,catatonit,rootlesskit,uidmap,openssh-server,iproute2,procps \
    --include=slirp4netns,mount,passwd,hostname forky "$1.partial"
mv "$1.partial" "$1"
