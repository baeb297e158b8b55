"""Runs the manual's `sh` and `python` blocks. docs/layout.md gives the rules."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)

# One interpreter for each page, so that its blocks share their names and no page sees another's.
RUNNER = """
import pathlib, runpy, subprocess, sys
names = {}
for block in map(pathlib.Path, sys.argv[1:]):
    if block.suffix == ".python":
        names = runpy.run_path(str(block), names, "__main__")
    else:
        subprocess.run(["bash", "-euo", "pipefail", block], check=True)
"""


def steps(page):
    """Each step's name, which holds its line, and its code."""
    text = page.read_text()
    for block in BLOCK.finditer(text):
        language, file, code = block.groups()
        line = text.count("\n", 0, block.start()) + 1
        if file:
            yield f"line_{line}.sh", f"cat > {file} <<'END_OF_BLOCK'\n{code}END_OF_BLOCK\n"
        elif language in ("sh", "python"):
            yield f"line_{line}.{language}", code


@pytest.mark.parametrize("page", [p for p in PAGES if any(steps(p))], ids=lambda page: page.name)
def test_code_runs(page, tmp_path):
    for folder in ("docs", "examples", "mappings", "rtl", "scripts", "sim", "tests"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    scripts = dict(steps(page))
    for name, code in scripts.items():
        (tmp_path / name).write_text(code)
    done = subprocess.run(
        [sys.executable, "-c", RUNNER, *scripts], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", BLOCK.sub("", page.read_text()))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
