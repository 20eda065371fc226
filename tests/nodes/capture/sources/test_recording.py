import shutil
import stat
from pathlib import Path

import numpy as np
import pytest

from foveate.stream.errors import InputError


@pytest.mark.parametrize("name", ["run.mkv", "run.mp4", "run"])
def test_a_recording_is_lossless_at_any_size_and_private(films, reader, tmp_path, name):
    sizes = [(96, 64), (96, 64), (97, 65), (1, 1), (640, 480), (96, 64)]
    pictures = [films.picture(number, size) for number, size in enumerate(sizes)]
    reader.all(pictures, rate=8, record=str(tmp_path / name))
    replay = reader.all(tmp_path / name)
    assert [frame.time for frame in replay] == [number / 8 for number in range(6)]
    assert all(np.array_equal(a.image, b) for a, b in zip(replay, pictures, strict=True))
    assert stat.S_IMODE((tmp_path / name).stat().st_mode) == 0o600


def test_an_earlier_recording_is_kept(films, reader, tmp_path):
    for count in 1, 2, 3:
        reader.all([films.picture(0)] * count, record=str(tmp_path / "run.mkv"))
    assert reader.said("goes to")
    names = "run.mkv", "run-2.mkv", "run-3.mkv"
    assert [len(reader.all(tmp_path / name)) for name in names] == [1, 2, 3]


@pytest.mark.parametrize("name", ["run.mkv", "run.mp4"])
def test_a_recording_that_was_never_closed_lacks_only_its_last_second(
    films, reader, tmp_path, name
):
    with reader.open(map(films.picture, range(99)), record=str(tmp_path / name)) as source:
        reader.take(source, 90)
        as_left = shutil.copy(tmp_path / name, tmp_path / f"left-{name}")
    assert len(reader.all(as_left)) >= 60


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_a_full_disk_ends_the_recording_and_not_the_run(films, reader):
    assert len(reader.all(map(films.picture, range(40)), record="/dev/full")) == 40
    assert reader.reports == ["The recording in /dev/full has stopped: No space left on device."]


def test_a_recording_without_a_folder_is_refused_at_the_start(films, reader, tmp_path):
    with pytest.raises(InputError, match="there is no folder"):
        reader.open([films.picture(0)], record=str(tmp_path / "missing" / "run.mkv"))
