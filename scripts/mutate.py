"""Plants small faults in the RTL, one at a time, and reports which of them the regression catches.

Every fault goes into one copy of the RTL, behind a switch that is read at power-up, so that one
build serves them all. A run that is stopped resumes from the results in its folder.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import compress, groupby, product
from pathlib import Path

import yaml
from tqdm import tqdm

ROOT = Path(__file__).resolve().parents[1]
MODULES = {
    file.stem.removeprefix("synapse_"): file for file in sorted((ROOT / "rtl/sv").glob("*.sv"))
}
TEST_LIST = yaml.safe_load((ROOT / "driver/regress/suite/suites.yaml").read_text())
#: Each of its architectures gets the survivors of the one before.
SUITE = TEST_LIST["suites"]["mutation"]
SWITCH = """  int mutant = $c32("atoi(getenv(\\"SYNAPSE_MUTANT\\"))");\nendpackage"""

REPLACEMENTS = {
    "&&": "||", "||": "&&", "==": "!=", "!=": "==", "<": "<=", "<=": "<", ">": ">=", ">=": ">",
    "+": "-", "-": "+", "*": "+", "&": "|", "|": "&", "^": "|", "<<": ">>", ">>": "<<",
    ">>>": ">>", "!": "", "~": "", "'0": "'1", "'1": "'0", "1'b0": "1'b1", "1'b1": "1'b0",
}  # fmt: skip
TOKEN = re.compile(r"\d*'[bdh]?[0-9a-f]+|>>>|&&|\|\||[=!<>]=|<<|>>|[-+*&|^<>!~\[\]]")
#: Just before an expression that the hardware evaluates: a condition, an input or an assignment.
EXPRESSION_START = re.compile(r"\bif \(|\.\w+_i\(|(?<![=!<>])<?=\s+")
#: Comments, assertions, and what is constant or unused.
NOT_LOGIC = re.compile(
    r"//.*|(?s:`ifndef SYNTHESIS.*?`endif)|\b(?:localparam|assign unused_)[^;]*;|\bparameter\b.*"
    r"|\bfor \(.*?;.*?;.*?\)|\bif \(.*begin : gen_\w+"
)


@dataclass(frozen=True)
class Mutant:
    file: str
    line: int
    start: int
    end: int
    original: str
    changed: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.original}  ->  {self.changed}"


def expression_end(text: str, start: int) -> int:
    depth = 0
    for at in range(start, len(text)):
        depth += (text[at] in "([{") - (text[at] in ")]}")
        if depth < 0 or text[at] == ";":
            return at
    return len(text)


def variants(expression: str) -> Iterator[str]:
    """Each operator or constant changed in turn; or, where there is none, the value inverted."""
    in_index = 0
    found = False
    for token in TOKEN.finditer(expression):
        in_index += (token[0] == "[") - (token[0] == "]")
        number = re.fullmatch(r"(\d+'d)(\d+)", token[0])
        new = f"{number[1]}{int(number[2]) + 1}" if number else REPLACEMENTS.get(token[0])
        if new is not None and in_index == 0:
            found = True
            yield expression[: token.start()] + new + expression[token.end() :]
    if not found:
        yield f"~({expression})"


def find_mutants(file: Path) -> Iterator[Mutant]:
    text = NOT_LOGIC.sub(lambda match: re.sub(r".", " ", match[0]), file.read_text())
    end = 0
    for match in EXPRESSION_START.finditer(text):
        if match.start() < end:
            continue
        start, end = match.end(), expression_end(text, match.end())
        expression = " ".join(text[start:end].split())
        # Such a value is a default that keeps a latch out, and is seldom read.
        is_default = match[0].startswith("=") and expression in ("'0", "1'b0", "'x")
        if not is_default and not (match[0].startswith(".") and expression.isidentifier()):
            line = text.count("\n", 0, start) + 1
            for changed in variants(expression):
                yield Mutant(file.name, line, start, end, expression, changed)


def plant(rtl: Path, mutants: list[Mutant]) -> None:
    """Mutant n is active where the switch is n + 1."""
    for name, in_file in groupby(enumerate(mutants), lambda entry: entry[1].file):
        if not (rtl / name).exists():
            continue
        text = (rtl / name).read_text()
        for start, group in groupby(reversed(list(in_file)), lambda entry: entry[1].start):
            entries = list(group)
            choices = "".join(
                f"synapse_pkg::mutant == {n + 1} ? ({m.changed}) : " for n, m in entries
            )
            end = entries[0][1].end
            text = f"{text[:start]}{choices}({text[start:end]}){text[end:]}"
        (rtl / name).write_text(text)
    package = rtl / "synapse_pkg.sv"
    package.write_text(package.read_text().replace("endpackage", SWITCH))


def write_mutated_rtl(synapse: list[str], array: str, rtl: Path, mutants: list[Mutant]) -> None:
    options = [
        f"--{key}={value}"
        for key, values in TEST_LIST["architectures"][array].items()
        for value in (values if isinstance(values, list) else [values])
    ]
    subprocess.run([*synapse, "rtl", "--force", "-o", rtl, *options], check=True)
    plant(rtl, mutants)


def first_failure(regress: list[str], switch: int) -> str | None:
    environment = os.environ | {"SYNAPSE_MUTANT": str(switch)}
    done = subprocess.run(regress, env=environment, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        sys.exit(done.stderr)
    return done.stdout.splitlines()[0] if done.returncode == 1 else None


def survivors_on(
    array: str, cases: int, mutants: list[Mutant], arguments: argparse.Namespace
) -> list[Mutant]:
    """Each verdict is added to a log as soon as it is known."""
    rtl = arguments.out / array
    write_mutated_rtl(arguments.synapse, array, rtl, mutants)
    options = f"--suite mutation --cases {cases} --jobs 1 --max-failures 1 --keep 0"
    regress = [*arguments.synapse, "regress", "--rtl", str(rtl), *options.split()]
    if failure := first_failure(regress, 0):
        sys.exit(f"the RTL fails with no mutant active: {failure}")

    sources = b"".join(file.read_bytes() for file in sorted(rtl.iterdir()))
    digest = hashlib.sha256(sources + options.encode()).hexdigest()[:12]
    log = arguments.out / f"{array}-{digest}.jsonl"
    log.touch()
    verdicts = dict(json.loads(line) for line in log.read_text().split("\n")[:-1])
    log.write_text("".join(json.dumps(entry) + "\n" for entry in verdicts.items()))

    def survives(number: int) -> bool:
        name = f"{number + 1} {mutants[number]}"
        if name not in verdicts:
            verdicts[name] = first_failure(regress, number + 1)
            with log.open("a") as file:
                file.write(json.dumps([name, verdicts[name]]) + "\n")
        return verdicts[name] is None

    with ThreadPoolExecutor(arguments.jobs) as pool:
        outcomes = pool.map(survives, range(len(mutants)))
        return list(compress(mutants, tqdm(outcomes, array, len(mutants), disable=None)))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=300, help="how many mutants to try")
    parser.add_argument("--only", action="append", choices=MODULES, metavar="MODULE")
    parser.add_argument("--cases", type=int, default=SUITE["cases"], help="on each array")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--out", type=Path, default=ROOT / "build/mutation", metavar="DIR")
    parser.add_argument("--synapse", type=shlex.split, default=[sys.executable, "-m", "synapse"])
    arguments = parser.parse_args()
    if min(arguments.count, arguments.cases, arguments.jobs) < 1:
        parser.error("--count, --cases and --jobs must be at least 1")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    files = [file for name, file in MODULES.items() if name in (arguments.only or MODULES)]
    every = [mutant for file in files for mutant in find_mutants(file)]
    if not every:
        sys.exit("those modules have no expression to change")
    count = min(arguments.count, len(every))
    survivors = mutants = [every[(2 * at + 1) * len(every) // (2 * count)] for at in range(count)]
    # A mutant in a part that one array lacks would sit through all of its cases, so a short pass
    # over every array comes first.
    for cases, array in product((arguments.cases // 10, arguments.cases), SUITE["architectures"]):
        if survivors and cases:
            survivors = survivors_on(array, cases, survivors, arguments)
    for mutant in survivors:
        print(f"survived: {mutant}")
    caught = len(mutants) - len(survivors)
    print(
        f"caught {caught} of {len(mutants)} mutants ({caught / len(mutants):.1%}) in "
        f"{len({mutant.file for mutant in mutants})} modules, out of {len(every)} possible"
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
