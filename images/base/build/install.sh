# Installs the adapter's package into /opt/harness, and leaves no cache or build input behind.
set -eu
. /build/trust.sh
mkdir /build/scratch
export TMPDIR=/build/scratch XDG_CACHE_HOME=/build/scratch
python3 /build/install.py /build /opt/harness
rm -rf /build
