import sys

import cv2
import numpy as np
import pytest

from foveate.nodes.ros import message_types
from foveate.stream.errors import InputError

rosbag2 = pytest.importorskip("rosbags.rosbag2")

BGR = np.full((12, 16, 3), (200, 120, 40), np.uint8)
START = 1_700_000_000


def mosaic(pattern):
    return np.tile([[BGR[0, 0, "bgr".index(c)] for c in row] for row in pattern], (6, 8))


ENCODED = {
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


def image_message(encoding, pixels, number):
    types = message_types().types
    stamp = types["builtin_interfaces/msg/Time"](START, number * 100_000_000)
    header = types["std_msgs/msg/Header"](stamp, "eye")
    if encoding in ("jpeg", "png"):
        data = cv2.imencode(f".{encoding}", pixels)[1].ravel()
        return types["sensor_msgs/msg/CompressedImage"](header, encoding, data)
    rows = np.frombuffer(pixels.tobytes(), np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, 4)))
    big_endian = int(pixels.dtype.byteorder == ">")
    fields = header, *pixels.shape[:2], encoding, big_endian, rows.shape[1], rows.ravel()
    return types["sensor_msgs/msg/Image"](*fields)


def write_bag(path, topics, storage="SQLITE3"):
    types = message_types()
    with rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage]) as bag:
        for topic, (encoding, pixels) in topics.items():
            messages = [image_message(encoding, pixels, number) for number in range(3)]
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
