import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

# A shell's background job ignores Ctrl-C, and would pass that on to the commands that we interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def commands_on_path(tmp_path_factory):
    """`synapse` and `python`, in any subprocess, are those under test."""
    folder = tmp_path_factory.mktemp("bin")
    for name, options in [("synapse", "-m synapse"), ("python", "")]:
        (folder / name).write_text(
            f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {options} "$@"\n'
        )
        (folder / name).chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(folder), prepend=os.pathsep)
        patch.setenv("PYTHONPATH", str(ROOT / "python"))
        yield


class CommandLine:
    def __call__(self, line, status=0, **options):
        done = subprocess.run(
            ["synapse", *shlex.split(line)], capture_output=True, text=True, **options
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def report(self, line, status=0):
        return json.loads(self(f"run {line} --json", status).stdout)

    def refusal(self, line, **options):
        done = self(line, 2, **options)
        assert done.stdout == ""
        return done.stderr


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs `synapse` in an empty folder, which is also the test's."""
    monkeypatch.chdir(tmp_path)
    return CommandLine()


@pytest.fixture
def open_page():
    """Opens an HTML file in Chromium, offline. A script error or a request fails the test."""
    from playwright.sync_api import sync_playwright

    problems = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def open_file(path):
            url = Path(path).resolve().as_uri()
            page = browser.new_page(viewport={"width": 1280, "height": 900}, offline=True)
            page.on("pageerror", lambda error: problems.append(error.message))
            page.on("request", lambda request: request.url == url or problems.append(request.url))
            page.goto(url)
            return page

        yield open_file
        browser.close()
    assert problems == []
