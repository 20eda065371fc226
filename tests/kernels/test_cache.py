import os
import subprocess
import sys

import pytest

KERNEL = """
from foveate.kernels.jit.compiler import kernel

@kernel
def scaled(x):
    return {factor} * x

print(scaled(7), "loaded" if scaled.stats.cache_hits else "compiled")
"""


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "install" / "script.py"
    path.parent.mkdir()
    path.write_text(KERNEL.format(factor=2))
    return path


def run(script, **variables):
    inherited = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}
    output = subprocess.check_output([sys.executable, script], env=inherited | variables, text=True)
    return output.strip()


def test_a_damaged_cache_is_compiled_again_and_mended(script):
    assert run(script) == "14 compiled"
    [file] = script.parent.rglob("*.nbc")
    whole = file.read_bytes()
    for damaged in b"", whole[: len(whole) // 2], whole[:500] + bytes(500) + whole[1000:]:
        file.write_bytes(damaged)
        assert run(script) == "14 compiled"
    assert run(script) == "14 loaded"


def test_an_edited_kernel_is_compiled_again(script):
    run(script)
    script.write_text(KERNEL.format(factor=30))
    assert run(script) == "210 compiled"


def test_without_a_writable_install_or_home_the_cache_is_private_and_temporary(script, tmp_path):
    blocked = script.parent / "__pycache__"
    blocked.touch()  # not even root can make a folder here
    variables = {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked), "TMPDIR": str(tmp_path)}
    assert [run(script, **variables) for _ in range(2)] == ["14 compiled", "14 loaded"]

    [folder] = tmp_path.glob("foveate-kernels-*")
    folder.chmod(0o777)
    assert run(script, **variables) == "14 compiled"


def test_compiling_is_announced_once_and_loading_is_not(script):
    code = (
        f"import foveate; foveate.__path__.append({str(script.parent)!r})\n"
        "from foveate.script import scaled; scaled(0.5)"
    )
    runs = [subprocess.run([sys.executable, "-c", code], capture_output=True) for _ in range(2)]
    assert [(run.returncode, run.stderr.count(b"Compiling")) for run in runs] == [(0, 1), (0, 0)]
