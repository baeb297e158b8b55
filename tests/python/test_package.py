import ast
import graphlib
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


def test_no_modules_import_each_other():
    """Imports for the type checker count too. A package's own `__init__` may gather its parts."""
    package = Path(synapse.__file__).parent
    imports = {}
    for path in package.rglob("[!_]*.py"):
        name = ".".join(path.relative_to(package.parent).with_suffix("").parts)
        nodes = ast.walk(ast.parse(path.read_text()))
        imports[name] = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    order = list(graphlib.TopologicalSorter(imports).static_order())
    assert order.index("synapse.compiler.pattern_rewriter") < order.index("synapse.patterns.base")
