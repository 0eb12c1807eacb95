"""The parts of the recording proxy that don't need mitmproxy. The rest is in images/proxy."""
