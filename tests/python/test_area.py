import shutil
from pathlib import Path

import pytest

from synapse import Arch
from synapse._core import UserError, driver
from synapse.area import measure_area, yosys

GATES = Path(yosys.__file__).with_name("gates.lib")
OSU_180_NM = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")


def small(**settings):
    return Arch(array=(2, 2), settings={key.replace("__", "."): v for key, v in settings.items()})


def elaborated(folder, top):
    folder.mkdir()
    return yosys.elaborate(folder, dict(driver.rtl_sources(small())), top)


def test_a_copy_of_the_gates_has_its_own_unit_and_no_timing(tmp_path):
    area = measure_area(small(), shutil.copy(GATES, tmp_path / "mine.lib"))
    assert (area.unit, area.critical_path) == ("area units of mine.lib", None)
    assert area.total == measure_area(small()).total


def test_memories_are_counted_apart_from_logic():
    base = measure_area(small(scratchpad__capacity_kib=32))
    larger = measure_area(small(scratchpad__capacity_kib=64, main_memory__latency=9), sram_bit=2)
    assert larger.parts == base.parts
    assert larger.sram_bits - base.sram_bits == 32 * 1024 * 8
    assert larger.total == larger.logic + 2 * larger.sram_bits
    assert all(area > 0 for area in base.parts.values())
    assert (base.unit, base.critical_path) == ("NAND2 gates", None)


def test_each_part_follows_its_own_setting():
    base = measure_area(small()).parts
    slow_link = "link_overrides: [{src_tile_x: 0, src_tile_y: 0, dst_tile_x: 1, dst_tile_y: 0, "
    slow = measure_area(Arch(yaml=small().to_yaml() + slow_link + "latency: 2}]")).parts
    assert slow["links"] - base["links"] > 33 * 4  # A word's flip-flops.
    assert slow | {"links": base["links"]} == base
    banked = measure_area(small(scratchpad__banks=8)).parts
    assert banked["banks"] == pytest.approx(base["banks"] / 2)
    assert banked["crossbar"] < base["crossbar"]


def test_only_ports_with_a_link_cost_area():
    mesh, torus = (measure_area(Arch(topology=name)).parts for name in ("mesh", "torus"))
    assert mesh["tiles"] == torus["tiles"]
    assert torus["links"] / mesh["links"] == pytest.approx(64 / 48)


def test_a_sum_of_modules_is_near_their_flat_synthesis(tmp_path):
    library = yosys.CellLibrary(GATES)
    flat = library.area(elaborated(tmp_path / "dma", "synapse_dma").whole("\\synapse_dma"))
    # Flattening drops a walker's unused half.
    assert flat < measure_area(small()).parts["dma"] < 1.25 * flat


def test_a_module_is_the_same_text_in_any_design(tmp_path):
    texts = set()
    for top in ("synapse_fround", "synapse_scratchpad"):
        netlist = elaborated(tmp_path / top, top)
        texts.add(netlist.alone("\\synapse_fround"))
    assert len(texts) == 1


def test_a_liberty_file_gives_its_own_units_and_delays(tmp_path):
    library = yosys.CellLibrary(OSU_180_NM)
    assert library.nand_area() == 24
    assert library.has_timing
    short, long = (
        library.delay(elaborated(tmp_path / top, top).whole(f"\\{top}"))
        for top in ("synapse_locate", "synapse_fadd")
    )
    assert 0.3 < short < long < 30


@pytest.mark.parametrize("text", [None, "", "name,area\n", "library(empty) { }"])
def test_a_bad_liberty_file_is_refused(tmp_path, text):
    if text is not None:
        (tmp_path / "mine.lib").write_text(text)
    with pytest.raises(UserError, match=r"mine\.lib"):
        measure_area(small(), tmp_path / "mine.lib")
