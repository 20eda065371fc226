"""What comes with a recording's pictures: depth, a calibration and a date."""

import struct

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from foveate.nodes.bearing import Bearings
from foveate.nodes.capture.depth import as_millimetres
from foveate.nodes.capture.sources.opening import open_source
from foveate.nodes.capture.upright import upright_calibration
from foveate.nodes.ros import message_types
from foveate.nodes.settings.camera import CameraSettings
from foveate.nodes.settings.source import SourceSettings
from foveate.stream.errors import InputError
from foveate.stream.messages import CameraInfo

BGR = np.zeros((12, 16, 3), np.uint8)
OPTICS = CameraSettings(field_of_view=60)
START = 1_700_000_000
K = 20.0, 0, 8, 0, 20, 6, 0, 0, 1


def play(source, camera=OPTICS, told=None, **settings):
    frames, report = [], ([] if told is None else told).append
    with open_source(source, SourceSettings(**settings), report=report, camera=camera) as opened:
        try:
            while True:
                frames.append(opened.read())
        except EOFError:
            return frames


def depths(frames):
    return [None if frame.depth is None else int(frame.depth[0, 0]) for frame in frames]


def folder(path, names, pixels=None):
    """Depth, unless `pixels` are given. Each file's is its place in `names`, from 1."""
    path.mkdir()
    for number, name in enumerate(names, 1):
        depth = np.full((12, 16), number, np.uint16)
        cv2.imwrite(path / f"{name}.png", depth if pixels is None else pixels)
    return str(path)


@pytest.mark.parametrize(
    ("colour", "depth"),
    [
        (["a", "b", "c"], ["a", "c"]),
        (["rgb_8", "rgb_9", "rgb_10"], ["depth_008", "depth_010"]),
        (["f1.color", "f2.color", "f3.color"], ["f1.depth", "f3.depth"]),
        (["100.00", "100.04", "100.08"], ["100.008", "100.075"]),
        ([f"{START}{n:02}0000000" for n in (0, 4, 8)], [f"{START}.01", f"{START}.08"]),
        (None, ["1", "3"]),
        (None, ["0.001", "0.07"]),
        (None, [f"{START}.5", f"{START}.567"]),
    ],
)
def test_a_missing_partner_is_named_once_and_shifts_no_other(tmp_path, colour, depth):
    source, told = folder(tmp_path / "colour", colour, BGR) if colour else [BGR] * 3, []
    if not colour:
        play(source, record=str(tmp_path / "film.mkv"))
        source = tmp_path / "film.mkv"
    assert depths(play(source, told=told, depth=folder(tmp_path / "d", depth))) == [1, None, 2]
    assert [text.startswith("Frame 1 of") and "no partner" in text for text in told] == [True]


def test_depth_that_cannot_serve_is_refused_with_the_cause(tmp_path):
    (tmp_path / "cut").mkdir()
    (tmp_path / "cut" / "0.png").touch()
    causes = {
        folder(tmp_path / "a", "0", np.ones((6, 8), np.uint16)): "8×6 and the picture 16×12",
        folder(tmp_path / "b", "0", BGR): "one channel of 16 bits",
        folder(tmp_path / "c", ""): "no PNG",
        str(tmp_path / "cut"): "damaged",
        "/camera/depth": "no folder, nor a bag's topic",
    }
    for depth, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            play([BGR], depth=depth)
    with pytest.raises(InputError, match="needs the camera's optics"):
        play([BGR], CameraSettings(), depth=folder(tmp_path / "good", "0"))


def test_what_is_no_distance_is_unknown():
    metres = np.array([[1.2344, np.nan, np.inf, -np.inf, -1, 0, 70]], np.float32)
    assert as_millimetres(metres).tolist() == [[1234, 0, 0, 0, 0, 0, 0]]
    with pytest.raises(InputError, match="uint8"):
        as_millimetres(BGR[..., 0])


