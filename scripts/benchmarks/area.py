"""The area that is composed from modules, against one flat synthesis of a whole small array."""

from benchmarks._frame import table
from synapse import Arch
from synapse.area import measure_area, synthesize_whole


def main() -> None:
    small = Arch(array=(2, 2))
    composed, whole = measure_area(small).logic, synthesize_whole(small)
    columns = ["Array", "Composed (NAND2 gates)", "Whole", "Difference"]
    table(columns, [["2x2", composed, whole, f"{composed / whole - 1:+.1%}"]])
    areas = {f"{side}x{side}": measure_area(Arch(array=(side, side))) for side in (4, 16)}
    areas["asic, 4x4"] = measure_area(Arch("asic"))
    rows = [[name, *area.parts.values(), area.sram_bits] for name, area in areas.items()]
    table(["Array", *areas["4x4"].parts, "SRAM bits"], rows)
