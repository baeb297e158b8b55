import csv
import ctypes
import functools
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path
from random import Random
from unittest.mock import Mock

import pandas as pd
import pytest
import yaml

import synapse
from synapse.sweeps.jobs import DIED, MAPPINGS, RunJob
from synapse.sweeps.rows import mark_pareto

KERNELS = Path(__file__).parents[2] / "mappings/kernels"

# Other tests share this array's areas and its RTL build.
BASE = synapse.Arch(array=(2, 2)).to_yaml()
GATHER = """
func.func @gather(%at: memref<32xi32>, %x: memref<16xi32>, %y: memref<32xi32>) {
  affine.for %i = 0 to 32 {
    %j = affine.load %at[%i] : memref<32xi32>
    %k = arith.index_cast %j : i32 to index
    %v = memref.load %x[%k] : memref<16xi32>
    affine.store %v, %y[%i] : memref<32xi32>
  }
  return
}
"""
PROGRAM = """
import synapse.language as synl

def double(x, y):
    array = synl.TileArray(2, 2)
    value = synl.load(x[:], tile=array[0, 1])
    synl.store(synl.add(value, value, tile=array[1, 1]), target=y[:], tile=array[1, 0])
"""
LONG = """
workloads: ["gemm:40x30x20"]
arch: base.yaml
sweep:
  main_memory.latency: [0, 10, 20]
  main_memory.bytes_per_cycle: [1, 2, 4, 8]
"""


@pytest.fixture(autouse=True)
def base_architecture(cli):
    Path("base.yaml").write_text(BASE)


def explore(workloads, sweep, **options):
    return synapse.explore(
        {"workloads": workloads, "arch": "base.yaml", "sweep": sweep}, "out", **options
    )


def finished(folder):
    """Each stored result's position changes whenever it is computed again."""
    with (
        suppress(sqlite3.OperationalError),
        closing(sqlite3.connect(f"{folder}/finished.sqlite")) as db,
    ):
        return dict(db.execute("SELECT key, rowid FROM results_v1"))
    return {}


def start_long_sweep(options, **keywords):
    """Returns once some of it is done."""
    Path("sweep.yaml").write_text(LONG)
    process = subprocess.Popen(
        f"synapse explore sweep.yaml --out out {options}".split(), **keywords
    )
    while len(finished("out")) < 3:
        assert process.poll() is None
        time.sleep(0.01)
    return process


@functools.cache
def plain_results():
    synapse.explore("sweep.yaml", "plain")
    return Path("plain/results.csv").read_text()


def assert_equals_a_plain_run():
    assert Path("out/results.csv").read_text() == plain_results()


def test_every_kind_of_workload(cli):
    Path("study").mkdir()
    Path("study/gather.mlir").write_text(GATHER)
    Path("study/program.py").write_text(PROGRAM)
    Path("study/layers.csv").write_text("Layer, M, N, K, Count,\na, 9, 8, 7, 2,\nb, 3, 4, 5,,\n")
    Path("study/sweep.yaml").write_text("""
        workloads:
          - gemm:9x8x7
          - gather.mlir
          - layers.csv
          - {kernel: program.py, function: double, arguments: ["i32[8]", "i32[8]"]}
        arch: ../base.yaml
        sweep:
          array: 2x2
          main_memory: {bytes_per_cycle: [2, 32]}
    """)
    cli("explore study/sweep.yaml --out out")
    table = pd.read_csv("out/results.csv").set_index(["workload", "main_memory.bytes_per_cycle"])
    assert list(table.status) == ["ok"] * 8
    assert table.macs["layers.csv", 2] == 2 * 9 * 8 * 7 + 3 * 4 * 5
    assert table.area.nunique() == 1 and list(table.pareto) == [False, True] * 4

    layers = pd.read_csv("out/results_by_layer.csv")
    assert (layers.cycles * layers["count"]).sum() == table.cycles["layers.csv"].sum()
    for workload in ("gemm:9x8x7", "gather.mlir", "program.py:double"):
        row = table.loc[workload, 2]
        assert cli.report(row.command.removeprefix("synapse run "))["cycles"] == row.cycles


def test_refusals_are_rows_and_the_front_is_verified():
    # A loop that writes the table which it reads needs all of it in the scratchpad.
    in_place = GATHER.replace("%y[%i] : memref<32xi32>", "%x[%i] : memref<16xi32>")
    Path("k.mlir").write_text(in_place.replace("16xi32", "4096xi32"))
    sweep = {"scratchpad.capacity_kib": [4, 256, 512], "main_memory.bytes_per_cycle": [1, 32]}
    rows = pd.DataFrame(explore(["k.mlir"], sweep, verify=1))
    small = rows["scratchpad.capacity_kib"] == 4
    assert rows[small].status.str.contains("scratchpad").all() and rows[small].cycles.isna().all()
    assert (rows[~small].status == "ok").all()
    assert list(rows.pareto) == [False, False, False, True, False, False]
    assert (rows.verified[3], rows.rtl_cycles[3]) == ("pass", rows.cycles[3])
    assert rows.verified.count() == 1


