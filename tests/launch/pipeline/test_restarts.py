import os
import signal
import time
from itertools import pairwise

import pytest
from harness import alive

from foveate.nodes.settings.video import FEEDBACK_LAG
from foveate.stream.envelope import STAGES


def assert_orderly(results):
    assert all(a["frame"] < b["frame"] and a["time"] < b["time"] for a, b in pairwise(results))
    assert all(result["frame"] == k + result["dropped"] for k, result in enumerate(results))


def test_a_live_run_goes_on_after_each_node_is_killed(live):
    run = live().more()
    for name in STAGES:
        os.kill(run.node(name), signal.SIGKILL)
        run.says(f"The {name} node failed: it was ended by signal 9")
        run.more(15)
    assert run.stop() == 0
    assert_orderly(run.results)


def test_a_restart_of_recognition_ends_its_tracks_and_reuses_no_number(live):
    run = live(env={"TOY_FAULT": "recognition:raise:5"}).more(15)
    run.stop()
    before, after = next(
        (a, b)
        for a, b in pairwise(run.results)
        if a["objects"][0]["track"] != b["objects"][0]["track"]
    )
    old = before["objects"][0]
    assert after["objects"][0]["track"] > old["track"]
    assert ("lost", old["id"], old["track"]) in [
        (event["type"], event["id"], event.get("track")) for event in after["events"]
    ]


@pytest.mark.parametrize("name", ["capture", "features"])
def test_a_stopped_node_is_replaced(live, name):
    run = live().more()
    stopped = run.node(name)
    os.kill(stopped, signal.SIGSTOP)
    run.says(f"The {name} node failed: it hung")
    run.more(15)
    assert not alive(stopped)
    assert_orderly(run.results)


def test_a_node_in_an_endless_loop_is_replaced(live):
    run = live(env={"TOY_FAULT": "saliency:spin:5"})
    run.says("The saliency node failed: it hung")
    run.more(15)


def test_nodes_can_be_restarted_after_the_fork_server_has_died(live):
    run = live().more()
    features = run.node("features")
    [fork_server] = [pid for pid, name in run.family().items() if not name.startswith("fov-")]
    os.kill(fork_server, signal.SIGKILL)
    run.more()
    os.kill(features, signal.SIGKILL)
    run.says("The features node failed")
    assert run.more(15).stop() == 0


def test_a_suspended_supervisor_does_not_blame_its_nodes(live, tmp_path):
    (tmp_path / "quick.toml").write_text("[supervisor]\nhang_timeout = 2")
    run = live("--config", "quick.toml").more()
    everyone = [run.process.pid, *run.family()]
    for number in signal.SIGSTOP, signal.SIGCONT:
        for pid in everyone:
            os.kill(pid, number)
        time.sleep(2.5 if number == signal.SIGSTOP else 0)
    assert run.more(15).stop() == 0
    assert "failed" not in run.stderr


def test_a_node_that_keeps_failing_ends_the_run_with_its_cause(live, temporary):
    run = live(env={"TOY_FAULT": "features:fail:3"})
    assert run.finish() == 1
    assert run.stderr.count("Restarting") == 5
    last = run.stderr.splitlines()[-1]
    assert last.startswith("The features node failed: ZeroDivisionError at toys.py")
    assert "the toy broke" in last
    assert not list(temporary.iterdir())


@pytest.mark.parametrize("fault", ["saliency:raise:10", "recognition:spin:10"])
def test_a_replay_fails_rather_than_skip_a_frame(replay, tmp_path, fault):
    (tmp_path / "quick.toml").write_text("[supervisor]\nreplay_hang_timeout = 3")
    run = replay("--config", "quick.toml", env={"TOY_FAULT": fault})
    assert run.finish() == 1
    assert f"The {fault.split(':')[0]} node failed" in run.stderr
    assert [result["frame"] for result in run.results] == list(range(len(run.results)))
    assert len(run.results) <= 10


def test_a_file_at_its_own_pace_goes_on_where_capture_died(replay):
    run = replay("--realtime", "--rate", "10").more(10)
    os.kill(run.node("capture"), signal.SIGKILL)
    assert run.finish() == 0
    pixels = [result["objects"][0]["confidence"] for result in run.results]
    assert len(pixels) <= 40 + FEEDBACK_LAG  # only the frames in flight may come twice
    assert pixels[-1] == 39


def test_an_absent_camera_is_reported_and_is_no_hung_node(replay, tmp_path):
    (tmp_path / "quick.toml").write_text("[supervisor]\nhang_timeout = 2")
    run = replay("--wait", "--config", "quick.toml", source="/dev/video-absent")
    run.says("Waiting for it")
    capture = run.node("capture")
    run.node("recognition")
    time.sleep(3)
    assert alive(capture)
    assert run.stop() == 0
