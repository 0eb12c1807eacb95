#!/usr/bin/env bash
# Installs Debian's Chromium where there is none and we are root. Elsewhere it only says what is missing.
set -euo pipefail

for name in "${CHROMIUM:-chromium}" chromium-browser google-chrome; do
    command -v "$name" >/dev/null && exit 0
done
# Ubuntu's package is a stub for a snap, which doesn't run on a build machine.
if [ "$(id -u)" != 0 ] || ! grep -qs '^ID=debian' /etc/os-release; then
    echo "browser: no Chromium, so pages go untested; install it, or name one in CHROMIUM" >&2
    exit 0
fi
log=/var/log/shellproof-browser.log
echo "browser: installing chromium with apt (log: $log)" >&2
install() {
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends -o DPkg::Lock::Timeout=300 \
        -o Dpkg::Options::=--force-unsafe-io chromium fonts-dejavu-core
}
{ install || { apt-get update || true; install; }; } >>"$log" 2>&1 || { echo "browser: apt failed; see $log" >&2; exit 3; }
