import subprocess
import sys

PROGRAM = """
import gc, itertools, sys
from numba.core.dispatcher import Dispatcher
import foveate
from foveate.nodes.capture.sources.demo import demo_frames

def loaded():
    kernels = [each for each in gc.get_objects() if issubclass(type(each), Dispatcher)]
    return {(kernel.__name__, str(types)) for kernel in kernels for types in kernel.signatures}

foveate.prepare()
before = loaded()
with foveate.Recognizer(sys.argv[1]) as recognizer:
    frames = list(itertools.islice(demo_frames(), 70))
    assert any([recognizer.process(frame).objects for frame in frames])
assert next(foveate.recognize(frames[-1], sys.argv[1])).objects
print(len(before) > 10, sorted(loaded() - before))
"""


def test_prepare_leaves_no_kernel_for_a_run_to_compile(tmp_path):
    command = [sys.executable, "-c", PROGRAM, tmp_path / "objects.db"]
    assert subprocess.check_output(command, text=True) == "True []\n"
