"""The modules that pickles of version 0.1 name, and where their classes are now."""

import importlib
import sys
from types import ModuleType
from typing import Any

MOVED = {
    "lib._checks": {"vectorised": "lib._numerics.functions.Vectorised"},
    "lib._link": {"Link": "lib._numerics.links.Link"},
    "lib._paths": {
        "Arc": "lib.distributions.Arc",
        "Segment": "lib.distributions.Segment",
    },
}


class _Forwarding(ModuleType):
    """An old module, which looks each of its names up in the new place."""

    def __getattr__(self, name: str) -> Any:
        if name not in MOVED[self.__name__]:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        module, _, new_name = MOVED[self.__name__][name].rpartition(".")
        return getattr(importlib.import_module(module), new_name)


def forward_old_modules() -> None:
    """Let `pickle` import the old modules."""
    sys.modules.update({name: _Forwarding(name) for name in MOVED})
