import json

from shellproof.adapters.declaration import Package
from shellproof.sandbox.images import releases


def test_numbered_builds_are_releases_and_named_ones_are_not(monkeypatch):
    kept = ["1.0.55", "1.0.55-3", "2026.3.23-1"]
    others = [
        "0.101.0-linux-x64",
        "0.1.0-alpha.3",
        "2026.5.3-beta.1",
        "0.9.0-nightly.20260101.g1",
        "0.0.0-202506011200",
    ]
    monkeypatch.setattr(releases, "_ask", lambda argv: json.dumps([*kept, *others]))
    assert releases.published_versions(Package(registry="npm", name="agent", version="1")) == kept