def test_the_front_is_exactly_what_nothing_beats():
    random = Random(0)
    rows = [
        {"status": "ok", "host_kernels": 0, "area": (area := random.randrange(12))}
        | {"cycles": 12 - area + random.randrange(6), "pareto": False}
        for _ in range(60)
    ]
    mark_pareto(rows)
    costs = {(row["area"], row["cycles"]) for row in rows}
    for row in rows:
        own = row["area"], row["cycles"]
        beaten = any(area <= own[0] and cycles <= own[1] for area, cycles in costs - {own})
        assert row["pareto"] != beaten


@pytest.mark.parametrize("kernel", ["gemm:40x30x20", str(KERNELS / "jacobi_1d.mlir")])
def test_only_another_array_is_placed_and_routed_again(kernel):
    def searches(**options):
        arch, before = synapse.Arch(**options), MAPPINGS.searches
        result = RunJob(kernel, False, "", arch.to_yaml(), "auto", True)()
        assert result["cycles"] == synapse.run(kernel, arch=arch, engine="timing").cycles
        return MAPPINGS.searches - before

    assert searches(topology="ring") > 0
    assert searches() > 0
    assert searches(settings={"scratchpad.capacity_kib": 8, "scratchpad.banks": 4}) == 0
    assert searches(settings={"main_memory.latency": 7}) == 0
    assert searches(settings={"tile_defaults.num_registers": 8}) > 0


@pytest.mark.parametrize("kernel", ["gemm:96x80x72", str(KERNELS / "jacobi_2d.mlir")])
def test_a_point_compiles_as_it_would_in_a_process_of_its_own(cli, kernel):
    random = Random(0)
    for _ in range(8):
        side = random.choice([3, 4])
        settings = {
            "scratchpad.capacity_kib": random.choice([4, 16, 256]),
            "scratchpad.banks": random.choice([8, 16]),
            "main_memory.bytes_per_cycle": random.choice([1, 32]),
            "operations.mul.latency": random.choice([1, 2]),
        }
        Path("point.yaml").write_text(synapse.Arch(array=(side, side), settings=settings).to_yaml())
        here = synapse.run(kernel, arch=synapse.Arch("point.yaml"), engine="timing")
        assert here.cycles == cli.report(f"{kernel} --arch point.yaml --engine timing")["cycles"]


def test_new_energy_prices_run_nothing_again():
    default = explore(["gemm:8x8x8"], {})[0]["energy_pj"]
    before = finished("out")
    Path("prices.yaml").write_text("main_memory_byte: 1")
    cheaper = explore(["gemm:8x8x8"], {}, energy_table="prices.yaml")[0]["energy_pj"]
    alone = synapse.run("gemm:8x8x8", arch=synapse.Arch("base.yaml"), energy_table="prices.yaml")
    assert default > cheaper == pytest.approx(alone.energy_pj) and finished("out") == before


def test_a_changed_file_is_never_served_stale():
    Path("k.mlir").write_text(GATHER)
    cycles = [explore(["k.mlir"], {})[0]["cycles"]]
    Path("k.mlir").write_text(GATHER.replace("to 32", "to 8"))
    cycles.append(explore(["k.mlir"], {})[0]["cycles"])
    Path("base.yaml").write_text(BASE.replace("latency: 50", "latency: 0"))
    cycles.append(explore(["k.mlir"], {})[0]["cycles"])
    assert cycles[0] > cycles[1] > cycles[2]


