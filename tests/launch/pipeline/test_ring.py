import os
import signal
import socket
import subprocess
import time

import av
import psutil
import pytest
from harness import TOYS, alive, wait_for

from foveate.nodes.settings.video import FEEDBACK_LAG


def test_a_replay_gives_every_frame_the_feedback_of_a_fixed_earlier_one(replay, temporary):
    run = replay()
    assert run.finish() == 0
    seen = [result["objects"][0] for result in run.results]
    assert [thing["confidence"] for thing in seen] == list(range(40))
    assert [thing["id"] for thing in seen] == [max(-1, k - FEEDBACK_LAG) for k in range(40)]
    assert not any("latency_ms" in result or "dropped" in result for result in run.results)
    assert "40 frames" in run.stderr
    assert not list(temporary.iterdir())


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 0), (signal.SIGHUP, 0)]
)
def test_a_signal_leaves_no_process_or_socket_behind(live, temporary, number, status):
    run = live(start_new_session=True, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    family = run.more().family()
    assert {"fov-capture", "fov-saliency", "fov-features", "fov-recognition"} < {*family.values()}
    os.killpg(run.process.pid, number)
    assert run.finish() == status
    assert not any(map(alive, family))
    assert not list(temporary.iterdir())
    assert "Traceback" not in run.stderr


def test_nodes_go_when_the_supervisor_is_killed_even_if_they_hang(live, temporary):
    run = live().more()
    family = run.family()
    os.kill(run.node("features"), signal.SIGSTOP)
    run.process.kill()
    wait_for(lambda: not any(map(alive, family)))
    assert not list(temporary.iterdir())


def test_a_slow_stage_causes_counted_drops_and_no_growing_queue(live):
    run = live(env={"TOY_FAULT": "features:sleep:100"}).more(20)
    run.stop()
    assert run.results[-1]["dropped"] > 10
    for count, result in enumerate(run.results):
        assert result["frame"] == count + result["dropped"]
        assert result["latency_ms"] >= 100
    for earlier, result in zip(run.results, run.results[FEEDBACK_LAG:], strict=False):
        assert result["objects"][0]["id"] == earlier["frame"]  # so no more were in flight


def test_a_headless_run_opens_no_tcp_port_and_keeps_numba_from_the_supervisor(live):
    run = live().more()
    for pid in run.process.pid, *run.family():
        assert not psutil.Process(pid).net_connections("inet")
    assert not any(
        "llvmlite" in area.path for area in psutil.Process(run.process.pid).memory_maps()
    )


def test_a_long_temporary_folder_is_no_obstacle(replay, tmp_path):
    folder = tmp_path / ("long" * 40)
    folder.mkdir()
    assert replay(env={"TMPDIR": str(folder)}).finish() == 0


def test_a_written_video_can_be_piped_back_in(replay, start, tmp_path):
    assert replay("--video-out", "out.mp4", "--bag-out", "bag").finish() == 0
    assert (tmp_path / "bag" / "metadata.yaml").exists()
    with av.open(tmp_path / "out.mp4") as video:
        assert len(list(video.decode())) == 40
    with (tmp_path / "out.mp4").open("rb") as video:
        piped = replay(source="-", stdin=video)
    shell = ["bash", "-c", 'exec "$@" <(cat out.mp4)', "bash", *TOYS]
    substituted = start("run", "--db", "objects.db", "--headless", "--jsonl", "-", program=shell)
    for run in piped, substituted:
        assert run.finish() == 0
        assert len(run.results) == 40


def test_a_recorded_live_run_replays_with_the_same_frames(replay):
    recorded = replay("--realtime", "--record", "kept.mkv")
    assert recorded.finish() == 0
    again = replay(source="kept.mkv")
    assert again.finish() == 0
    pixels = [[r["objects"][0]["confidence"] for r in run.results] for run in (recorded, again)]
    assert set(pixels[0]) <= set(pixels[1])
    assert pixels[0][-1] == pixels[1][-1] == 39


def test_a_source_that_breaks_yields_its_frames_and_then_the_cause(replay, frames, tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(9):
        (tmp_path / "in" / f"{number}.png").write_bytes((frames / "0.png").read_bytes())
    (tmp_path / "in" / "4.png").write_bytes(b"torn")
    run = replay(source="in")
    assert run.finish() == 1
    assert len(run.results) == 8
    assert "4.png" in run.stderr


def test_systemd_hears_of_readiness_and_is_kept_reassured(live, temporary):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(temporary / "notify"))
        manager.settimeout(120)
        live(env={"NOTIFY_SOCKET": str(temporary / "notify")})
        notices = [manager.recv(1000).decode().splitlines()[0] for _ in range(3)]
    assert notices == ["READY=1", "WATCHDOG=1", "WATCHDOG=1"]


@pytest.mark.parametrize(
    ("source", "shown"), [((), "/40"), (("--realtime", "--loop"), "dropped")], ids=["bar", "line"]
)
def test_a_terminal_shows_progress(frames, tmp_path, source, shown):
    ours, theirs = os.openpty()
    command = [*TOYS, "run", frames, "--db", tmp_path / "objects.db", "--headless", *source]
    environment = os.environ | {"TERM": "xterm", "TOY_FAULT": "features:sleep:50"}
    with subprocess.Popen(command, stderr=theirs, env=environment) as process:
        os.close(theirs)
        screen = b""
        while shown.encode() not in screen or b"frames/s" not in screen:
            screen += os.read(ours, 4096)
        process.terminate()
    os.close(ours)
    assert process.returncode == 0


def test_a_reader_that_has_stalled_cannot_keep_a_stopped_run_alive(frames, tmp_path, temporary):
    command = [*TOYS, "run", frames, "--loop", "--headless", "--db", tmp_path / "objects.db"]
    with psutil.Popen([*command, "--jsonl", "-"], stdout=subprocess.PIPE, pipesize=4096) as run:
        try:
            run.stdout.peek()
            family = run.children(recursive=True)
            time.sleep(2)  # for the pipe to fill
            run.terminate()
            assert run.wait(60) == -signal.SIGALRM
        finally:
            run.stdout.close()
    wait_for(lambda: not any(alive(process.pid) for process in family))
