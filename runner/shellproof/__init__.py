"""A Docker-isolated lab for coding agents. This file is also copied into containers, so it imports no other layer."""

import sys

from shellproof.moved import Finder

__version__ = "0.2.0"

sys.meta_path.insert(0, Finder())
