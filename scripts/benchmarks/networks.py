"""Whole pretrained networks at batch 1 on asic 16x16, each checked against onnxruntime."""

from collections.abc import Iterator
from typing import Any

from benchmarks._frame import run, table
from benchmarks._models import networks


def rows() -> Iterator[list[Any]]:
    for name, (model, *inputs) in networks().items():
        report = run(model, *map(str, inputs), "--arch", "asic", "--array", "16x16", "--no-host")
        bound = sum(max(layer["bounds"].values()) for layer in report["layers"])
        yield [
            name,
            len(report["layers"]),
            round(report["macs"] / 1e6),
            report["cycles"],
            f"{report['cycles'] / bound:.2f}",
            report["energy_pj"] / 1e9,
            report["max_error"],
            report["compile_seconds"],
            report["engines"]["systemc"]["seconds"],
        ]


def main() -> None:
    columns = ["Network", "Layers", "Multiply-adds (M)", "Cycles", "Over the bound", "Energy (mJ)"]
    table([*columns, "Largest error", "Compile (s)", "Model (s)"], rows())
