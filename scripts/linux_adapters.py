"""Prints `-a NAME` for every shipped adapter that runs on Linux."""

from shellproof.load.adapters import shipped_adapters

print(*(f"-a {each.file.name}" for each in shipped_adapters() if each.file.capabilities.platform == "posix"))
