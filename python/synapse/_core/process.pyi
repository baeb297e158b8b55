from collections.abc import Sequence

def run(arguments: Sequence[str], folder: bytes, /) -> tuple[bool, bytes, int]:
    """Whether the program succeeded, its output, and the signal that ended it or 0."""
