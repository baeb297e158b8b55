"""Programs for the bus tests, each with the memory that it must leave."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

HALT, ADD, END_LOOP, LOAD, STORE, FILL, WAIT_DMA = 0, 1, 11, 13, 14, 15, 20
MAIN, LOCAL, LENGTH, STEP, _, LOG2_BANKS, EXTENT = range(1, 8)
MAIN_STRIDE, LOCAL_STRIDE = EXTENT + 3, EXTENT + 6
SCRATCHPAD_WORDS = 256
COMMAND_WORDS = 256


@dataclass
class Program:
    before: list[int]
    commands_address: int
    command_count: int
    after: list[int]
    # Every value that a word has at some time, which bounds what a run that is cut short leaves.
    history: dict[int, set[int]] = field(default_factory=dict)


def command(kind, result=0, immediate=0):
    return [kind | result << 8, immediate % 2**32]


def random_words(rng, count):
    return [rng.getrandbits(32) for _ in range(count)]


class Transfers:
    """Writes commands, and does what they say on lists."""

    def __init__(self, memory, commands_address):
        self.program = Program(memory, commands_address, 0, memory.copy())
        self.scratchpad = [0] * SCRATCHPAD_WORDS
        self.registers = {}
        self.words = []
        self.set({LOG2_BANKS: 10, EXTENT + 1: 1, EXTENT + 2: 1})
        self.add(FILL, 0, 0, SCRATCHPAD_WORDS)

    def set(self, registers):
        for number, value in registers.items():
            if self.registers.get(number, 0) != value:
                self.words += command(ADD, number, value)
        self.registers |= registers

    def issue(self, kind, main, local, length, step=1, runs=1, stride=0):
        self.set({MAIN: main, LOCAL: local, LENGTH: length, STEP: step, EXTENT: runs})
        if runs > 1:
            self.set({MAIN_STRIDE: stride, LOCAL_STRIDE: length * step})
        self.words += command(kind)

    def add(self, kind, main, local, length, step=1, runs=1, stride=0):
        self.issue(kind, main, local, length, step, runs, stride)
        for place in range(runs * length):
            word, cell = main + place // length * stride + place % length, local + place * step
            if kind == STORE:
                self.program.after[word] = self.scratchpad[cell]
                self.program.history.setdefault(word, set()).add(self.scratchpad[cell])
            else:
                self.scratchpad[cell] = self.program.after[word] if kind == LOAD else 0

    def finish(self, last=None):
        words = self.words + (command(HALT) if last is None else last)
        assert len(words) <= COMMAND_WORDS
        program = self.program
        program.command_count = len(words) // 2
        if program.commands_address > 0:
            program.commands_address = len(program.before) - len(words)
        for memory in (program.before, program.after):
            memory[program.commands_address : program.commands_address + len(words)] = words
        return program


def random_transfers(rng, leaves_window=False):
    """The commands lie at one end of the window, and the transfers crowd at the other."""
    size = rng.randrange(300, 700)
    first = rng.choice([0, COMMAND_WORDS])
    transfers = Transfers(random_words(rng, size + COMMAND_WORDS), 0 if first else size)
    main = first
    for kind in [LOAD, *rng.choices([LOAD, STORE, FILL], [5, 5, 1], k=rng.randrange(2, 9))]:
        step, runs = rng.choice([1, 1, 1, 1, 2, 3, 4, 8]), rng.choice([1, 1, 1, 2, 3, 12])
        length = rng.randint(1, min(rng.choice([3, 20, 256]), SCRATCHPAD_WORDS // (step * runs)))
        stride = rng.randint(0, (size - length) // runs)
        last = first + size - length - stride * (runs - 1)
        # Near the one before, a read races with a write.
        near = min(max(main + rng.randint(-9, 9), first), last)
        main = rng.choice([first, last, near, near, rng.randint(first, last)])
        local = rng.randint(0, SCRATCHPAD_WORDS - runs * length * step)
        transfers.add(kind, main, local, length, step, runs, stride)
    if leaves_window:
        length = rng.randint(2, 40)
        end = size + COMMAND_WORDS
        main = rng.choice([end - length + 1, end, -1, -length, 2**30, 2**31 + first])
        transfers.issue(rng.choice([LOAD, STORE]), main, 0, length)
        for word in range(max(main, 0), min(main + length, end)):
            transfers.program.history.setdefault(word, set()).update(transfers.scratchpad)
    else:
        transfers.add(STORE, rng.randint(first, first + size - 256), 0, SCRATCHPAD_WORDS)
    return transfers.finish()


def gemm_from_header(rng, path):
    """A GEMM as `synapse compile --emit header` wrote it, on random matrices."""
    text = Path(path).read_text()
    memory, matrices = [], []
    for name, sizes in re.findall(r"^  \w+ (\w+)((?:\[\d+\])+);", text, re.MULTILINE):
        shape = list(map(int, re.findall(r"\d+", sizes)))
        words = random_words(rng, np.prod(shape))
        if name.startswith("arg"):
            matrices.append((len(memory), np.array(words, np.uint32).reshape(shape)))
        memory += words
    for address, digits in re.findall(r"_words_(\d+)\[\] = \{(.*?)\}", text, re.DOTALL):
        words = [int(word, 16) for word in re.findall(r"0x\w+", digits)]
        memory[int(address) : int(address) + len(words)] = words
    address, count = re.search(r"_programs\[\] = \{\s*\{(\d+)u, (\d+)u", text).groups()
    program = Program(memory, int(address), int(count), memory.copy())
    (_, a), (_, b), (start, _) = matrices
    for word, value in enumerate((a @ b).ravel().tolist(), start):
        program.after[word] = value
        program.history[word] = {value}
    return program
