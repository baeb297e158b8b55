"""Runs the benchmarks that are named, or all of them."""

import argparse
import ast
import os
import pkgutil
import platform
from importlib import import_module
from pathlib import Path

import benchmarks

names = [m.name for m in pkgutil.iter_modules(benchmarks.__path__) if not m.name.startswith("_")]
parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(names))
parser.add_argument("--list", action="store_true", help="say what each one measures")
arguments = parser.parse_args()
for unknown in set(arguments.names) - set(names):
    parser.error(f"no benchmark '{unknown}'; the choices are {', '.join(names)}")

if not arguments.list:
    print(f"Measured on {os.cpu_count()} {platform.machine()} cores.")
for name in arguments.names or names:
    # Listing them must not need the packages that some import.
    summary = ast.get_docstring(ast.parse(Path(__file__).with_name(f"{name}.py").read_text())) or ""
    if arguments.list:
        print(f"{name:<16}{summary.splitlines()[0]}")
    else:
        print(f"\n## {name}\n\n{summary}\n", flush=True)
        import_module(f"benchmarks.{name}").main()
