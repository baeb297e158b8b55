"""The whole machine's clock period and area, beside those of one registered multiply-add."""

from itertools import product

from benchmarks._frame import table
from synapse import Arch
from synapse.synthesis.flow import synthesize, synthesize_sources

MULTIPLY_ADD = """
module multiply_add(input logic clk_i, input logic [95:0] terms_i, output logic [31:0] sum_o);
  logic [31:0] left_q, right_q, addend_q;
  always_ff @(posedge clk_i) {left_q, right_q, addend_q} <= terms_i;
  always_ff @(posedge clk_i) sum_o <= left_q * right_q + addend_q;
endmodule"""


def main() -> None:
    yardstick = synthesize_sources({"multiply_add.sv": MULTIPLY_ADD}, "multiply_add")
    results = {"32-bit multiply-add": yardstick}
    for name, side in product(("asic", "neura"), (2, 4)):
        results[f"{name}, {side}x{side}"] = synthesize(Arch(name, array=(side, side)))
    results["asic, 2x2, with its bus"] = synthesize(Arch("asic", array=(2, 2)), bus="axi")
    rows = [
        [
            name,
            r.period_ns,
            r.period_fo4,
            r.period_ns / yardstick.period_ns,
            r.area / 1e6,
            r.ram_bits,
        ]
        for name, r in results.items()
    ]
    table(
        ["Design", "Period (ns)", "FO4", "Times the multiply-add's", "Cells (mm²)", "RAM bits"],
        rows,
    )
