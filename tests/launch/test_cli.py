"""However a command ends, it shows no traceback."""

import subprocess
import sys

import pytest
from PIL import Image

INTERRUPTED_IMPORT = """
import runpy, signal, sys

class Interrupting:
    def find_spec(self, name, *_):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                {reaction}

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Interrupting())
runpy.run_module("foveate", run_name="__main__")
"""
SHORT_OF_MEMORY = """
import resource, psutil
import foveate.attention, foveate.attention_report
from foveate.cli import main

limit = psutil.Process().memory_info().vms + 100 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
main()
"""


def run(program, *arguments):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, done.stderr


@pytest.mark.parametrize(("module", "reaction"), [("typer", "raise"), ("cv2", "raise ImportError")])
def test_ctrl_c_during_an_import_ends_quietly(module, reaction):
    program = INTERRUPTED_IMPORT.format(module=module, reaction=reaction)
    assert run(program, "attend", "a.png") == (130, "")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_photo_that_does_not_fit_in_memory_is_named(tmp_path):
    Image.new("1", (7000, 7000)).save(tmp_path / "huge.png")
    status, errors = run(SHORT_OF_MEMORY, "attend", tmp_path / "huge.png")
    assert status == 2
    assert errors.endswith("huge.png is too large for the memory that is free.\n")


@pytest.mark.parametrize(
    "greed", ["bytes(2**60)", "cv2.repeat(numpy.zeros((99, 99)), 2**21, 2**21)"]
)
def test_any_other_lack_of_memory_gets_one_sentence(greed):
    program = f"import cv2, numpy, foveate.cli as c; c.build_app = lambda: {greed}; c.main()"
    assert run(program) == (1, "There is not enough memory.\n")
