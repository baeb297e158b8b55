"""The lines of `synapse doctor` for the optional Python packages."""

from collections.abc import Sequence
from importlib.util import find_spec

_PACKAGES = {
    "onnx": ("networks", "'synapse-cgra[onnx]'"),
    "onnxruntime": ("networks", "'synapse-cgra[onnx]'"),
    "torch": ("PyTorch modules", "torch"),
}


def main(_: Sequence[str]) -> int:
    for package, (purpose, requirement) in _PACKAGES.items():
        spec = find_spec(package)
        advice = f"needed for {purpose}; run: pip install {requirement}"
        print(
            f"{'ok' if spec else 'optional':<8} {package:<10} {spec.origin if spec else advice}",
            flush=True,
        )
    return 0
