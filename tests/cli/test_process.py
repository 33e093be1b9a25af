"""Exit statuses and streams, which only a real process shows."""

import os
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import geomviz as gv

GEOMVIZ = [sys.executable, "-m", "geomviz"]
AUDIT = ["audit", "example:photos", "--model", "clip", "--fail-on"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX's streams and signals")


def with_prelude(prelude, *arguments):
    code = f"{prelude}\nfrom geomviz.__main__ import main\nmain()"
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


def test_version():
    printed = subprocess.run([*GEOMVIZ, "--version"], capture_output=True, text=True, check=True).stdout
    assert printed == f"geomviz {version('geomviz')}\n" == f"geomviz {gv.__version__}\n"


@pytest.mark.parametrize("output", [[], ["--json"]])
@pytest.mark.parametrize(("check", "status"), [("inverted", 0), ("cropped-away", 1)])
def test_a_closed_pipe_leaves_the_status_to_the_check(output, check, status):
    with subprocess.Popen(
        [*GEOMVIZ, *AUDIT, check, *output], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", status)


@posix
@pytest.mark.parametrize(
    ("arguments", "closing", "status"),
    [
        ("crops 64x48", ">&-", 0),
        ("crops 64x48 --json", ">&-", 0),
        ("--help", ">&-", 0),
        ("crops 0x0", "2>&-", 2),
    ],
)
def test_a_closed_stream_changes_nothing_else(arguments, closing, status):
    done = subprocess.run(
        ["sh", "-c", f'"$@" {closing}', "sh", *GEOMVIZ, *arguments.split()], capture_output=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (status, b"", b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("output", [[], ["--json"]])
def test_a_full_disk_is_a_refusal(output):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [*GEOMVIZ, "crops", "64x48", *output], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "No space left" in done.stderr


@pytest.mark.parametrize(("error", "status", "traceback"), [("MemoryError", 2, False), ("KeyError", 3, True)])
def test_neither_lack_of_memory_nor_a_bug_is_a_failed_check(error, status, traceback):
    prelude = f"import geomviz as gv\ndef plan(*_): raise {error}\ngv.Recipe.plan = plan"
    done = with_prelude(prelude, *AUDIT, "any")
    assert (done.returncode, "Traceback" in done.stderr) == (status, traceback)


@posix
@pytest.mark.parametrize("module", ["click", "numpy", "features/crops", "rich"])
@pytest.mark.parametrize("raised", ["", "ImportError"])
def test_ctrl_c_during_an_import_is_quiet(module, raised):
    """numpy turns an interruption of its import into an ImportError."""
    prelude = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
def hook(event, arguments):
    if event == "exec" and getattr(arguments[0], "co_filename", "").endswith("{module}/__init__.py"):
        try:
            signal.raise_signal({signal.SIGINT.value})
        except KeyboardInterrupt:
            raise {raised}
sys.addaudithook(hook)"""
    done = with_prelude(prelude, "crops", "64x48")
    assert (done.returncode, done.stderr.strip()) == (130, "")
