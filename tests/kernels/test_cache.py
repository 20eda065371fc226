import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from foveate import kernels

KERNEL = """
from foveate.kernels.jit.compiler import kernel

@kernel
def scaled(x):
    return {factor} * x

print(scaled(7), "loaded" if scaled.stats.cache_hits else "compiled")
"""


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    path = tmp_path / "install" / "script.py"
    path.parent.mkdir()
    path.write_text(KERNEL.format(factor=2))
    return path


def run(script, **variables):
    output = subprocess.check_output(
        [sys.executable, script], env=os.environ | variables, text=True
    )
    return output.strip()


def test_a_damaged_cache_is_compiled_again_and_mended(script, tmp_path):
    assert run(script) == "14 compiled"
    [file] = tmp_path.rglob("*.nbc")
    assert file.is_relative_to(tmp_path / "cache" / "foveate")
    whole = file.read_bytes()
    for damaged in b"", whole[: len(whole) // 2], whole[:500] + bytes(500) + whole[1000:]:
        file.write_bytes(damaged)
        assert run(script) == "14 compiled"
    assert run(script) == "14 loaded"


def test_an_edited_kernel_is_compiled_again(script):
    run(script)
    script.write_text(KERNEL.format(factor=30))
    assert run(script) == "210 compiled"


def test_each_edition_of_the_kernels_has_its_own_cache_wherever_it_is_installed(script, tmp_path):
    script.write_text(f"from foveate.kernels.factor import FACTOR{KERNEL.format(factor='FACTOR')}")

    def run_install(name, factor):
        copy = tmp_path / name / "foveate" / "kernels"
        shutil.copytree(Path(kernels.__file__).parent, copy)
        (copy.parent / "__init__.py").touch()
        (copy / "factor.py").write_text(f"FACTOR = {factor}")
        return run(script, PYTHONPATH=str(tmp_path / name))

    assert run_install("first", 2) == "14 compiled"
    assert run_install("upgraded", 3) == "21 compiled"
    assert run_install("like the first", 2) == "14 loaded"


def test_only_old_editions_are_cleared_from_the_chosen_folder(script, tmp_path):
    chosen = tmp_path / "chosen"
    old = [chosen / f"foveate-edition-old{number}" for number in range(3)]
    others = [chosen / "another-program", *(chosen / f"foveate-edition-{n}" for n in range(10))]
    for folder in old + others:
        folder.mkdir(parents=True)
    for folder in [*old, others[0]]:
        os.utime(folder, (0, 0))
    run(script, NUMBA_CACHE_DIR=str(chosen))
    [file] = tmp_path.rglob("*.nbc")
    assert set(chosen.iterdir()) == {*others, file.parent}


def test_without_a_writable_home_the_cache_is_private_and_temporary(script, tmp_path):
    blocked = tmp_path / "home"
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
