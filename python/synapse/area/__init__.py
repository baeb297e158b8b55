"""An architecture's area, by Yosys synthesis of its RTL. docs/area-energy.md has the method."""

from synapse.area.composition import Area, measure_area, synthesize_whole

__all__ = ["Area", "measure_area", "synthesize_whole"]