def write_bag(path, encoding, storage):
    """Pictures each 40 ms. Depth comes 5 ms after them, but for the second."""
    rosbag2, types = pytest.importorskip("rosbags.rosbag2"), message_types()

    def make(kind, *fields):
        return types.types[kind.replace("/", "/msg/")](*fields)

    def stamped(kind, ms, *fields):
        stamp = make("builtin_interfaces/Time", START, ms * 10**6)
        return make(f"sensor_msgs/{kind}", make("std_msgs/Header", stamp, "eye"), *fields)

    def image(ms, encoding, pixels):
        data = np.frombuffer(pixels.tobytes(), np.uint8)
        return stamped("Image", ms, 12, 16, encoding, pixels.dtype == ">u2", len(data) // 12, data)

    def depth(ms, millimetres):
        pixels = np.full((12, 16), millimetres, np.uint16)
        if "compressed" not in encoding:
            plain = pixels.astype(">u2") if encoding == "16UC1" else (pixels / 1000).astype("<f4")
            return image(ms, encoding, plain)
        pixels = 10_000_000 // pixels.astype(int) + 9 if "32FC1" in encoding else pixels
        png = cv2.imencode(".png", pixels.astype(np.uint16))[1].tobytes()
        data = np.frombuffer(struct.pack("<iff", 0, 10_000, 9) + png, np.uint8)
        return stamped("CompressedImage", ms, encoding, data)

    lens = "plumb_bob", np.zeros(5), np.array(K), np.zeros(9), np.zeros(12)
    whole = make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    topics = {
        "/eye/image_raw": [image(ms, "bgr8", BGR) for ms in (0, 40, 80)],
        "/eye/depth": [depth(5, 1000), depth(85, 2000)],
        "/eye/camera_info": [stamped("CameraInfo", 0, 12, 16, *lens, 0, 0, whole)],
    }
    with rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage]) as bag:
        for topic, messages in topics.items():
            kind = messages[0].__msgtype__
            connection = bag.add_connection(topic, kind, typestore=types)
            for number, message in enumerate(messages):
                bag.write(connection, number, types.serialize_cdr(message, kind))
    return path


@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
@pytest.mark.parametrize(
    "encoding", ["16UC1", "32FC1", "16UC1; compressedDepth png", "32FC1; compressedDepth png"]
)
def test_a_bag_gives_depth_by_its_stamps_and_its_own_calibration(tmp_path, encoding, storage):
    bag = write_bag(tmp_path / "bag", encoding, storage)
    frames = play(bag, CameraSettings(), depth="/eye/depth")
    assert depths(frames) == [1000, None, 2000]
    assert frames[0].camera_info.k == K
    assert frames[2].date == START + 0.08


def test_a_topic_that_is_absent_or_no_depth_is_named(tmp_path):
    bag = write_bag(tmp_path / "bag", "16UC1", "MCAP")
    for topic in None, "/eye/image_raw":
        with pytest.raises(InputError, match=r"no image topic /deep; set source\.depth to one of"):
            play(bag, topic=topic, depth="/deep")
    with pytest.raises(InputError, match="bgr8; depth is 16UC1 or 32FC1"):
        play(bag, topic="/eye/image_raw", depth="/eye/image_raw")


def test_a_recording_keeps_depth_and_date_and_replaces_no_earlier_depth(tmp_path):
    earlier = folder(tmp_path / "film-depth", "1")
    bag = write_bag(tmp_path / "bag", "16UC1", "MCAP")
    play(bag, depth="/eye/depth", record=str(tmp_path / "film.mkv"))
    frames = play(tmp_path / "film-2.mkv", CameraSettings(), depth=str(tmp_path / "film-2-depth"))
    assert depths(frames) == [1000, None, 2000]
    assert [frame.date - START for frame in frames] == pytest.approx([0, 0.04, 0.08], abs=1e-3)
    assert depths(play([BGR], depth=earlier)) == [1]


def test_only_a_recordings_own_date_counts(tmp_path):
    play([BGR], record=str(tmp_path / "film.mp4"))
    assert play(tmp_path / "film.mp4")[0].date is None
    exif, tags = Image.Exif(), ExifTags.Base
    taken = {tags.DateTimeOriginal: "2023:11:14 23:13:20", tags.OffsetTimeOriginal: "+01:00"}
    exif.get_ifd(ExifTags.IFD.Exif).update(taken)
    Image.fromarray(BGR).save(tmp_path / "1.jpg", exif=exif)
    Image.fromarray(BGR).save(tmp_path / "2.jpg")
    assert [frame.date for frame in play(tmp_path)] == [START, None]


@pytest.mark.parametrize(("mirror", "rotate"), [(False, 90), (True, 0), (True, 270)])
def test_an_upright_calibration_gives_the_same_rays(mirror, rotate):
    info = CameraInfo(640, 480, (500, 0, 300, 0, 520, 255, 0, 0, 1), (0.1, -0.05, 0.01, -0.02, 0))
    camera = CameraSettings(mirror=mirror, rotate=rotate)
    turned = upright_calibration(info, camera)
    pixel = 90, 400, (turned.width, turned.height)
    expected = Bearings(camera, info).ray(*pixel)
    assert Bearings(CameraSettings(), turned).ray(*pixel) == pytest.approx(expected, abs=1e-4)