@pytest.mark.parametrize("how, status", [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_stopped_sweep_resumes(cli, how, status):
    process = start_long_sweep("--jobs 2", stderr=subprocess.PIPE)
    process.send_signal(how)
    # The pipe closes only when the workers have gone too.
    assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == status and not Path("out/results.csv").exists()
    before = finished("out")
    cli("explore sweep.yaml --out out")
    assert before.items() < finished("out").items()
    assert_equals_a_plain_run()


def test_a_job_that_kills_its_process_is_retried_and_then_a_row(monkeypatch):
    run = RunJob.__call__

    def die_or_run(job):
        with open(name := job.kernel[-1], "a") as attempts:
            attempts.write(".")
        if name == "3" or (name, Path(name).read_text()) == ("2", "."):
            os.kill(os.getpid(), signal.SIGKILL)
        return run(job)

    kernels = [f"gemm:4x4x{k}" for k in range(1, 5)]
    with monkeypatch.context() as patch:
        patch.setattr(RunJob, "__call__", die_or_run)
        rows = explore(kernels, {}, jobs=2)
    assert [row["status"] for row in rows] == ["ok", "ok", DIED, "ok"]
    assert [len(Path(name).read_text()) for name in "1234"] == [1, 2, 2, 1]
    assert [row["status"] for row in explore(kernels, {})] == ["ok"] * 4


def test_a_store_of_version_1_opens_and_its_results_are_not_served():
    Path("out").mkdir()
    shutil.copy(Path(__file__).with_name("stored") / "sweep_v1.sqlite", "out/finished.sqlite")
    before = finished("out")
    (row,) = explore(["gemm:8x8x8"], {})
    assert row["cycles"] == synapse.run("gemm:8x8x8", arch=synapse.Arch("base.yaml")).cycles
    assert len(before) == 2 and len(finished("out")) == 4


def test_dask_survives_the_loss_of_a_worker():
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
    ):
        victim = min(client.run(os.getpid).values())
        process = start_long_sweep(f"--scheduler {cluster.scheduler_address}")
        os.kill(victim, signal.SIGKILL)
        assert len(finished("out")) < 12
        assert process.wait() == 0
        searched = {**yaml.safe_load(LONG), "search": {"budget": 6}}
        remote = synapse.explore(searched, "remote", scheduler=cluster.scheduler_address)
    assert_equals_a_plain_run()
    assert remote == synapse.explore(searched, "local")


def test_a_scheduler_that_does_not_answer(monkeypatch):
    monkeypatch.setattr("synapse.sweeps.workers._CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(synapse.UserError, match="no Dask scheduler answers"):
            explore(["gemm:2x2x2"], {}, scheduler="tcp://{}:{}".format(*deaf.getsockname()))


def test_the_report_draws_sorts_and_keeps_names_as_text(open_page):
    names = ["<script>document.title='run'</script>", "=1+1"]
    workloads = [{"kernel": "gemm:8x8x8", "name": name} for name in names]
    rows = explore(workloads, {"main_memory.bytes_per_cycle": [4, 1, 16]})
    with open("out/results.csv") as file:
        assert {row["workload"] for row in csv.DictReader(file)} == {names[0], "'=1+1"}

    page = open_page("out/report.html")
    assert page.title() == "Sweep <sweep>"
    assert page.locator("h2").all_inner_texts()[:2] == names
    points = page.locator(".scatterlayer .point:not([style*='opacity: 0;'])")
    assert points.count() == 2 * len(rows)
    assert page.locator(".barlayer .point").count() == 2 * 6
    page.get_by_role("button", name="cycles").click()
    shown = page.locator("tbody td:nth-child(3)").all_inner_texts()
    assert shown == [f"{cycles:,}" for cycles in sorted(row["cycles"] for row in rows)]


@pytest.mark.parametrize(
    "text, message",
    [
        (
            "workload: [gemm:2x2x2]",
            "sweep.yaml:1: unknown key 'workload'; did you mean 'workloads'?",
        ),
        ("workloads: [gemm:2x2]", "expected gemm:MxNxK"),
        ("workloads: [absent.csv]", "cannot read absent.csv"),
        ("workloads: [resnet]", "one of bert_base, resnet18"),
        ("workloads: [gemm:2x2x2]\nsweep: {arary: [2x2]}", "did you mean 'array'?"),
        ("workloads: [gemm:2x2x2]\nsweep: {array: []}", "sweep.yaml:2: the list is empty"),
        ("workloads: [gemm:2x2x2]\nsweep:\n topology:\n - mesh\n - tours", "sweep.yaml:5: "),
        ("workloads: [gemm:2x2x2]\nsweep: {array: [2x2], scratchpad.bank: [4]}", "'banks'?"),
        ("workloads: [gemm:2x2x2", "is not YAML"),
        ("workloads: [broken.mlir]", "sweep.yaml:1: broken.mlir:2"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_work(text, message):
    Path("sweep.yaml").write_text(text)
    Path("broken.mlir").write_text("func.func @f() {\n  retrun\n}")
    with pytest.raises(synapse.UserError) as refusal:
        synapse.explore("sweep.yaml", "out")
    assert message in str(refusal.value) and not Path("out").exists()


def obey_permissions():
    """Root writes anywhere, until it gives up CAP_DAC_OVERRIDE."""
    drop_capability, dac_override = 24, 1
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(drop_capability, dac_override, 0, 0, 0) == 0


@pytest.mark.parametrize(
    "read_only, out, cause",
    [
        ("out", "out", "write in the folder out"),
        ("out", "out/new", "make the folder out/new"),
        ("out/finished.sqlite", "out", "write out/finished.sqlite"),
    ],
)
def test_a_read_only_folder_is_named_as_the_cause(cli, read_only, out, cause):
    Path("sweep.yaml").write_text(LONG)
    Path("out").mkdir()
    Path("out/finished.sqlite").touch()
    Path(read_only).chmod(0o555)
    message = cli.refusal(f"explore sweep.yaml --out {out}", preexec_fn=obey_permissions)
    assert f"cannot {cause}: Permission denied" in message and "damaged" not in message


def test_an_old_dask_is_refused_by_its_version(monkeypatch):
    monkeypatch.setattr("synapse.sweeps.workers.metadata", Mock(version=lambda _: "2025.3.0"))
    with pytest.raises(synapse.UserError, match=r"than 2025\.3\.0.*distributed>=2025\.4"):
        explore(["gemm:4x4x4"], {}, scheduler="inproc://unused")
