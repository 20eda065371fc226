import csv
import gc
import os
import subprocess
import sys
import threading
from fractions import Fraction
from itertools import pairwise

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foveate.nodes.capture.sources.feed import Clock
from foveate.nodes.capture.sources.pixels import Converter
from foveate.stream.errors import FoveateError, InputError

CONTAINERS = [
    ("a.mp4", {"movflags": "faststart"}),
    ("a.mp4", {"movflags": "frag_keyframe+empty_moov"}),
    ("a.mkv", {}),
    ("a.mkv", {"live": "1"}),
    ("a.avi", {"codec": "mjpeg"}),
    ("a.ts", {}),
    ("a.flv", {}),
    ("a.m2ts", {}),
]
READ_STDIN = """
import sys
from foveate.nodes.settings.source import SourceSettings
from foveate.nodes.capture.sources.opening import open_source

count = 0
try:
    with open_source("-", SourceSettings(), realtime=len(sys.argv) > 1, report=print) as source:
        while source.read():
            count += 1
except EOFError:
    print(count, "live" if source.live else "replay")
except Exception as error:
    print(count, error)
"""


def through_stdin(*arguments, **given):
    command = [sys.executable, "-c", READ_STDIN, *arguments]
    return subprocess.run(command, capture_output=True, check=True, **given).stdout.decode().strip()


def rises(frames):
    return all(a.time < b.time for a, b in pairwise(frames))


@pytest.mark.parametrize(("name", "layout"), [*CONTAINERS, ("a.h264", {}), ("Tée: 茶 %d.MOV", {})])
def test_a_replay_delivers_every_frame_with_its_time(films, reader, name, layout):
    frames = reader.all(films.write(name, **layout))
    assert films.numbers(frames) == [frame.number for frame in frames] == list(range(30))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(30) / 30, abs=0.001)
    assert {frame.captured for frame in frames} == {None}
    assert reader.reports == []


@pytest.mark.parametrize(("name", "layout"), [c for c in CONTAINERS if "live" not in c[1]])
@pytest.mark.parametrize("kept", [0.55, 0.95])
def test_a_cut_off_video_gives_its_frames_and_then_says_so(films, reader, name, layout, kept):
    path = films.write(name, **layout)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(FoveateError, match="is cut off after") as caught:
        reader.all(path)
    assert caught.value.status == 1
    assert len(reader.frames) >= 30 * kept - 5
    assert films.numbers(reader.frames) == list(range(len(reader.frames)))


def test_an_mp4_that_lost_its_index_is_called_cut_off(films, reader):
    path = films.write("a.mp4")
    path.write_bytes(path.read_bytes()[:9000])
    with pytest.raises(InputError, match="is cut off"):
        reader.open(path)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_data_after_a_whole_video_is_no_cut(films, reader, name):
    path = films.write(name)
    path.write_bytes(path.read_bytes() + b"a phone's own trailer")
    assert len(reader.all(path)) == 30


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_tag_that_is_not_utf_8_does_no_harm(films, reader, name):
    def tag(stream):
        stream.container.metadata["comment"] = stream.metadata["title"] = "cafe au lait"

    path = films.write(name, prepare=tag)
    assert b"cafe au" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"cafe au", b"caf\xe9 au"))
    assert len(reader.all(path)) == 30


