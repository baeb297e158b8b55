"""Seeded C kernels whose every result is defined, given that signed integers wrap."""

import random

import numpy as np

SIZE = 16
ARRAYS = {"a": "int32", "b": "uint8", "c": "int16", "out": "int32"}
SCALARS = {"x": "int32_t", "y": "uint32_t", "z": "int8_t", "s.low": None, "s.high": None}

PRELUDE = """#include <stdint.h>
#include <string.h>
struct pair { int16_t low; uint32_t high; };
static const int8_t table[8] = {3, -1, 4, -1, 5, -9, 2, 6};
static int clip(int v, int limit) {
  if (v > limit) return limit;
  return v < -limit ? -limit : v;
}
"""


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.counters = []
        self.names = 0

    def index(self):
        if self.counters and self.random.random() < 0.6:
            counter = self.random.choice(self.counters)
            return self.random.choice([counter, f"{counter} + 3", f"{SIZE - 1} - {counter}"])
        return f"{self.value(2)} & {SIZE - 1}"

    def place(self):
        if self.random.random() < 0.5:
            return self.random.choice(list(SCALARS))
        return f"{self.random.choice(list(ARRAYS))}[{self.index()}]"

    def value(self, depth=0):
        if depth >= 2:
            return self.random.choice([*SCALARS, *self.counters, str(self.random.randint(0, 9))])
        a, b = (self.random.choice([self.place, lambda: self.value(depth + 1)])() for _ in "ab")
        return self.random.choice(
            [
                f"({a} {self.random.choice('+-*&|^')} {b})",
                f"({a} {self.random.choice('+-')} {b})",
                f"({a} {self.random.choice('/%')} {self.random.randint(2, 9)})",
                f"({a} >> ({b} & 7))",
                f"({a} < {b} ? {a} : {self.value(2)})",
                f"clip({a}, 50)",
                f"table[{a} & 7]",
                f"(uint16_t){a}",
            ]
        )

    def condition(self):
        test = f"{self.value(1)} {self.random.choice(['<', '>=', '!='])} {self.value(2)}"
        return self.random.choice([test, f"{self.place()} & 1", f"{test} && {self.place()} > 2"])

    def block(self, depth, in_loop):
        count = self.random.randint(1, 2 if depth else 3)
        return "{\n" + "\n".join(self.statement(depth, in_loop) for _ in range(count)) + "\n}"

    def loop(self, depth):
        self.names += 1
        i, trips = f"i{self.names}", self.random.randint(2, SIZE - 4)
        limit, test = f"({self.place()} & 7)", self.condition()
        self.counters.append(i)
        body = self.block(depth + 1, True)
        self.counters.pop()
        return self.random.choice(
            [
                f"for (int {i} = 0; {i} < {trips}; {i}++) {body}",
                f"for (int {i} = {trips}; {i} >= 0; {i} -= {self.random.randint(1, 2)}) {body}",
                f"for (int {i} = 0, n = {limit}; {i} < n; {i}++) {body}",
                f"{{ int {i} = 0; while ({i}++ < {trips} && ({test})) {body} }}",
                f"{{ int {i} = 0; do {body} while (++{i} < {trips} && ({test})); }}",
                f"for (int32_t *p = a + 2; p != a + {trips + 2}; p++) {{\n"
                f"int {i} = p - a - 2; x += *p; {body} }}",
            ]
        )

    def statement(self, depth, in_loop):
        draw = self.random.random()
        if depth < 2 and draw < 0.5 - 0.2 * depth:
            return self.loop(depth)
        if depth < 3 and draw < 0.55:
            otherwise = self.random.choice(["", f" else {self.block(depth + 2, in_loop)}"])
            return f"if ({self.condition()}) {self.block(depth + 1, in_loop)}{otherwise}"
        if draw < 0.6:
            first, second, third = (self.assignment() for _ in range(3))
            cases = f"case 0: {first} case 1: {second} break; case 3: {third}"
            return f"switch ({self.place()} & 3) {{ {cases} }}"
        if in_loop and draw < 0.72:
            jump = self.random.choice(["break", "continue", f"return {self.value(1)}"])
            return f"if ({self.condition()}) {jump};"
        if draw < 0.75:
            return self.random.choice(
                ["memset(b + 3, x, 5);", "memcpy(out + 1, a + 4, 6 * sizeof *a);"]
            )
        return self.assignment()

    def assignment(self):
        return f"{self.place()} {self.random.choice(['=', '+=', '^='])} {self.value()};"


def random_kernel(seed):
    """The text of `int kernel(...)`, and its arrays."""
    parameters = ", ".join(f"{kind}_t {name}[{SIZE}]" for name, kind in ARRAYS.items())
    variables = "".join(f"{kind} {name} = b[2];\n" for name, kind in SCALARS.items() if kind)
    text = (
        f"{PRELUDE}int kernel({parameters}) {{\n{variables}struct pair s = {{c[0], 7}};\n"
        f"{Generator(seed).block(0, False)}\nreturn x + y + z + s.low + s.high;\n}}\n"
    )
    data = np.random.default_rng(seed)
    return text, [data.integers(-40, 40, SIZE).astype(kind) for kind in ARRAYS.values()]
