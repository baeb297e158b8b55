import subprocess
import sys
from pathlib import Path

import synapse
from synapse import _core


def test_isl_is_the_library_and_not_the_copy_in_llvm():
    version = subprocess.check_output(["pkg-config", "--modversion", "isl"], text=True).strip()
    assert _core.isl_version().startswith(f"isl-{version}-")
    assert "IMath" not in _core.isl_version()


def test_import_leaves_numpy_for_later():
    code = "import sys, synapse; print('numpy' in sys.modules)"
    folder = Path(synapse.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True) == "False\n"
