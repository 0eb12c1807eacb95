"""acpx needs no code of its own: adapter.yaml gives its command line to the shared ACP adapter."""

from shellproof.guest.acp import AcpClient

__all__ = ["AcpClient"]
