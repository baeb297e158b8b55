"""Rewrites the manual's tables of operations and registers, from those that the build holds."""

import re
from collections.abc import Iterable
from pathlib import Path

from synapse._core import arch, registers

DOCS = Path(__file__).resolve().parents[1] / "docs"


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def operation_row(code: int, operation: arch.Operation) -> list[str]:
    return [
        str(code),
        quoted([operation.name]),
        f"{', '.join(operation.takes)} → {operation.gives}" if operation.takes else "",
        operation.meaning.replace("|", r"\|"),
        quoted(operation.units),
        str(operation.latency),
        quoted(operation.energy),
    ]


def register_row(register: registers.Register) -> list[str]:
    offsets = range(register.offset, register.offset + register.bytes, 4)
    times = sum(registers.allows(register.offset, True, running) for running in (False, True))
    return [
        quoted(f"{offset:#05x}" for offset in offsets),
        quoted([register.name]),
        ["never", "between runs", "always"][times],
        register.meaning,
    ]


def code_row(code: registers.Code) -> list[str]:
    return [str(code.value), quoted([code.name]), code.meaning.capitalize()[0] + code.meaning[1:]]


def current_pages() -> dict[Path, str]:
    operations = [operation_row(*numbered) for numbered in enumerate(arch.operations())]
    tables: dict[str, tuple[str, Iterable[list[str]]]] = {
        "| Code | Operation | Types | Value | Units | Latency | Energy events |\n": (
            "hardware.md",
            operations,
        ),
        "| Offset | Register | Written | Meaning |\n": (
            "soc.md",
            map(register_row, registers.registers()),
        ),
        "| Value | Status | Meaning |\n": ("soc.md", map(code_row, registers.statuses())),
        "| Value | Cause | Meaning |\n": ("soc.md", map(code_row, registers.causes())),
    }
    pages = {DOCS / name: (DOCS / name).read_text("utf-8") for name, _ in tables.values()}
    for heading, (name, rows) in tables.items():
        before, after = pages[DOCS / name].split(heading)
        rule = "|---" * (heading.count("|") - 1) + "|\n"
        body = "".join(f"| {' | '.join(row)} |\n" for row in rows)
        pages[DOCS / name] = before + heading + rule + body + re.sub(r"\A(\|.*\n)*", "", after)
    return pages


if __name__ == "__main__":
    for page, text in current_pages().items():
        page.write_text(text, "utf-8")