def test_frames_lost_to_damage_are_reported(films, reader):
    path = films.write("a.mp4")
    whole = bytearray(path.read_bytes())
    whole[len(whole) // 2 : len(whole) // 2 + 6000] = b"\xff" * 6000
    path.write_bytes(whole)
    assert 15 < len(reader.all(path)) < 30
    assert reader.said("is damaged after")


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_phone_video_is_upright(films, reader, degrees, mirrored):
    [stored] = reader.all(films.write("stored.mp4", 1))
    path = films.write("a.mp4", 1, prepare=lambda s: s.set_display_rotation(degrees, mirrored))
    turned = np.rot90(stored.image, degrees // 90)
    assert np.array_equal(reader.all(path)[0].image, np.fliplr(turned) if mirrored else turned)


# The signals for 18% grey and for paper white, from ITU-R BT.2408.
@pytest.mark.parametrize(("transfer", "grey", "white"), [(18, 0.38, 0.75), (16, 0.38, 0.58)])
def test_hdr_greys_come_out_as_in_an_ordinary_video(transfer, grey, white):
    def shown(signal):
        planes = np.full((24, 16), 512, np.uint16)
        planes[:16] = round(64 + 876 * signal)
        frame = av.VideoFrame(16, 16, "yuv420p10le")
        for plane, value in zip(frame.planes, planes[[0, -1, -1], 0], strict=True):
            plane.update(np.full(plane.buffer_size // 2, value, np.uint16))
        frame.colorspace, frame.color_primaries, frame.color_trc = 9, 9, transfer
        return Converter()(frame).mean()

    assert shown(0) == 0
    assert 92 < shown(grey) < 120
    assert 215 < shown(white) < shown(0.9) <= 255


@pytest.mark.parametrize("matrix", ["ITU601", "ITU709"])
@pytest.mark.parametrize("levels", ["MPEG", "JPEG"])
def test_colours_follow_the_videos_matrix_and_range(matrix, levels):
    picture = np.full((16, 16, 3), (40, 200, 90), np.uint8)
    frame = av.VideoFrame.from_ndarray(picture, "bgr24").reformat(
        format="yuv420p", dst_colorspace=matrix, dst_color_range=levels
    )
    assert np.abs(Converter()(frame).astype(int) - picture).max() <= 3


def test_a_variable_rate_keeps_its_times(films, reader):
    ticks = [0, 1, 2, 30, 31, 90]
    frames = reader.all(films.write("a.mp4", 6, ticks=ticks))
    assert [frame.time for frame in frames] == pytest.approx(np.divide(ticks, 30), abs=0.001)


def test_joined_clips_go_on_in_time_and_may_change_size(films, reader, tmp_path):
    larger = [films.picture(number, (128, 96)) for number in range(10, 20)]
    clips = films.write("1.ts", 10), films.write("2.ts", larger)
    (tmp_path / "both.ts").write_bytes(b"".join(clip.read_bytes() for clip in clips))
    frames = reader.all(tmp_path / "both.ts")
    assert films.numbers(frames) == list(range(20))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(20) / 30, abs=0.001)
    assert frames[-1].image.shape == (96, 128, 3)


@given(st.lists(st.none() | st.floats(0, 1e5) | st.sampled_from([0.0, 0.03, 0.06])))
def test_time_rises_whatever_the_timestamps(stamps):
    clock = Clock(30)
    times = [clock.time(stamp) for stamp in stamps]
    assert all(later - earlier > 0.0009 for earlier, later in pairwise(times))


def test_time_goes_on_at_the_frame_rate_where_the_stamps_stand_still():
    clock = Clock(30)
    assert [clock.time(5.0) for _ in range(300)][-1] == pytest.approx(15, abs=0.2)


def test_a_path_that_is_too_long_is_bad_input(reader):
    with pytest.raises(InputError, match="too long"):
        reader.open("x" * 300)


def test_a_loop_goes_on_counting(films, reader):
    with reader.open(films.write("a.mp4", 4), loop=True) as source:
        frames = reader.take(source, 10)
    assert films.numbers(frames) == [0, 1, 2, 3, 0, 1, 2, 3, 0, 1]
    assert (frames[-1].number, frames[-1].time) == (9, pytest.approx(0.3, abs=0.001))


def test_reopening_leaves_no_decoder_or_converter_behind(films, reader):
    def held():
        kinds = av.filter.Graph, av.container.InputContainer
        return sum(type(thing) in kinds for thing in gc.get_objects())

    with reader.open(films.write("a.mp4", 2), loop=True) as source:
        reader.take(source, 4)
        gc.disable()
        try:
            before = held()
            reader.take(source, 40)
            assert held() <= before + 2
        finally:
            gc.enable()


def test_realtime_drops_frames_for_a_slow_reader_and_counts_them(films, reader):
    with reader.open(films.write("a.mp4"), realtime=True) as source:
        threading.Event().wait(0.2)  # the film starts only with the first read
        [first] = reader.take(source, 1)
        threading.Event().wait(0.3)
        with pytest.raises(EOFError):
            reader.until(source, lambda: False)
    last = reader.frames[-1]
    assert source.live
    assert films.numbers(reader.frames) == [frame.number for frame in reader.frames]
    assert 0 < last.dropped == 30 - len(reader.frames)
    assert last.captured - first.captured > (last.time - first.time) / 2


def test_realtime_can_be_paused_and_stepped_without_losing_a_frame(films, reader):
    with reader.open(films.write("a.mp4"), realtime=True) as source:
        for steps in 1, 2, 3:
            source.hold(steps)
            assert source.read(60).number == steps - 1
            assert source.read(0.2) is None
        source.hold(None)
        source.hold(1)
        frame = source.read(60)
    assert frame.number - frame.dropped == 3


def test_realtime_can_go_on_from_a_time(films, reader):
    frames = reader.all(films.write("a.mp4"), realtime=True, skip=0.85)
    assert frames[0].number >= 26
    assert (frames[-1].number, frames[-1].dropped) == (29, 4 - len(frames))


def test_closing_early_leaves_no_thread(films, reader):
    before = set(threading.enumerate())
    for realtime in False, True:
        reader.open(films.write("a.mp4"), realtime=realtime).close()
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing.mp4", None, "No such file"),
        ("empty.mp4", b"", "not a video"),
        ("page.mp4", b"<html>Not found</html>", "not a video"),
        ("notes.txt", b"Some notes.\n" * 200, "holds no pictures"),
        ("huge.y4m", b"YUV4MPEG2 W9000 H9000 F30:1\nFRAME\n", "too large"),
        ("bad.jpg", b"bad", "not a picture"),
    ],
)
def test_what_is_no_video_is_refused_and_records_nothing(tmp_path, reader, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        reader.open(tmp_path / name, record=str(tmp_path / "out.mkv"))
    assert not (tmp_path / "out.mkv").exists()


def test_an_empty_folder_is_refused(tmp_path, reader):
    with pytest.raises(InputError, match="holds no pictures"):
        reader.open(tmp_path)


@pytest.mark.parametrize("name", ["a.h264", "a.mjpeg", "a.ts", "a.mkv"])
def test_a_pipe_is_replayed_whole(films, name):
    path = films.write(name, codec="mjpeg" if "mjpeg" in name else "libx264")
    assert through_stdin(input=path.read_bytes()) == "30 replay"


def test_a_cameras_pipe_is_live_in_realtime(films):
    assert through_stdin("realtime", input=films.write("a.h264").read_bytes()).endswith("live")


def test_a_live_pipe_outlasts_a_long_silence(films, reader, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    clip, stalled = films.write("a.h264").read_bytes(), threading.Event()

    def camera():
        with (tmp_path / "pipe").open("wb", buffering=0) as pipe:
            pipe.write(3 * clip)
            stalled.wait(60)
            pipe.write(clip)

    threading.Thread(target=camera, daemon=True).start()
    with reader.open(tmp_path / "pipe", realtime=True, open_timeout=1, stall_timeout=1.2) as source:
        reader.until(source, lambda: source.trouble)
        stalled.set()
        with pytest.raises(EOFError):
            reader.until(source, lambda: False)
    assert reader.said("is delivering")


def test_an_mp4_with_its_index_last_can_be_redirected_but_not_piped(films):
    path = films.write("a.mp4", 120)
    with path.open("rb") as file:
        assert through_stdin(stdin=file) == "120 replay"
    assert "index at its end" in through_stdin(input=path.read_bytes())


@pytest.mark.parametrize(("name", "layout"), [CONTAINERS[0], CONTAINERS[2], CONTAINERS[4]])
def test_a_cut_off_pipe_says_so(films, name, layout):
    whole = films.write(name, 60, **layout).read_bytes()
    assert "is cut off after" in through_stdin(input=whole[: len(whole) // 2])


def test_every_public_sample_gives_its_frames_upright(data, reader):
    for row in csv.DictReader((data / "formats" / "expected.csv").read_text().splitlines()):
        path = data / "formats" / row["file"]
        if row["frames"] == "0":
            with pytest.raises(InputError, match="holds no pictures"):
                reader.open(path)
            continue
        frames = reader.all(path)
        assert len(frames) == int(row["frames"]), path
        assert frames[0].image.shape == (int(row["height"]), int(row["width"]), 3), path
        assert rises(frames)
    assert reader.reports == []


def test_a_whole_video_with_wrong_counts_and_times_is_not_cut_off(data, reader):
    path = data / "videos" / "box.mp4"
    assert rises(reader.all(path))
    assert (len(reader.frames), reader.reports) == (455, [])
    assert through_stdin(input=path.read_bytes()) == "455 replay"


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
@pytest.mark.parametrize(
    ("aspect", "width"), [("2", 192), ("3/4", 72), ("101/100", 96), ("40", 96)]
)
def test_pixels_are_stretched_until_they_are_square(films, reader, name, aspect, width):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(aspect)

    frames = reader.all(films.write(name, 3, prepare=prepare))
    assert {frame.image.shape for frame in frames} == {(64, width, 3)}
