"""The cocotb tests. tests/python/test_bus.py runs them."""

import collections
import os
import random

import cocotb
from bus import programs
from bus.bench import OFFSET, PERIOD_NS, STATUS, Bench
from cocotb.triggers import ClockCycles, RisingEdge, Timer
from cocotbext.axi import AxiResp

from synapse._core import registers

TROUBLES = [None, "read", None, "abort", "write", None, "reset", "outside", None, "abort"]


def random_base(rng, dut):
    """Near a boundary of 4 KiB, and often at that of 4 GiB."""
    pages = 2 ** (len(dut.m_axi_araddr) - 12)
    page = rng.choice([rng.randrange(2, pages - 2), min(2**20, pages - 2)])
    return 4096 * page - rng.choice([0, 4 * rng.randrange(1024), 4 * rng.randrange(1024)])


async def random_case(bench, seed):
    """Returns how it ended. Only a reset separates it from the next one if it was one."""
    rng = random.Random(seed)
    trouble = TROUBLES[seed % len(TROUBLES)]
    if trouble != "outside" and rng.random() < 0.15:
        program = programs.gemm_from_header(rng, os.environ["GEMM_HEADER"])
    else:
        program = programs.random_transfers(rng, leaves_window=trouble == "outside")
    bench.shuffle_delays(rng)
    await bench.load(program, random_base(rng, bench.dut))
    bench.error = rng.choice([AxiResp.SLVERR, AxiResp.DECERR])
    bench.memory.accesses_until_error[trouble] = rng.randint(1, rng.choice([2, 10, 60]))
    await bench.set(status=1)

    if trouble in ("abort", "reset"):
        await Timer(rng.randint(1, rng.choice([30, 300, 600]) * PERIOD_NS) + 0.5, "ns")
    if trouble == "reset":
        await bench.reset(rng.randint(1, 4 * PERIOD_NS))
        assert STATUS[await bench.get("status")] == "idle" and not bench.dut.irq.value
        cause = "reset"
    elif trouble == "abort":
        had_ended = bench.dut.irq.value
        await bench.set(abort=1)
        cause = await bench.outcome()
        assert cause in (["none"] if had_ended else ["none", "aborted"])
    else:
        cause = await bench.outcome()
        error = "slave" if bench.error == AxiResp.SLVERR else "decode"
        expected = f"{trouble}_{error}_error" if bench.memory.has_failed else "none"
        assert cause == ("outside_window" if trouble == "outside" else expected)

    for word, value in enumerate(bench.memory.words()):
        meanwhile = {program.before[word], *program.history.get(word, ())}
        assert value in ({program.after[word]} if cause == "none" else meanwhile), f"word {word}"
    return cause


@cocotb.test()
async def random_cases(dut):
    bench = Bench(dut)
    await bench.reset()
    endings = collections.Counter()
    for seed in range(*map(int, os.environ["SEEDS"].split())):
        try:
            endings[await random_case(bench, seed)] += 1
        except BaseException:
            cocotb.log.error(f"in the case with the seed {seed}")
            raise
    cocotb.log.info(f"endings: {dict(endings)}")
    assert {"none", "aborted", "reset", "outside_window"} < set(endings)


def long_load(rng):
    transfers = programs.Transfers(programs.random_words(rng, 1024), 0)
    transfers.add(programs.LOAD, 300, 0, 256)
    transfers.add(programs.STORE, 700, 0, 256)
    return transfers


@cocotb.test()
async def the_registers_follow_their_table(dut):
    bench = Bench(dut)
    await bench.reset()

    async def check_permissions(is_running):
        for offset in [*range(0, 0x128, 4), 0x200, 0x20C, 0xFFC]:
            read = await bench.host.read(offset, 4)
            assert (read.resp == AxiResp.OKAY) == registers.allows(offset, False, is_running)
            written = await bench.host.write(offset, read.data)
            assert (written.resp == AxiResp.OKAY) == registers.allows(offset, True, is_running)

    assert {name for name in OFFSET if await bench.get(name)} == {"version", "hardware"}
    await check_permissions(False)
    assert (await bench.host.write(OFFSET["base_low"], b"\x04")).resp == AxiResp.SLVERR
    assert await bench.get("base_low") == 0

    program = long_load(random.Random(0)).finish()
    await bench.load(program, 0x8000)
    bench.slave.read_if.r_channel.pause = True
    await bench.set(interrupt_enable=0, status=1)
    await check_permissions(True)
    bench.slave.read_if.r_channel.pause = False
    while STATUS[await bench.get("status")] == "running":
        assert not dut.irq.value
    assert await bench.get("interrupt_pending") == 1 and not dut.irq.value
    await bench.set(interrupt_enable=1)
    assert await bench.outcome() == "none" and bench.memory.words() == program.after
    counts = {each.name: await bench.get(each.name) for each in registers.registers()[4:14]}
    moved = [counts.pop(f"{kind}_bytes") for kind in ("read", "write", "config")]
    assert moved == [1024, 1024, 8 * program.command_count]
    assert counts.pop("cycles") == sum(counts.values()) > 0


@cocotb.test()
async def each_fault_has_its_cause(dut):
    bench = Bench(dut)
    await bench.reset()
    rng = random.Random(0)
    for cause, last, settings in [
        ("hang", programs.command(programs.WAIT_DMA, immediate=99), {}),
        ("unknown_command", programs.command(200), {}),
        ("past_the_end", [], {}),
        ("no_open_loop", programs.command(programs.END_LOOP), {}),
        ("bad_command_count", None, {"command_count": 0}),
        ("bad_command_count", None, {"command_count": 2**31}),
        ("bad_window", None, {"base_low": 0x8002}),
        ("bad_window", None, {"base_low": 2**32 - 4092, "base_high": 2**32 - 1}),
        ("outside_window", None, {"memory_words": 0}),
        ("none", None, {}),
    ]:
        program = long_load(rng).finish(last)
        await bench.load(program, 0x8000)
        await bench.set(**settings, status=1)
        assert await bench.outcome() == cause
    assert bench.memory.words() == program.after


@cocotb.test()
async def reads_from_before_a_reset_are_dropped(dut):
    bench = Bench(dut, memory_is_reset=False)
    await bench.reset()
    program = long_load(random.Random(0)).finish()
    await bench.load(program, 0x8000)
    await bench.set(status=1)
    while not (dut.m_axi_arvalid.value and int(dut.m_axi_araddr.value) >= 0x8000 + 4 * 300):
        await RisingEdge(dut.clk_i)
    bench.slave.read_if.r_channel.pause = True
    await ClockCycles(dut.clk_i, 20)
    assert bench.unanswered > 0
    await bench.reset()
    await ClockCycles(dut.clk_i, 30)
    bench.slave.read_if.r_channel.pause = False
    await ClockCycles(dut.clk_i, 300)
    await bench.load(program, 0x8000)
    await bench.set(status=1)
    assert await bench.outcome() == "none" and bench.memory.words() == program.after
