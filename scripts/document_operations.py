"""Writes the table of operations into docs/hardware.md, from the one that the build holds."""

import re
from collections.abc import Iterable
from pathlib import Path

from synapse._core import arch

PAGE = Path(__file__).resolve().parents[1] / "docs" / "hardware.md"
HEADING = "| Code | Operation | Types | Value | Units | Latency | Energy events |\n"


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def row(code: int, operation: arch.Operation) -> str:
    cells = [
        str(code),
        quoted([operation.name]),
        f"{', '.join(operation.takes)} → {operation.gives}" if operation.takes else "",
        operation.meaning.replace("|", r"\|"),
        quoted(operation.units),
        str(operation.latency),
        quoted(operation.energy),
    ]
    return f"| {' | '.join(cells)} |\n"


def with_current_table(page: str) -> str:
    before, after = page.split(HEADING)
    rows = "".join(row(code, operation) for code, operation in enumerate(arch.operations()))
    rule = "|---" * (HEADING.count("|") - 1) + "|\n"
    return before + HEADING + rule + rows + re.sub(r"\A(\|.*\n)*", "", after)


if __name__ == "__main__":
    PAGE.write_text(with_current_table(PAGE.read_text("utf-8")), "utf-8")
