"""What a command finds in a fixture's container."""

RESOLVE = "python3 -c \"import socket; print(socket.gethostbyname('localhost'))\""


def test_there_is_only_a_loopback_device_and_localhost_names_it(lab):
    probe = lab.probe(["ls /sys/class/net", RESOLVE, "touch /etc/new"], "reference")
    devices, localhost, written = probe.steps
    assert "lo" in devices.output.split() and not [name for name in devices.output.split() if name.startswith("e")]
    assert localhost.output == "127.0.0.1\n"
    assert "Permission denied" in written.output
