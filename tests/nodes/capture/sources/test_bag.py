import sys
import time

import cv2
import numpy as np
import pytest

import foveate
from foveate.nodes.ros import message_types
from foveate.stream.errors import InputError

rosbag2 = pytest.importorskip("rosbags.rosbag2")

BGR = np.full((12, 16, 3), (200, 120, 40), np.uint8)
START = 1_700_000_000


def mosaic(pattern):
    return np.tile([[BGR[0, 0, "bgr".index(c)] for c in row] for row in pattern], (6, 8))


def semi_planar(order):
    planes = cv2.cvtColor(BGR, cv2.COLOR_BGR2YUV_I420)
    colours = planes[12:].reshape(2, -1)[::order].T.reshape(6, 16)
    return np.vstack([planes[:12], colours])


ENCODED = {
    "nv12": semi_planar(1),
    "nv21": semi_planar(-1),
    "8UC4": np.dstack([BGR, np.zeros((12, 16), np.uint8)]),
    "bayer_rggb16": mosaic(["rg", "gb"]).astype("<u2") << 4,
    "bgr8": BGR,
    "rgb8": BGR[..., ::-1],
    "bgra8": np.dstack([BGR, np.zeros((12, 16), np.uint8)]),
    "rgb16": BGR[..., ::-1].astype("<u2") << 8,
    "bgr16": (BGR.astype(np.uint16) << 8).astype(">u2"),
    "bayer_rggb8": mosaic(["rg", "gb"]),
    "bayer_bggr8": mosaic(["bg", "gr"]),
    "bayer_gbrg8": mosaic(["gb", "rg"]),
    "bayer_grbg8": mosaic(["gr", "bg"]),
    "yuv422": cv2.cvtColor(BGR, cv2.COLOR_BGR2YUV_UYVY),
    "yuv422_yuy2": cv2.cvtColor(BGR, cv2.COLOR_BGR2YUV_YUY2),
    "jpeg": BGR,
    "png": BGR,
}


def image_message(encoding, pixels, nanoseconds):
    types = message_types().types
    stamp = types["builtin_interfaces/msg/Time"](START, nanoseconds)
    header = types["std_msgs/msg/Header"](stamp, "eye")
    if encoding in ("jpeg", "png"):
        data = cv2.imencode(f".{encoding}", pixels)[1].ravel()
        return types["sensor_msgs/msg/CompressedImage"](header, encoding, data)
    rows = np.frombuffer(pixels.tobytes(), np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, 4)))
    big_endian = int(pixels.dtype.byteorder == ">")
    height = len(pixels) * 2 // 3 if encoding.startswith("nv") else len(pixels)
    fields = header, height, pixels.shape[1], encoding, big_endian, rows.shape[1], rows.ravel()
    return types["sensor_msgs/msg/Image"](*fields)


def write_bag(path, topics, storage="SQLITE3", stamps=(0, 100_000_000, 200_000_000)):
    types = message_types()
    with rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage]) as bag:
        for topic, (encoding, pixels) in topics.items():
            pictures = pixels if isinstance(pixels, list) else [pixels] * len(stamps)
            messages = [image_message(encoding, *m) for m in zip(pictures, stamps, strict=True)]
            kind = messages[0].__msgtype__
            connection = bag.add_connection(topic, kind, typestore=types)
            for number, message in enumerate(messages):
                bag.write(connection, number, types.serialize_cdr(message, kind))
    return path


@pytest.mark.parametrize("encoding", ENCODED)
def test_each_encoding_gives_the_picture_at_its_stamp(tmp_path, reader, encoding):
    frames = reader.all(write_bag(tmp_path / "bag", {"/eye": (encoding, ENCODED[encoding])}))
    assert [frame.time for frame in frames] == [START, START + 0.1, START + 0.2]
    assert np.abs(frames[2].image.astype(int) - BGR).max() <= 2


@pytest.mark.parametrize(("storage", "file"), [("SQLITE3", "bag.db3"), ("MCAP", "bag.mcap")])
def test_a_bag_is_its_folder_or_its_file(tmp_path, reader, storage, file):
    bag = write_bag(tmp_path / "bag", {"/eye": ("mono8", BGR[..., 0])}, storage)
    assert len(reader.all(bag)) == len(reader.all(bag / file)) == 3
    (bag / file).write_bytes((bag / file).read_bytes()[:300])
    with pytest.raises(InputError, match="not a whole ROS 2 bag"):
        reader.open(bag)


def test_one_of_several_topics_must_be_chosen(tmp_path, reader):
    bag = write_bag(tmp_path / "bag", {"/colour": ("bgr8", BGR), "/depth": ("32FC1", BGR)})
    with pytest.raises(InputError, match="one of /colour, /depth"):
        reader.open(bag)
    with pytest.raises(InputError, match="32FC1"):
        reader.open(bag, topic="/depth")
    assert len(reader.all(bag, topic="colour")) == 3


def test_without_rosbags_the_extra_is_named(tmp_path, reader, monkeypatch):
    (tmp_path / "a.mcap").touch()
    message_types.cache_clear()
    monkeypatch.setitem(sys.modules, "rosbags.typesys", None)
    with pytest.raises(InputError, match="`ros` extra"):
        reader.open(tmp_path / "a.mcap")


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_mono16_is_scaled_by_the_bits_in_use_and_a_dark_frame_stays_dark(tmp_path, reader, bits):
    pictures = [np.full((12, 16), level << (bits - 8), "<u2") for level in (200, 10, 90)]
    frames = reader.all(write_bag(tmp_path / "bag", {"/eye": ("mono16", pictures)}))
    assert [frame.image.mean() for frame in frames] == [200, 10, 90]


def test_a_repeated_stamp_shifts_no_later_time(tmp_path, reader):
    stamps = [tenths * 100_000_000 for tenths in (0, 1, 1, 2, 2, 2, 3)]
    frames = reader.all(write_bag(tmp_path / "bag", {"/eye": ("bgr8", BGR)}, stamps=stamps))
    expected = [0, 0.1, 0.101, 0.2, 0.201, 0.202, 0.3]
    assert [frame.time - START for frame in frames] == pytest.approx(expected, abs=1e-5)


def headers_written(source, folder, **options):
    settings = {"output": {"bag": folder / "out"}}
    list(foveate.watch(source, folder / "objects.db", settings=settings, **options))
    with rosbag2.Reader(folder / "out") as bag:
        found = [message_types().deserialize_cdr(data, c.msgtype) for c, _, data in bag.messages()]
    return [(m.header.stamp.sec, m.header.stamp.nanosec, m.header.frame_id) for m in found]


def test_detections_carry_their_images_headers_exactly(tmp_path):
    stamps = [123_456_789, 223_456_701, 223_456_701, 999_999_999, 7]
    bag = write_bag(tmp_path / "bag", {"/eye": ("bgr8", BGR)}, stamps=stamps)
    assert headers_written(bag, tmp_path) == [(START, stamp, "eye") for stamp in stamps]


def test_live_detections_are_stamped_with_the_date(tmp_path):
    before = int(time.time())
    [(seconds, _, frame_id)] = headers_written([BGR], tmp_path, realtime=True)
    assert before <= seconds <= time.time()
    assert frame_id == "camera"
