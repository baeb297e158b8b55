"""Synapse: compile kernels for the Neura CGRA, and run them on its model and its RTL."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from synapse._core import InternalError, UserError, __version__

if TYPE_CHECKING:
    from synapse.arch import Arch
    from synapse.compiler import compile, rewrite
    from synapse.running import Report, run
    from synapse.sweeps.exploration import explore

__all__ = [
    "Arch",
    "InternalError",
    "Report",
    "UserError",
    "__version__",
    "compile",
    "explore",
    "rewrite",
    "run",
]

# The SoC's engine is C++, and cannot look for Python packages.
if (_picorv32 := find_spec("pythondata_cpu_picorv32")) and _picorv32.origin:
    os.environ.setdefault(
        "SYNAPSE_PICORV32", os.path.join(os.path.dirname(_picorv32.origin), "verilog", "picorv32.v")
    )

# Imported at first use: NumPy alone takes longer to load than most commands take to run.
_HOMES = {
    "Arch": "arch",
    "Report": "running",
    "compile": "compiler",
    "explore": "sweeps.exploration",
    "rewrite": "compiler",
    "run": "running",
}
_SUBMODULES = {
    "area",
    "compiler",
    "frontend",
    "isl",
    "language",
    "library",
    "patterns",
    "polyhedral",
    "tensor",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"synapse.{_HOMES[name]}"), name)
    if name in _SUBMODULES:
        return import_module(f"synapse.{name}")
    raise AttributeError(f"module 'synapse' has no attribute {name!r}")
