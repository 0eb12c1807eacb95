# Installs the packages that /build/packages lists, and makes /build/shell the login shell of the lab's user.
set -euf
packages=$(cat /build/packages)
if [ -n "$packages" ]; then
    # Without this option apt goes on after a failed download, and every name would look misspelt.
    apt-get update --error-on=any
    # Only exact names count. apt itself would take an unknown name with `.` or `+` for a regular expression.
    apt-cache -o APT::Cache::AllNames=true pkgnames >/build/known
    unknown=$(grep -Fxv -f /build/known /build/packages || true)
    if [ -n "$unknown" ]; then
        printf 'shellproof: no such package: %s\n' $unknown
        exit 1
    fi
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends --no-remove \
        -o Dpkg::Options::=--force-unsafe-io -- $packages
    find /var/lib/apt/lists -mindepth 1 -delete
fi
sed -i "/^lab:/s#[^:]*\$#$(cat /build/shell)#" /etc/passwd
