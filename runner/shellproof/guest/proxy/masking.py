"""Hides a secret in bytes that arrive in pieces."""

# Local model servers take any word as a key, and masking `none` or `ollama` would damage ordinary text.
SHORTEST_SECRET = 12


def mask(data: bytes, secret: bytes) -> bytes:
    """The length stays the same, so that a declared size still holds."""
    return data.replace(secret, b"*" * len(secret)) if len(secret) >= SHORTEST_SECRET else data


class Masker:
    """Holds back only an ending that could be the secret's start, so a whole streamed event is never delayed."""

    def __init__(self, secret: bytes) -> None:
        self._secret = secret if len(secret) >= SHORTEST_SECRET else b""
        self._held = b""

    def feed(self, piece: bytes) -> bytes:
        """An empty piece ends the stream."""
        data = mask(self._held + piece, self._secret)
        sizes = range(min(len(data), len(self._secret) - 1), 0, -1) if piece else ()
        cut = len(data) - next((size for size in sizes if data.endswith(self._secret[:size])), 0)
        self._held = data[cut:]
        return data[:cut]
