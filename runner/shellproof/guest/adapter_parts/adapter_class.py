"""Finds the adapter in a folder's adapter.py."""

import importlib.util
import os
import sys

from shellproof.guest.api import Adapter


def load_adapter_class(folder: str) -> type[Adapter]:
    sys.path.insert(0, folder)
    spec = importlib.util.spec_from_file_location("adapter", os.path.join(folder, "adapter.py"))
    assert spec and spec.loader
    module = sys.modules["adapter"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    found = [item for item in vars(module).values() if isinstance(item, type) and issubclass(item, Adapter)]
    leaves = [item for item in found if not any(other is not item and issubclass(other, item) for other in found)]
    if len(leaves) != 1 or leaves[0] is Adapter:
        raise TypeError("adapter.py must hold exactly one subclass of shellproof.guest.api.Adapter")
    return leaves[0]
