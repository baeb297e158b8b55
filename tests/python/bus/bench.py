"""`synapse_axi` between cocotbext-axi's manager and subordinate, with a monitor of its own."""

import logging
import random
import struct

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge, Timer, with_timeout
from cocotbext.axi import AxiBus, AxiLiteBus, AxiLiteMaster, AxiResp, AxiSlave

from synapse._core import registers

OFFSET = {register.name: register.offset for register in registers.registers()}
STATUS = {code.value: code.name for code in registers.statuses()}
CAUSE = {code.value: code.name for code in registers.causes()}
PERIOD_NS = 10
HANG_CYCLES = 100_000
GUARD_BYTES = 4096
PAYLOADS = {"ar": ["addr", "len", "size"], "aw": ["addr", "len"], "w": ["data", "strb", "last"]}


class Memory:
    """A window in a guard band. One access of each kind can be made to fail."""

    def __init__(self, base, words):
        self.base, self.end = base, base + 4 * len(words)
        self.guard = random.Random(base).randbytes(GUARD_BYTES)
        self.bytes = bytearray(self.guard + struct.pack(f"<{len(words)}I", *words) + self.guard)
        self.accesses_until_error = {}
        self.has_failed = False

    def words(self):
        assert self.bytes[:GUARD_BYTES] == self.guard == self.bytes[-GUARD_BYTES:]
        return [word for (word,) in struct.iter_unpack("<I", self.bytes[GUARD_BYTES:-GUARD_BYTES])]

    def place(self, kind, address, length):
        left = self.accesses_until_error[kind] = self.accesses_until_error.get(kind, -1) - 1
        if left == 0:
            self.has_failed = True
            raise OSError
        start = address - self.base + GUARD_BYTES
        return slice(start, start + length)

    async def read(self, address, length):
        return self.bytes[self.place("read", address, length)]

    async def write(self, address, data):
        assert self.base <= address and address + len(data) <= self.end
        self.bytes[self.place("write", address, len(data))] = data


def pauses(rng):
    """Runs of stalled and of free cycles, in one of several tempers."""
    longest_stall, longest_run = rng.choice([(0, 1), (0, 1), (1, 3), (3, 1), (8, 8), (70, 30)])
    while True:
        yield from [True] * rng.randint(0, longest_stall) + [False] * rng.randint(1, longest_run)


class Bench:
    def __init__(self, dut, memory_is_reset=True):
        self.dut = dut
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
        dut.rst_ni.value = 0
        Clock(dut.clk_i, PERIOD_NS, "ns").start(start_high=False)
        self.host = AxiLiteMaster(
            AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk_i, dut.rst_ni, reset_active_level=False
        )
        reset = dut.rst_ni if memory_is_reset else None
        self.slave = AxiSlave(
            AxiBus.from_prefix(dut, "m_axi"), dut.clk_i, reset, reset_active_level=False
        )
        self.memory = None
        self.error = AxiResp.SLVERR
        self._send_own_error(self.slave.read_if.r_channel, "rresp")
        self._send_own_error(self.slave.write_if.b_channel, "bresp")
        self.unanswered = 0
        self.bursts = 0
        self.offered = {}
        cocotb.start_soon(self._monitor())

    def _send_own_error(self, channel, name):
        send = channel.send

        async def altered(response):
            if getattr(response, name) != AxiResp.OKAY:
                setattr(response, name, self.error)
            await send(response)

        channel.send = altered

    def shuffle_delays(self, rng):
        for side in (self.slave, self.host):
            read, write = side.read_if, side.write_if
            for channel in (read.ar_channel, read.r_channel, write.aw_channel, write.w_channel):
                channel.set_pause_generator(pauses(random.Random(rng.random())))
            write.b_channel.set_pause_generator(pauses(random.Random(rng.random())))
        # A deep queue lets reads overtake writes, and fills the array's own queues.
        depth = rng.choice([1, 2, 200])
        read, write = self.slave.read_if, self.slave.write_if
        for channel in (read.ar_channel, write.aw_channel, write.w_channel):
            channel.queue_occupancy_limit = depth

    async def reset(self, nanoseconds=25):
        self.dut.rst_ni.value = 0
        await Timer(nanoseconds, "ns")
        self.offered.clear()
        self.unanswered = 0
        self.dut.rst_ni.value = 1
        await ClockCycles(self.dut.clk_i, 2)

    async def get(self, name):
        answer = await self.host.read(OFFSET[name], 4)
        assert answer.resp == AxiResp.OKAY
        return int.from_bytes(answer.data, "little")

    async def set(self, **values):
        for name, value in values.items():
            answer = await self.host.write(OFFSET[name], value.to_bytes(4, "little"))
            assert answer.resp == AxiResp.OKAY, name

    async def load(self, program, base):
        self.memory = Memory(base, program.before)
        self.slave.read_if.target = self.slave.write_if.target = self.memory
        await self.set(
            commands_address=program.commands_address,
            command_count=program.command_count,
            memory_words=len(program.before),
            base_low=base % 2**32,
            base_high=base >> 32,
            interrupt_enable=1,
        )

    async def outcome(self):
        """Waits for the interrupt, and returns the cause."""
        if not self.dut.irq.value:
            await with_timeout(RisingEdge(self.dut.irq), HANG_CYCLES * PERIOD_NS, "ns")
        assert self.unanswered == 0
        bursts = self.bursts
        status, cause = STATUS[await self.get("status")], CAUSE[await self.get("cause")]
        assert status == ("idle" if cause == "none" else "failed")
        await self.set(interrupt_pending=1)
        await ClockCycles(self.dut.clk_i, 2)
        assert not self.dut.irq.value and self.bursts == bursts
        return cause

    async def _monitor(self):
        """What the subordinate does not check: stable offers, known values, and the window."""
        dut, offered = self.dut, self.offered
        wires = {
            channel: [getattr(dut, f"m_axi_{channel}{name}") for name in ["valid", "ready", *names]]
            for channel, names in PAYLOADS.items()
        }
        while True:
            await RisingEdge(dut.clk_i)
            if not dut.rst_ni.value:
                assert not any(valid.value for valid, *_ in wires.values())
                continue
            for channel, (valid, ready, *payload) in wires.items():
                now = [int(wire.value) for wire in payload] if valid.value else None
                assert offered.pop(channel, now) == now, f"{channel} changed while it waited"
                if now and not ready.value:
                    offered[channel] = now
                elif now and channel != "w":
                    self._note_burst(channel, *now)
            answered = dut.m_axi_rvalid.value and dut.m_axi_rready.value and dut.m_axi_rlast.value
            responded = dut.m_axi_bvalid.value and dut.m_axi_bready.value
            self.unanswered = max(self.unanswered - bool(answered) - bool(responded), 0)

    def _note_burst(self, channel, address, length, size=None):
        self.unanswered += 1
        self.bursts += 1
        # A write's strobes say where it ends, and the memory checks those.
        end = address + 1 if channel == "aw" else (address >> size) + length + 1 << size
        assert self.memory.base <= address and end <= self.memory.end
