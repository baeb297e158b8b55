"""The units of a sweep's work. Each holds all that its result depends on."""

import contextlib
import json
from dataclasses import dataclass
from typing import Any

from synapse._core import UserError, driver
from synapse.arch import Arch

OK = "ok"
BUG = "internal error: "
OUT_OF_MEMORY = "out of memory"
DIED = "each process that tried it died, perhaps for lack of memory"

Result = dict[str, Any]
"""`status` is `ok`, or says why there are no other keys."""

MAPPINGS = driver.MappingCache()
"""This process's placements and routes."""


@dataclass(frozen=True)
class RunJob:
    """Times a kernel; with `verify`, on the model and the RTL, with data."""

    kernel: str
    is_mlir: bool
    function: str
    arch: str
    dataflow: str
    fuse: bool | str
    verify: bool = False

    def __call__(self) -> Result:
        try:
            report, engine = self._run()
        except UserError as error:
            return {"status": str(error)}
        except MemoryError:
            return {"status": OUT_OF_MEMORY}
        except Exception as error:
            return {"status": BUG + str(error)}
        return report | {"status": "; ".join(report["failures"]) or OK, "engine": engine}

    def _run(self) -> tuple[Result, str]:
        compiled = driver.prepare(
            self.kernel,
            self.is_mlir,
            driver.Inputs(),
            Arch(yaml=self.arch),
            function=self.function,
            dataflow=self.dataflow,
            fuse=bool(self.fuse),
            fuses_always=self.fuse == "on",
            mappings=MAPPINGS,
        )

        def run(engine: str) -> tuple[Result, str]:
            return json.loads(driver.run(compiled, driver.Inputs(), engine)[0]), engine

        if self.verify:
            return run("both")
        # The timing engine refuses a program whose timing depends on data.
        with contextlib.suppress(UserError):
            return run("timing")
        return run("systemc")


@dataclass(frozen=True)
class AreaJob:
    arch: str
    liberty: str | None
    liberty_digest: str

    def __call__(self) -> Result:
        from synapse.area import measure_area

        area = measure_area(Arch(yaml=self.arch), self.liberty)
        return {
            "status": OK,
            "area": area.total,
            "logic_area": area.logic,
            "sram_bits": area.sram_bits,
            "area_unit": area.unit,
            "critical_path": area.critical_path,
        }


Job = RunJob | AreaJob
