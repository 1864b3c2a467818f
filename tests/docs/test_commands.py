"""The commands that the README and the first guide show are run as a reader would type them."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.processes import ROOT, Process

README = ROOT / "README.md"
GUIDE = ROOT / "docs/start/first-hour.md"
# The only commands that are not run here, because each first installs the package. `make test` is
# this suite, and tests/demo runs the demo. tests/operating/test_installing.py checks `pip install`.
NOT_RUN = {"make demo", "make test"}
END_OF_STEP = "-- exit code"


class Step(NamedTuple):
    command: str
    shown: str = ""


def steps_of(page):
    """A `console` block has commands after `$`, each with its output. `sh` has only commands."""
    for language, block in re.findall(r"(?ms)^ *```(\w*)\n(.*?)^ *```", page.read_text()):
        assert language in ("console", "sh", "yaml"), "Commands in this block would not be run."
        if language == "console":
            for text in re.split(r"(?m)^\$ ", block)[1:]:
                yield Step(*text.split("\n", 1))
        elif language == "sh":
            yield from (Step(line.partition(" #")[0].strip()) for line in block.splitlines())


def fits(shown, printed):
    """Times may differ, and so may the width of columns. A line of `...` stands for any lines."""

    def plain(text):
        return re.sub(" +", " ", re.sub(r"\d{4}-\d\d-\d\dT[\d:]{8}Z|\b2h(\d+m)?", "TIME", text))

    parts = re.split(r"(?m)^\.\.\.\n", plain(shown))
    return re.fullmatch("(?:.*\n)*".join(map(re.escape, parts)), plain(printed))


def run_in_one_shell(steps, home):
    """The output and the exit code of each step. The shell's `$?` carries over to the next."""
    end = f'code=$?; echo "{END_OF_STEP} $code"; (exit $code)'
    script = "".join(f"{step.command}\n{end}\n" for step in steps)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | {"HOME": str(home), "PATH": path, "PYTHONPATH": str(ROOT)}
    output = home / "output"
    with output.open("w") as file:
        shell = subprocess.Popen(
            ["bash", "-c", script], cwd=ROOT, env=variables, stdout=file, start_new_session=True
        )
    try:
        shell.wait(240)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
        print(output.read_text())
    return re.findall(rf"(?s)(.*?){END_OF_STEP} (\d+)\n", output.read_text())


def test_the_first_guide_prints_what_it_shows(tmp_path):
    steps = list(steps_of(GUIDE))

    results = run_in_one_shell(steps, tmp_path)

    assert steps
    for step, following, (printed, code) in zip(
        steps, [*steps[1:], Step("")], results, strict=True
    ):
        assert fits(step.shown, printed), step.command
        # A command may fail only where the guide shows its exit code.
        assert code == "0" or following.command == "echo $?", step.command


@pytest.mark.parametrize("command", sorted(NOT_RUN))
def test_each_command_that_is_not_run_is_a_make_target_on_the_first_screen(command):
    assert f"\n{command.removeprefix('make ')}:" in (ROOT / "Makefile").read_text()
    assert any(line.startswith(command) for line in README.read_text().splitlines()[:20])


def test_the_readme_commands_work_on_the_untouched_taxi_sample(kafka_hub, public_data, tmp_path):
    kafka_hub.load(*sorted((public_data / "nyc-taxi/mcp").glob("*.json")))
    variables = kafka_hub.environment() | {"NYC_TAXI_DIR": str(public_data / "nyc-taxi")}
    shutil.copytree(ROOT / "configs", tmp_path / "configs", ignore=shutil.ignore_patterns("*.db*"))
    steps = [step for step in steps_of(README) if step.command not in NOT_RUN]

    assert any(step.shown for step in steps)
    for command, shown in steps:
        with Process(*shlex.split(command), log_path=tmp_path / "log", env=variables) as process:
            if command.startswith("datahub-actions"):
                process.wait_for_log("Discovery walked")
                process.send(signal.SIGTERM)
            assert process.wait() == (1 if "To fix" in shown else 0), command
            if shown:
                assert process.log == shown
