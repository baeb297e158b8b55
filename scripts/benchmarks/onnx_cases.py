"""ONNX's own cases for its operators, on the default array, with no host."""

import multiprocessing
from collections import Counter

import onnx

from benchmarks._frame import table
from suite.onnx_cases import cases, outcome

CASES = cases()


def outcome_of(position: int) -> str:
    return outcome(CASES[position])


def main() -> None:
    with multiprocessing.get_context("fork").Pool() as pool:
        outcomes = pool.map(outcome_of, range(len(CASES)), chunksize=8)
    counts = Counter(outcomes)
    wrong = [case.name for case, own in zip(CASES, outcomes, strict=True) if own == "wrong"]
    row = [onnx.__version__, len(CASES), counts["pass"], counts["refused"], " ".join(wrong) or 0]
    table(["onnx", "Cases", "Pass", "Refused", "Wrong"], [row])
