import json
import os
import shutil
from pathlib import Path

import av
import numpy as np
import pytest

from foveate.nodes.outputs.bag import TOPIC, BagOut
from foveate.nodes.outputs.drawing import annotate
from foveate.nodes.outputs.jsonl import JsonLines
from foveate.nodes.outputs.video import VideoOut
from foveate.nodes.ros import message_types
from foveate.stream.errors import FoveateError, InputError
from foveate.stream.messages import Feedback, Recognized
from foveate.stream.results import Result, Sighting

COLOUR = (40, 160, 210)
PLAY = """async () => {
    const video = document.querySelector("video");
    video.muted = true;
    await video.play();
    if (!video.ended) await new Promise(done => video.onended = done);
    return [video.videoWidth, video.videoHeight, video.duration];
}"""


def recognized(time=0.0, size=(161, 121), name="Tée", source=None):
    outline = [(20.0, 40.0), (100.0, 40.0), (100.0, 90.0), (20.0, 90.0)]
    thing = Sighting(3, name, 7, 0.9, (20.0, 40.0, 100.0, 90.0), outline)
    result = Result(0, time, size, [thing], [], [], source=source)
    return Recognized(result, Feedback(), np.full((*size[::-1], 3), COLOUR, np.uint8))


def write(sink, *results):
    with sink:
        for result in results:
            sink.write(result)


def test_each_line_is_flushed_and_stays_one_line(tmp_path):
    with JsonLines(tmp_path / "out.jsonl") as sink:
        sink.write(recognized(name='a\n"茶"', source=os.fsdecode(b"caf\xe9.jpg")))
        [line] = (tmp_path / "out.jsonl").read_bytes().splitlines()
    assert json.loads(line)["objects"][0]["name"] == 'a\n"茶"'
    assert json.loads(line)["source"] == "caf\\xe9.jpg"


def test_a_dash_is_standard_output(capfd):
    write(JsonLines("-"), recognized(0.5))
    assert json.loads(capfd.readouterr().out)["time"] == 0.5


@pytest.mark.parametrize("sink", [JsonLines, VideoOut])
def test_a_run_without_results_leaves_the_file_alone(tmp_path, sink):
    write(sink(tmp_path / "out.mp4"), recognized())
    earlier = (tmp_path / "out.mp4").read_bytes()
    write(sink(tmp_path / "out.mp4"))
    assert (tmp_path / "out.mp4").read_bytes() == earlier
    with pytest.raises(InputError, match="there is no folder"):
        sink(tmp_path / "missing" / "out.mp4")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
@pytest.mark.parametrize("sink", [JsonLines, VideoOut])
def test_a_full_disk_is_named(tmp_path, sink):
    (tmp_path / "out.mp4").symlink_to("/dev/full")
    with pytest.raises(FoveateError, match=r"out\.mp4: No space left"):
        write(sink(tmp_path / "out.mp4"), recognized())


@pytest.mark.parametrize("name", ["vidéo: 1.MP4", "a.mkv"])
def test_the_video_shows_the_annotated_pictures_at_their_times(tmp_path, name):
    results = [recognized(100), recognized(100.04), recognized(101.5, (60, 120))]
    write(VideoOut(tmp_path / name), results[2])  # which the next run replaces
    write(VideoOut(tmp_path / name), *results)
    with av.open(f"file:{tmp_path / name}") as video:
        frames = list(video.decode())
    assert [frame.time for frame in frames] == pytest.approx([0, 0.04, 1.5])
    assert {(f.width, f.height, f.format.name) for f in frames} == {(162, 122, "yuv420p")}
    first, _, narrow = (frame.to_ndarray(format="bgr24").astype(int) for frame in frames)
    assert np.abs(first[:121, :161] - annotate(results[0].picture, results[0].result)).mean() < 6
    assert np.abs(first[110, 150] - COLOUR).max() < 6
    assert narrow[:, :40].max() < 8


@pytest.mark.parametrize("size", [(1, 1), (9000, 3)])
def test_a_video_of_any_size_can_be_written(tmp_path, size):
    write(VideoOut(tmp_path / "a.mp4"), recognized(size=size))
    with av.open(tmp_path / "a.mp4") as video:
        assert len(list(video.decode())) == 1


def test_the_video_plays_to_its_end_in_a_browser(tmp_path):
    browsers = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    results = [recognized(n / 10, (161, 121) if n < 6 else (320, 200)) for n in (0, 1, 2, 6, 12)]
    write(VideoOut(tmp_path / "a.mp4"), *results)
    (tmp_path / "page.html").write_text('<video src="a.mp4"></video>')
    with browsers.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto((tmp_path / "page.html").as_uri())
        assert page.evaluate(PLAY) == [162, 122, pytest.approx(1.233, abs=0.01)]


def test_a_name_that_promises_another_format_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"name it \.mp4"):
        VideoOut(tmp_path / "a.webm")


def test_the_bag_holds_detections_at_their_frames_times(tmp_path):
    rosbag2 = pytest.importorskip("rosbags.rosbag2")
    write(BagOut(tmp_path / "bag"), recognized(1_700_000_000.25), recognized(1.8e9, name=None))
    with rosbag2.Reader(tmp_path / "bag") as bag:
        [connection] = bag.connections
        kind = connection.msgtype
        named, unnamed = (message_types().deserialize_cdr(d, kind) for *_, d in bag.messages())
    assert (connection.topic, kind) == (TOPIC, "vision_msgs/msg/Detection2DArray")
    assert (named.header.stamp.sec, named.header.stamp.nanosec) == (1_700_000_000, 250_000_000)
    [found] = named.detections
    box, guess = found.bbox, found.results[0].hypothesis
    assert (box.center.position.x, box.center.position.y, box.size_x, box.size_y) == (
        60,
        65,
        80,
        50,
    )
    assert (guess.class_id, guess.score, found.id) == ("Tée", 0.9, "7")
    assert unnamed.detections[0].results[0].hypothesis.class_id == "3"
    with pytest.raises(InputError, match="needs a new folder"):
        BagOut(tmp_path / "bag")
