# Installs the adapter's package into /opt/harness, and leaves no cache or build input behind.
set -eu
. /build/trust.sh
python3 /build/install.py /build /opt/harness
rm -rf /build
