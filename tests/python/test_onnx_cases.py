"""A sample of ONNX's own cases. `scripts/bench onnx_cases` runs them all."""

from collections import defaultdict

from suite.onnx_cases import cases, outcome
from synapse.networks.operators import OPERATORS


def test_each_operator_passes_its_first_case_and_its_last_is_not_wrong():
    by_operator = defaultdict(list)
    for case in cases():
        if "uint64" not in case.name and case.model.opset_import[0].version >= 7:
            by_operator[case.model.graph.node[-1].op_type].append(case)
    functions = ["Attention", "RMSNormalization", "RotaryEmbedding", "GroupNormalization"]
    for operator in [*OPERATORS, "QLinearConv", "QLinearMatMul", *functions]:
        for case in by_operator[operator][:1]:
            assert outcome(case) == "pass", case.name
        for case in by_operator[operator][1:][-1:]:
            assert outcome(case) != "wrong", case.name
