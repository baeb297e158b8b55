"""`synapse synth`, once its options are parsed."""

import dataclasses
import json
import sys

from synapse._core import UserError
from synapse.arch import Arch
from synapse.synthesis.flow import Synthesis, synthesize

_JSON_VERSION = 1


def main(arguments: list[str]) -> int:
    description, liberty, ram_access, style, *bus = arguments
    try:
        access = float(ram_access) if ram_access else None
    except ValueError:
        raise UserError(f"--ram-access takes nanoseconds, as 1.5, not {ram_access!r}") from None
    arch = Arch(yaml=description)
    result = synthesize(
        arch,
        liberty or None,
        ram_access_ns=access,
        progress=sys.stderr.isatty(),
        bus="".join(bus) or None,
    )
    if style == "json":
        print(json.dumps({"version": _JSON_VERSION, **dataclasses.asdict(result)}, indent=2))
    else:
        _summarize(result)
    return 0


def _summarize(result: Synthesis) -> None:
    print(
        f"period   {result.period_ns:.2f} ns = {result.period_fo4:.0f} FO4 "
        f"({1000 / result.period_ns:.0f} MHz, without wires)\n"
        f"area     {result.area:,.0f} of the library's units, in {result.cells:,} cells\n"
        f"RAM      {result.ram_bits:,} bits beside that, read in {result.ram_access_ns:.2f} ns\n"
        "worst path"
    )
    for point in result.worst_path:
        print(f"  {point.ns:7.2f} ns  {point.name}")
