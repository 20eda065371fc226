"""Cameras, with a fake in the place of OpenCV's capture. test_v4l2.py has the real one."""

import threading
import time
from itertools import pairwise

import cv2
import numpy as np
import pytest

from foveate.nodes.capture.sources import camera
from foveate.stream.errors import InputError

DEVICE = "/dev/null"  # a character device, as a camera is
YUYV = int.from_bytes(b"YUYV", "little")


class Device:
    def __init__(self):
        self.plugged = True
        self.busy = self.frozen = False
        self.flowing = threading.Event()
        self.flowing.set()
        self.size = (64, 48)
        self.asked = []
        self.openings = self.held = self.made = self.broken = 0


class Capture:
    def __init__(self, device):
        self.device, self.opened = device, device.plugged
        device.openings += self.opened
        device.held += self.opened

    def isOpened(self):
        return self.opened

    def set(self, key, value):
        self.device.asked.append((key, value))

    def get(self, key):
        return {cv2.CAP_PROP_FOURCC: YUYV, cv2.CAP_PROP_FPS: 15.0}.get(key, 0)

    def grab(self):
        time.sleep(0.005)
        self.device.flowing.wait()
        self.device.made += not self.device.frozen
        return self.device.plugged and not self.device.busy

    def retrieve(self):
        if self.device.broken:
            self.device.broken -= 1
            return False, None
        return True, np.full((*self.device.size[::-1], 3), self.device.made % 256, np.uint8)

    def release(self):
        self.device.held -= 1


@pytest.fixture
def device(monkeypatch):
    device = Device()
    monkeypatch.setattr(cv2, "VideoCapture", lambda *arguments: Capture(device))
    yield device
    device.flowing.set()


def test_the_mode_is_asked_for_and_the_one_obtained_is_reported(device, reader):
    with reader.open("0", size=(1280, 720), rate=60, format="UYVY") as source:
        assert (source.live, source.mode) == (True, "64×48 YUYV at 15 frames/s")
    assert device.asked == [
        (cv2.CAP_PROP_FOURCC, int.from_bytes(b"UYVY", "little")),
        (cv2.CAP_PROP_FRAME_WIDTH, 1280),
        (cv2.CAP_PROP_FRAME_HEIGHT, 720),
        (cv2.CAP_PROP_FPS, 60),
    ]


@pytest.mark.parametrize("spec", [987, "987", "/dev/video987"])
def test_a_missing_camera_gets_one_sentence_and_no_log(reader, capfd, spec):
    with pytest.raises(InputError, match="is not connected: there is no /dev/video987"):
        reader.open(spec)
    assert capfd.readouterr().err == ""


def test_a_busy_camera_gets_one_sentence_and_is_let_go(device, reader):
    device.busy = True
    with pytest.raises(InputError, match="in use by another program"):
        reader.open(DEVICE)
    assert device.held == 0


@pytest.mark.parametrize(("state", "refusing"), [("plugged", False), ("busy", True)])
def test_on_macos_a_camera_is_tried_again_while_permission_is_asked(
    device, reader, monkeypatch, state, refusing
):
    monkeypatch.setattr(camera, "_LINUX", False)
    setattr(device, state, refusing)
    with pytest.raises(InputError, match="not allowed"):
        reader.open(DEVICE, open_timeout=0.1)
    threading.Timer(0.2, setattr, (device, state, not refusing)).start()
    with reader.open(DEVICE) as source:
        reader.take(source, 1)
        assert device.held == 1


def test_a_slow_reader_gets_the_newest_frame_and_a_count_of_the_rest(device, reader):
    with reader.open(DEVICE) as source:
        reader.take(source, 1)
        later = device.made + 10
        while device.made < later:
            time.sleep(0.01)
        [frame] = reader.take(source, 1)
    assert frame.dropped == frame.number - 1 >= 7
    assert reader.frames[0].captured < frame.captured


def test_a_camera_that_is_absent_at_boot_can_be_waited_for(device, reader):
    device.plugged = False
    with reader.open(DEVICE, wait=True) as source:
        assert source.read(0.05) is None
        assert "Waiting for it" in source.trouble
        device.plugged = True
        reader.take(source, 1)
        assert source.trouble is None
    assert reader.said("is delivering: 64×48")


def test_an_unplugged_camera_is_reopened_at_its_new_size(device, reader):
    with reader.open(DEVICE) as source:
        reader.take(source, 3)
        device.plugged = False
        reader.until(source, lambda: reader.said("unplugged"))
        assert source.trouble
        device.size, device.plugged = (80, 60), True
        reader.until(source, lambda: reader.frames[-1].image.shape == (60, 80, 3))
        assert (source.trouble, device.held) == (None, 1)
    assert reader.said("is delivering: 80×60")
    assert all(a.time < b.time and a.number < b.number for a, b in pairwise(reader.frames))


def test_a_stall_is_noticed_while_the_driver_still_blocks(device, reader):
    with reader.open(DEVICE, stall_timeout=0.2) as source:
        device.flowing.clear()
        reader.until(source, lambda: source.trouble)
        assert reader.said("has sent no frame for 0.2 s")
        device.flowing.set()
        reader.until(source, lambda: not source.trouble)


def test_a_frozen_camera_is_reopened_and_stays_in_trouble_until_it_moves(device, reader):
    with reader.open(DEVICE, freeze_timeout=0.2, stall_timeout=60) as source:
        device.frozen = True
        reader.until(source, lambda: device.openings == 2)
        reader.take(source, 3)
        assert "frozen" in source.trouble
        device.frozen = False
        reader.until(source, lambda: not source.trouble)
    assert sum("frozen" in report for report in reader.reports) == 1


def test_one_broken_frame_is_no_trouble(device, reader):
    with reader.open(DEVICE, stall_timeout=60) as source:
        device.broken = 1
        reader.take(source, 5)
    assert (device.broken, device.openings, reader.reports) == (0, 1, [])


def test_a_recording_replays_the_frames_and_times_that_were_delivered(device, reader, tmp_path):
    with reader.open(DEVICE, record=str(tmp_path / "run.mkv")) as source:
        time.sleep(0.1)
        reader.take(source, 5)
        device.size = (33, 21)
        time.sleep(0.1)
        reader.take(source, 5)
    live = reader.frames
    replay = reader.all(tmp_path / "run.mkv")
    assert [frame.time for frame in replay] == [frame.time for frame in live]
    assert all(np.array_equal(a.image, b.image) for a, b in zip(live, replay, strict=True))
