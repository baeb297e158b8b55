"""Random functions in affine, scf and arith, with the values that they should leave in memory."""

import random

SIZE = 8
MEMREF = f"memref<{SIZE}x{SIZE}xi32>"
BUFFERS = 3
BINARY = {
    "addi": lambda a, b: a + b,
    "subi": lambda a, b: a - b,
    "muli": lambda a, b: a * b,
    "xori": lambda a, b: a ^ b,
    "maxsi": max,
}


def wrapped(number):
    return (int(number) + 2**31) % 2**32 - 2**31


class RandomFunction:
    """Each piece of text comes with a step that does the same to a dictionary of values."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.lines = []
        self.names = 0
        self.steps, values = self.block(["%k"], [], depth=0)
        self.result = values[-1]
        arguments = "".join(f"%m{i}: {MEMREF}, " for i in range(BUFFERS))
        self.text = "\n".join(
            [
                f"func.func @f({arguments}%k: i32) -> i32 {{",
                f"%last = arith.constant {SIZE - 1} : i32",
                *self.lines,
                f"return {self.result} : i32 }}",
            ]
        )

    def evaluate(self, arrays, k):
        """Writes the arrays, and returns the result."""
        state = {"%k": k} | {f"%m{i}": array for i, array in enumerate(arrays)}
        self.run(self.steps, state)
        return state[self.result]

    @staticmethod
    def run(steps, state):
        for step in steps:
            step(state)

    def name(self):
        self.names += 1
        return f"%v{self.names}"

    def pick(self, values):
        return self.rng.choice(values[-4:] if self.rng.random() < 0.7 else values)

    def block(self, values, loops, depth):
        values, steps = list(values), []
        kinds = [self.load] * 3 + [self.compute] * 2 + [self.store] * 2
        if depth < 3:
            kinds += [self.loop] * (3 - depth) + [self.branch]
        for _ in range(self.rng.randint(2, 5)):
            steps.append(self.rng.choice(kinds)(values, loops, depth))
        return steps, values

    def subscript(self, values, loops):
        """Its value's name, and a function of the state."""
        name, draw = self.name(), self.rng.random()
        if draw < 0.1:
            data = self.pick(values)
            self.lines.append(f"{name}_low = arith.andi {data}, %last : i32")
            self.lines.append(f"{name} = arith.index_cast {name}_low : i32 to index")
            return name, lambda state: state[data] % SIZE
        offset = self.rng.randrange(3)
        if draw < 0.3 or not loops:
            self.lines.append(f"{name} = arith.constant {offset} : index")
            return name, lambda state: offset
        loop = self.rng.choice(loops)
        sign, offset = self.rng.choice([(1, offset), (1, 0), (-1, SIZE - 1 - offset)])
        self.lines.append(
            f"{name} = affine.apply affine_map<(i) -> ({sign} * i + {offset})>({loop})"
        )
        return name, lambda state: sign * state[loop] + offset

    def element(self, values, loops):
        buffer = f"%m{self.rng.randrange(BUFFERS)}"
        (i, row), (j, column) = self.subscript(values, loops), self.subscript(values, loops)
        return f"{buffer}[{i}, {j}] : {MEMREF}", buffer, lambda state: (row(state), column(state))

    def load(self, values, loops, depth):
        text, buffer, where = self.element(values, loops)
        values.append(name := self.name())
        self.lines.append(f"{name} = memref.load {text}")
        return lambda state: state.update({name: int(state[buffer][where(state)])})

    def store(self, values, loops, depth):
        text, buffer, where = self.element(values, loops)
        value = self.pick(values)
        self.lines.append(f"memref.store {value}, {text}")
        return lambda state: state[buffer].__setitem__(where(state), state[value])

    def compute(self, values, loops, depth):
        a, b, operation = self.pick(values), self.pick(values), self.rng.choice(list(BINARY))
        values.append(name := self.name())
        self.lines.append(f"{name} = arith.{operation} {a}, {b} : i32")
        return lambda state: state.update({name: wrapped(BINARY[operation](state[a], state[b]))})

    def region(self, values, loops, depth, dialect, count):
        """A block that yields `count` values. The function runs it and returns them."""
        steps, inside = self.block(values, loops, depth + 1)
        yielded = [self.pick(inside) for _ in range(count)]
        types = f" : {', '.join(['i32'] * count)}" if count else ""
        self.lines.append(f"{dialect}.yield {', '.join(yielded)}{types} }}")

        def run(state):
            self.run(steps, state)
            return [state[value] for value in yielded]

        return run

    def results(self):
        names = [self.name() for _ in range(self.rng.choice([0, 0, 1, 1, 2]))]
        if not names:
            return names, "", ""
        return names, f"{', '.join(names)} = ", f"-> ({', '.join(['i32'] * len(names))})"

    def loop(self, values, loops, depth):
        names, assignment, types = self.results()
        index, carried = self.name(), [self.name() for _ in names]
        initial = [self.pick(values) for _ in names]
        low, high, step = self.rng.randrange(2), self.rng.randint(3, 6), self.rng.choice([1, 1, 2])
        outer = self.rng.choice(loops) if loops and self.rng.random() < 0.3 else None
        bound = f"affine_map<(i) -> (i)>({outer})" if outer else high
        pairs = ", ".join(f"{a} = {b}" for a, b in zip(carried, initial, strict=True))
        arguments = f"iter_args({pairs}) {types}" if names else ""
        self.lines.append(
            f"{assignment}affine.for {index} = {low} to {bound} step {step} {arguments} {{"
        )
        body = self.region(values + carried, [*loops, index], depth, "affine", len(names))
        values += names

        def run(state):
            current = [state[value] for value in initial]
            for count in range(low, state[outer] if outer else high, step):
                state[index] = count
                state.update(zip(carried, current, strict=True))
                current = body(state)
            state.update(zip(names, current, strict=True))

        return run

    def branch(self, values, loops, depth):
        names, assignment, types = self.results()
        condition = self.name()
        on_indices = len(loops) > 1 and self.rng.random() < 0.5
        a, b = self.rng.sample(loops, 2) if on_indices else (self.pick(values), self.pick(values))
        self.lines.append(
            f"{condition} = arith.cmpi slt, {a}, {b} : {'index' if on_indices else 'i32'}"
        )
        self.lines.append(f"{assignment}scf.if {condition} {types} {{")
        if_true = self.region(values, loops, depth, "scf", len(names))
        self.lines.append("else {")
        if_false = self.region(values, loops, depth, "scf", len(names))
        values += names

        def run(state):
            side = if_true if state[a] < state[b] else if_false
            state.update(zip(names, side(state), strict=True))

        return run
