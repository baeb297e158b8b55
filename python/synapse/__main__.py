"""The `synapse` command."""

import os
import sys
from importlib import import_module

from synapse._core import UserError, driver

BAD_INPUT = 2
INTERRUPTED = 130


def _call(module: str, function: str, arguments: list[bytes]) -> int:
    """Runs the part of a command that is written in Python."""
    try:
        return int(getattr(import_module(module), function)(list(map(os.fsdecode, arguments))))
    except (UserError, OSError) as error:
        print(f"synapse: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("synapse: interrupted", file=sys.stderr)
        return INTERRUPTED


def main() -> int:
    return driver.run_command_line(list(map(os.fsencode, sys.argv[1:])), _call)


if __name__ == "__main__":
    sys.exit(main())
