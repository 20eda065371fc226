"""Cameras through OpenCV's own V4L2 code, on a mock driver. LD_PRELOAD needs a process apart."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

# For each line of settings, reads frames and prints what came of it.
READER = """
import json, os, sys, time
from pathlib import Path
from foveate.nodes.capture.sources.opening import open_source
from foveate.nodes.settings.source import SourceSettings
from foveate.stream.errors import InputError

def read(source, count, frames):
    for _ in range(count):
        frame = source.read(30)
        ages = time.monotonic() - frame.captured, time.time_ns() - frame.header.nanoseconds
        frames.append((frame.image[:, :16].mean(), frame.image[-8:, 40:].std(), *ages))

for line in sys.stdin:
    settings, seen = json.loads(line), {"reports": [], "frames": []}
    count, unplug = settings.pop("count", 3), settings.pop("unplug", False)
    try:
        with open_source(77, SourceSettings(**settings), report=seen["reports"].append) as source:
            seen["mode"] = source.mode
            read(source, count, seen["frames"])
            if unplug:
                plug = Path(os.environ["MOCK_CAMERA"], "unplugged")
                plug.touch()
                while not source.trouble:
                    source.read(0.02)
                plug.unlink()
                read(source, count, seen["frames"])
    except InputError as error:
        seen["error"] = str(error)
    print(json.dumps(seen), flush=True)
"""
YUYV = bytes([100, 128]) * 64 * 48


def jpeg(level, *options):
    """Noise beside a band of this grey level."""
    picture = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
    picture[:, :32] = level
    return cv2.imencode(".jpg", picture, options)[1].tobytes()


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("the mock driver needs Linux and a C compiler")
    folder = tmp_path_factory.mktemp("camera")
    driver, source = folder / "driver.so", Path(__file__).with_name("mock_v4l2.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", driver, source, "-ldl"], check=True)
    (folder / "device").touch()
    environment = os.environ | {"LD_PRELOAD": str(driver), "MOCK_CAMERA": str(folder)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}

    def run(formats, frames, *, delay=0, age=0, busy=False, **settings):
        for old in folder.glob("[0-9]*"):
            old.unlink()
        for number, frame in enumerate(frames):
            (folder / str(number)).write_bytes(frame)
        (folder / "script").write_text(f"{formats} {delay} {age} {busy:d}")
        print(json.dumps(settings), file=reader.stdin, flush=True)
        line = reader.stdout.readline()
        assert line.startswith("{"), f"something else was printed: {line}"
        return json.loads(line)

    command = [sys.executable, "-c", READER]
    with subprocess.Popen(command, env=environment, text=True, **pipes) as reader:
        yield run
        reader.kill()


def levels(seen):
    return {round(level / 10) * 10 for level, *_ in seen["frames"]}


def test_a_camera_without_mjpg_gives_what_it_has(camera):
    seen = camera("YUYV", [YUYV])
    assert (seen["mode"], seen["reports"]) == ("64×48 YUYV at 50 frames/s", [])
    assert levels(seen) == {100}


def test_a_format_may_be_typed_in_lower_case(camera):
    seen = camera("YUYVMJPG", [jpeg(50)], format="mjpg")
    assert (seen["mode"], seen["reports"]) == ("64×48 MJPG at 50 frames/s", [])


def test_only_whole_jpegs_are_delivered_and_none_twice(camera):
    cut = jpeg(200)[:-400]
    broken = [b"garbage" * 99, cut, cut + b"\xff\xd9", cut + bytes(4000), b"", cut[:200]]
    seen = camera("YUYVMJPG", [jpeg(50), *broken, jpeg(90), *broken], count=4)
    assert (levels(seen), seen["reports"]) == ({50, 90}, [])
    assert len({round(texture) for _, texture, *_ in seen["frames"]}) == 1


@pytest.mark.parametrize("format", ["NV12", "H264"])
def test_a_format_that_it_lacks_or_that_cannot_be_read_is_named(camera, format):
    seen = camera("YUYVMJPGH264", [YUYV], format=format)
    assert seen["reports"] == [f"Camera 77 cannot be read as {format}; its formats are YUYV, MJPG."]
    assert (seen["mode"], levels(seen)) == ("64×48 YUYV at 50 frames/s", {100})


@pytest.mark.parametrize(
    ("formats", "state", "cause"),
    [
        ("H264", {}, "no pixel format that foveate reads, only H264"),
        ("MJPG", {"busy": True}, "in use by another program"),
        ("MJPG", {"delay": 60}, "no picture in 0.2 s; source.open_timeout"),
        ("YUYVMJPG", {}, "only broken pictures as MJPG; its formats are YUYV, MJPG"),
    ],
)
def test_each_refusal_names_its_own_cause(camera, formats, state, cause):
    assert cause in camera(formats, [b"garbage"], open_timeout=0.2, **state)["error"]


def test_a_slow_first_frame_is_awaited_for_the_open_timeout(camera):
    assert levels(camera("MJPG", [jpeg(50)], delay=1.3, stall_timeout=0.5)) == {50}


@pytest.mark.parametrize(("age", "expected"), [(2, 2), (-1, 0)], ids=["stamped", "unstamped"])
def test_a_frame_is_as_old_as_the_driver_says(camera, age, expected):
    _, _, seconds, nanoseconds = camera("MJPG", [jpeg(50)], age=age)["frames"][-1]
    assert expected <= seconds < expected + 1
    assert nanoseconds / 1e9 == pytest.approx(seconds, abs=0.2)


def test_an_unplugged_camera_is_reopened(camera):
    gone, back = camera("MJPG", [jpeg(50), jpeg(90)], unplug=True)["reports"]
    assert "unplugged" in gone
    assert "is delivering" in back


def test_padded_jpegs_are_read_in_silence(camera):
    with_restarts = jpeg(50, cv2.IMWRITE_JPEG_RST_INTERVAL, 2)
    padded = re.sub(rb"\xff[\xd0-\xd7\xd9]", lambda marker: bytes(9) + marker[0], with_restarts)
    assert levels(camera("MJPG", [padded, jpeg(90) + bytes(999)], count=10)) == {50, 90}
