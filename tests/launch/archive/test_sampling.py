from contextlib import suppress
from itertools import pairwise

import av
import numpy as np
import pytest

from foveate.archive.recordings import PERIOD, Recording, find_recordings, pieces_of
from foveate.archive.sampling import measured, samples
from foveate.nodes.capture.sources.opening import open_source
from foveate.nodes.ros import message_types
from foveate.nodes.settings.source import SourceSettings

SETTINGS = SourceSettings()


def picture(number):
    image = np.full((48, 64, 3), 90, np.uint8)
    image[:, number % 60 :][:, :4], image[number // 4 % 48] = 255, 0
    return image


def write_video(path, codec="h264"):
    with av.open(path, "w") as container:
        mjpeg = codec == "mjpeg"
        stream = container.add_stream(codec, 30, {} if mjpeg else {"g": "40", "bf": "2"})
        stream.codec_context.width, stream.codec_context.height = 64, 48
        stream.codec_context.pix_fmt = "yuvj420p" if mjpeg else "yuv420p"
        for number in range(180):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture(number), "bgr24")))
        container.mux(stream.encode())
    return path


def write_bag(path, storage, restart=180):
    rosbag2, store = pytest.importorskip("rosbags.rosbag2"), message_types()
    kind, types = "sensor_msgs/msg/Image", store.types
    with rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage]) as bag:
        connection = bag.add_connection("/eye", kind, typestore=store)
        for number in range(180):
            stamp = divmod(1_700_000_000 * 10**9 + number % restart * 10**9 // 30, 10**9)
            header = types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](*stamp), "")
            message = types[kind](header, 48, 64, "bgr8", 0, 192, picture(number).ravel())
            bag.write(connection, 10**9 + number * 10**9 // 30, store.serialize_cdr(message, kind))
    return path


def assert_sampled_from_the_replay(path, seconds, *, seekable):
    replay = {}
    with open_source(path, SETTINGS, report=pytest.fail) as source, suppress(EOFError):
        while frame := source.read():
            replay[frame.time] = frame.image.copy(), frame.date
    recording = measured(Recording(str(path), path.name), SETTINGS)
    assert (round(recording.seconds), recording.seekable) == (seconds, seekable)
    for start in (0, 3.5, 5.0) if seekable else (0,):
        taken = list(samples(recording, start, SETTINGS, pytest.fail))
        offsets = [start, *(sample.offset for sample in taken), seconds]
        assert all(0 <= later - earlier < 0.3 for earlier, later in pairwise(offsets))
        assert len(taken) == (seconds - start) / PERIOD
        for sample in taken:
            image, date = replay[sample.time]
            assert np.array_equal(sample.shot.image, image)
            assert sample.shot.date == date


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "h264"),
        ("a.mkv", "h264"),
        ("a.ts", "h264"),
        ("a.avi", "mjpeg"),
        ("a.avi", "mpeg4"),
    ],
)
def test_samples_from_any_start_are_a_replays_frames_at_its_times(tmp_path, name, codec):
    assert_sampled_from_the_replay(write_video(tmp_path / name, codec), 6, seekable=True)


def test_a_video_without_a_steady_clock_is_read_from_its_start(tmp_path):
    assert_sampled_from_the_replay(write_video(tmp_path / "a.h264"), 6, seekable=False)
    twice = write_video(tmp_path / "twice.ts")
    twice.write_bytes(2 * twice.read_bytes())
    assert_sampled_from_the_replay(twice, 12, seekable=False)


@pytest.mark.parametrize(("storage", "restart"), [("SQLITE3", 180), ("MCAP", 180), ("MCAP", 100)])
def test_a_bag_is_split_unless_its_clock_restarts(tmp_path, storage, restart):
    bag = write_bag(tmp_path / "bag", storage, restart)
    assert_sampled_from_the_replay(bag, 6, seekable=restart == 180)


def test_pieces_cover_a_recording_and_whatever_follows_its_stated_end():
    spans = [(p.start, p.end) for p in pieces_of(Recording("a", "a", seconds=70, seekable=True))]
    assert spans == [(0, 23.25), (23.25, 46.75), (46.75, np.inf)]
    assert len(pieces_of(Recording("a", "a", seconds=70))) == 1


def test_folders_give_each_video_and_bag_once(tmp_path):
    names = "a.MP4 in/b.mkv in/c.mcap bag/metadata.yaml bag/0.db3 in/.d.mp4 in/e.jpg notes.txt"
    for name in names.split():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "in" / "loop").symlink_to(tmp_path)
    (tmp_path / "empty").mkdir()
    (tmp_path / "broken.mp4").symlink_to("nowhere")
    failures = {}
    given = [tmp_path / "empty", tmp_path, tmp_path / "in", tmp_path / "a.MP4"]
    found = [r.name for r in find_recordings(given, failures.__setitem__)]
    assert found == [str(tmp_path / name) for name in ("a.MP4", "bag", "in/b.mkv", "in/c.mcap")]
    assert list(failures) == [str(tmp_path / "empty"), str(tmp_path / "broken.mp4")]
