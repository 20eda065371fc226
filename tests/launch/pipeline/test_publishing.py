import os
import re
import shutil
import signal
import socketserver
import subprocess
import sys
import threading
from pathlib import Path

import msgpack
import msgspec
import pytest
import zmq
from harness import PATIENCE, free_endpoints

import foveate
from foveate.nodes.settings.video import FEEDBACK_LAG
from foveate.stream.backlog import DEPTH
from foveate.stream.envelope import STAGES
from foveate.stream.health import HealthMeter
from foveate.stream.keys import make_keys
from foveate.stream.publisher import Publisher


@pytest.fixture
def endpoint():
    return free_endpoints(1)[0]


def test_an_early_subscriber_gets_the_whole_replay_and_its_end(replay, endpoint):
    subscription = foveate.subscribe(endpoint, timeout=PATIENCE)
    run = replay("--publish", endpoint)
    assert run.finish() == 0
    results = [msgspec.json.encode(result).decode() + "\n" for result in subscription]
    assert results == run.lines
    assert subscription.missed == 0


def test_a_subscriber_learns_why_a_run_failed(replay, endpoint):
    subscription = foveate.subscribe(endpoint, timeout=PATIENCE)
    replay("--publish", endpoint, env={"TOY_FAULT": "features:raise:3"})
    with pytest.raises(foveate.FoveateError, match="the toy broke"):
        list(subscription)


def test_plain_zeromq_and_msgpack_read_results_and_health(live, endpoint):
    run = live("--publish", endpoint).more()
    os.kill(run.node("features"), signal.SIGKILL)
    run.says("Restarting")
    run.more(10)
    latest = {}
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.rcvtimeo = 1000 * PATIENCE
        socket.subscribe(b"")
        socket.connect(endpoint)
        while latest.keys() != {b"result", b"health"}:
            topic, body = socket.recv_multipart()
            latest[topic] = msgpack.unpackb(body)
    run.more()
    assert latest[b"result"] in run.results
    stages = latest[b"health"]["stages"]
    assert [stage["name"] for stage in stages] == list(STAGES)
    assert [stage["restarts"] for stage in stages] == [0, 0, 1, 0]
    assert all(stage["rate"] > 0 and stage["latency_ms"] >= 0 for stage in stages)
    assert sum(stage["drops"] for stage in stages) <= run.results[-1]["dropped"]


def test_a_slow_subscriber_catches_up_and_counts_what_it_missed(live, endpoint):
    run = live("--publish", endpoint)
    with foveate.subscribe(endpoint, timeout=PATIENCE) as subscription:
        first = next(subscription)
        run.more(6 * DEPTH)
        later = next(subscription)
        assert subscription.missed > 2 * DEPTH
    assert later.frame - first.frame - 1 == later.dropped - first.dropped


def test_a_subscriber_can_give_up_waiting(endpoint):
    with foveate.subscribe(endpoint, timeout=0.1) as subscription, pytest.raises(TimeoutError):
        next(subscription)


def test_with_keys_only_their_holders_can_subscribe(live, endpoint, tmp_path):
    ours, other = tmp_path / "ours", tmp_path / "other"
    make_keys(ours)
    make_keys(other)
    (other / "node.public").write_bytes((ours / "node.public").read_bytes())
    live("--publish", endpoint, "--keys", ours).more()
    with foveate.subscribe(endpoint, keys=ours, timeout=PATIENCE) as subscription:
        assert next(subscription).size == (64, 48)
    for keys in None, other:
        with pytest.raises(foveate.InputError, match="keys"):
            next(foveate.subscribe(endpoint, keys=keys, timeout=20))


@pytest.mark.parametrize("run_has_keys", [True, False])
def test_keys_from_another_folder_are_refused(endpoint, tmp_path, run_has_keys):
    for name in "ours", "other":
        make_keys(tmp_path / name)
    with (
        Publisher(
            endpoint,
            tmp_path / "ours" if run_has_keys else None,
            HealthMeter(one_clock=True).health,
        ),
        pytest.raises(foveate.InputError, match="keys"),
    ):
        next(foveate.subscribe(endpoint, keys=tmp_path / "other", timeout=10))


def test_a_tunnel_to_a_run_that_has_not_started_is_no_refusal(tmp_path):
    make_keys(tmp_path / "keys")
    with socketserver.TCPServer(("127.0.0.1", 0), socketserver.BaseRequestHandler) as tunnel:
        threading.Thread(target=tunnel.serve_forever, args=[0.01], daemon=True).start()
        endpoint = f"tcp://127.0.0.1:{tunnel.server_address[1]}"
        with (
            foveate.subscribe(endpoint, keys=tmp_path / "keys", timeout=1.5) as subscription,
            pytest.raises(TimeoutError),
        ):
            next(subscription)
        tunnel.shutdown()


def example(language):
    manual = (Path(__file__).parents[3] / "docs" / "results.md").read_text("utf-8")
    return re.search(rf"(?s)```{language}\n(.*?)```", manual)[1]


def test_the_python_subscriber_in_the_manual_works(live, start, endpoint):
    code = example("python").replace("tcp://127.0.0.1:5555", endpoint)
    run = live("--publish", endpoint)
    reader = start(program=[sys.executable, "-u", "-c", code]).more()
    run.stop()
    assert reader.finish() == 0
    assert reader.lines[0].startswith("[None] ")


def test_the_cpp_subscriber_in_the_manual_works(replay, start, endpoint, tmp_path):
    headers = "/usr/include/zmq_addon.hpp", "/usr/include/nlohmann/json.hpp"
    if not (shutil.which("c++") and all(Path(header).exists() for header in headers)):
        pytest.skip("needs Debian's g++, cppzmq-dev and nlohmann-json3-dev")
    (tmp_path / "reader.cpp").write_text(example("cpp"))
    subprocess.check_call(["c++", "reader.cpp", "-o", "reader", "-lzmq"], cwd=tmp_path)
    reader = start(program=["./reader", endpoint])
    assert replay("--publish", endpoint).finish() == reader.finish() == 0
    assert reader.lines[-1] == f"39 {39 - FEEDBACK_LAG} [0.0,0.0,64.0,48.0]\n"
