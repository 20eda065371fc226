import os
import shutil
import signal
import subprocess
import sys
import time
from statistics import median

import pytest
import zmq
from harness import TOYS, free_endpoints

from foveate.stream.envelope import STAGES
from foveate.stream.keys import make_keys

ROBOT, WORKSTATION = "192.0.2.1", "192.0.2.2"  # only inside the namespaces made below


def write_network(folder, endpoints, keys=""):
    lines = [f'{name} = "{endpoint}"' for name, endpoint in zip(STAGES, endpoints, strict=True)]
    (folder / "ring.toml").write_text("\n".join(["[network]", *lines, keys]))


@pytest.fixture
def endpoints(tmp_path):
    endpoints = free_endpoints(4)
    write_network(tmp_path, endpoints)
    return endpoints


@pytest.fixture
def node(start, frames):
    def node(name, *arguments, on=(), **options):
        own = {"capture": [frames], "recognition": ["--db", "objects.db", "--jsonl", "-"]}
        arguments = "node", name, *own.get(name, []), "--config", "ring.toml", *arguments
        return start(*arguments, program=[*on, *TOYS], **options)

    return node


@pytest.fixture
def machines():
    """Command prefixes for two network namespaces that are joined only to each other."""
    names = [f"foveate-{os.getpid()}-{role}" for role in ("robot", "workstation")]
    if not shutil.which("ip") or subprocess.call(["ip", "netns", "add", names[0]]):
        pytest.skip("network namespaces need iproute2 and root")
    try:
        ip("netns", "add", names[1])
        ip("-n", names[0], "link", "add", "wire", "type", "veth", "peer", "wire", "netns", names[1])
        for name, address in zip(names, (ROBOT, WORKSTATION), strict=True):
            ip("-n", name, "address", "add", f"{address}/30", "dev", "wire")
            ip("-n", name, "link", "set", "wire", "up")
            ip("-n", name, "link", "set", "lo", "up")
        yield [["ip", "netns", "exec", name] for name in names]
    finally:
        for name in names:
            subprocess.call(["ip", "netns", "delete", name])


def ip(*arguments):
    subprocess.check_call(["ip", *arguments])


def test_lone_nodes_started_in_any_order_replay_as_one_run_does(node, replay, endpoints):
    nodes = {name: node(name) for name in ("features", "capture", "recognition", "saliency")}
    assert [command.finish() for command in nodes.values()] == [0] * 4
    whole = replay()
    whole.finish()
    assert len(whole.lines) == 40
    assert nodes["recognition"].lines == whole.lines


def test_a_replay_across_lone_nodes_fails_when_one_restarts(node, endpoints):
    nodes = [node(name, env={"TOY_FAULT": "saliency:raise:10"}) for name in STAGES]
    assert [command.finish() for command in nodes] == [1] * 4
    assert "cannot stay exact" in nodes[-1].stderr
    assert [result["frame"] for result in nodes[-1].results] == list(range(10))


def test_nodes_with_different_keys_exchange_nothing_and_capture_says_so(node, endpoints, tmp_path):
    make_keys(tmp_path / "ours")
    make_keys(tmp_path / "other")
    (tmp_path / "other" / "node.public").write_bytes(
        (tmp_path / "ours" / "node.public").read_bytes()
    )
    *_, recognition = (node(name, "--keys", "ours") for name in STAGES[1:])
    node("capture", "--keys", "other").says("Waiting for the other nodes")
    assert recognition.stop() == 0
    assert not recognition.lines


def test_a_node_outlives_a_message_from_the_wrong_program(node, endpoints):
    features = node("features")
    with zmq.Context() as context, context.socket(zmq.PUSH) as socket:
        socket.connect(endpoints[2])
        socket.send(b"hello")
        features.says("ignores it")
    assert features.stop() == 0


def test_a_node_without_keys_refuses_to_listen_beyond_loopback(node, machines, tmp_path):
    write_network(tmp_path, [f"tcp://{ROBOT}:{5601 + index}" for index in range(4)])
    refused = node("recognition", on=machines[0])
    assert refused.finish() == 2
    assert "needs keys" in refused.stderr


def test_a_robot_and_a_workstation_work_together_and_mend_their_link(
    node, start, machines, tmp_path
):
    robot, workstation = machines
    assert start("keys", "keys").finish() == 0
    hosts = ROBOT, WORKSTATION, "127.0.0.1", WORKSTATION
    endpoints = [f"tcp://{host}:{5601 + index}" for index, host in enumerate(hosts)]
    write_network(tmp_path, endpoints, 'keys = "keys"\n[source]\nloop = true')
    own_clock = ["unshare", "--time", "--monotonic", "100000"]
    if subprocess.call([*own_clock, "true"]):
        own_clock = []
    capture = node("capture", "--realtime", on=[*robot, *own_clock])
    node("saliency", on=workstation)
    node("features", on=workstation)
    published = f"tcp://{WORKSTATION}:5555"
    recognition = node("recognition", "--publish", published, on=workstation).more(10)

    reader = f"import foveate; print(next(foveate.subscribe('{published}', keys='keys')).size)"
    subscriber = start(program=[*robot, sys.executable, "-c", reader])
    assert (subscriber.finish(), subscriber.lines) == (0, ["(64, 48)\n"])

    subprocess.check_call([*robot, "ip", "link", "set", "wire", "down"])
    time.sleep(1)
    subprocess.check_call([*robot, "ip", "link", "set", "wire", "up"])
    recognition.more(10)
    capture.process.send_signal(signal.SIGKILL)
    capture.finish()
    node("capture", "--realtime", on=robot)
    recognition.more(20)

    frames = [result["frame"] for result in recognition.results]
    assert frames == sorted(set(frames))
    assert recognition.results[-1]["dropped"] > 0
    assert 0 < median(result["latency_ms"] for result in recognition.results) < 60_000
