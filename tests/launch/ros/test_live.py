"""One `foveate ros` in a graph of real rclpy processes: its topics, requests and faults."""

import shutil
import signal
from types import SimpleNamespace

import numpy as np
import pytest
from ros_graph import FRAME_ID, until
from ros_scene import (
    ANSWERS,
    DEPTH,
    DETECTIONS,
    FOCAL,
    IMAGE,
    INFO,
    SIZE,
    STRANGER,
    TEA,
    TEA_AT,
    bridge_of,
    next_named,
    xyz,
)

OK, WARN, ERROR = range(3)


def film(peer, scene):
    peer.film(IMAGE, [scene.picture])
    peer.film(DEPTH, [scene.depth], "16UC1", late=4_000_000)
    peer.calibrate(INFO, SIZE, FOCAL)


@pytest.fixture(scope="module")
def started(new_graph, scene):
    """Foveate comes first, and the camera only once foveate has missed it."""
    with new_graph() as graph:
        db = shutil.copy(scene.db, graph.folder)
        run = graph.foveate(IMAGE, "--depth", DEPTH, "--db", db, "--config", scene.config)
        peer = graph.peer()
        peer.film("/wrist/image_raw", [scene.picture[:8, :8]])
        peer.order("listen", "/diagnostics", kind="diagnostic_msgs/DiagnosticArray")
        peer.order("listen", ANSWERS, kind="diagnostic_msgs/DiagnosticStatus")
        peer.order("listen", DETECTIONS, kind="vision_msgs/Detection2DArray")
        peer.order("listen", "/tf", kind="tf2_msgs/TFMessage")
        peer.order("call", "/foveate/learn", data=False)
        peer.next("/foveate/learn", since=0)
        missed = diagnosed(peer, "/wrist")
        yield SimpleNamespace(graph=graph, run=run, peer=peer, missed=missed)
        run.process.terminate()
        assert run.process.wait() == 0


@pytest.fixture
def live(started, scene):
    film(started.peer, scene)
    started.peer.next("/tf")
    return started


def diagnosed(peer, words="", **values):
    def fits(message):
        [status] = message["status"]
        status["by_key"] = {pair["key"]: pair["value"] for pair in status["values"]}
        return words in status["message"] and values.items() <= status["by_key"].items()

    return peer.next("/diagnostics", fits)["status"][0]


def ask(peer, request, kind, fields):
    since = len(peer.news[ANSWERS])
    peer.order("publish", f"/foveate/{request}", kind=kind, fields=fields)
    return peer.next(ANSWERS, lambda answer: answer["name"] == request, since)


def teach(peer, name, middle, header=None):
    centre = {"position": {"x": float(middle[0]), "y": float(middle[1])}}
    fields = {
        "header": header or {},
        "results": [{"hypothesis": {"class_id": name}}],
        "bbox": {"center": centre, "size_x": 156.0, "size_y": 206.0},
    }
    return ask(peer, "teach", "vision_msgs/Detection2D", fields)


def test_a_topic_that_does_not_exist_is_named_with_those_that_do(started):
    sentence = f"Nothing publishes {IMAGE}; the image topics are /wrist/image_raw. Waiting for it."
    assert started.missed["level"] == ERROR
    assert sentence in started.missed["message"]
    started.run.says(sentence)


def test_detections_and_a_frame_in_tf_come_under_the_exact_header_of_the_image(live):
    peer = live.peer
    peer.order("listen", "/foveate/detections_3d", kind="vision_msgs/Detection3DArray")
    flat, solid = next_named(peer, "tea"), next_named(peer, "tea", "/foveate/detections_3d")
    assert list(flat["bbox"]["center"]["position"].values()) == pytest.approx(TEA, abs=8)
    assert (flat["bbox"]["size_x"], flat["bbox"]["size_y"]) == pytest.approx((150, 200), abs=12)
    assert xyz(solid["bbox"]["center"]["position"]) == pytest.approx(TEA_AT, abs=0.02)
    assert xyz(solid["bbox"]["size"]) == pytest.approx([0.3, 0.4, 0], abs=0.03)
    frames = peer.next("/tf")["transforms"]
    [frame] = [each for each in frames if each["child_frame_id"] == "foveate/tea"]
    assert xyz(frame["transform"]["translation"]) == pytest.approx(TEA_AT, abs=0.02)
    assert abs(frame["transform"]["rotation"]["w"]) == pytest.approx(1, abs=0.01)
    sent = [message["header"] for message in peer.news[IMAGE]]
    for message in flat, solid, frame, peer.news[DETECTIONS][0]:
        assert message["header"] in sent
    status = diagnosed(peer, "OK")
    assert (status["level"], status["name"]) == (OK, "foveate: recognition")


def test_markers_and_the_annotated_image_come_when_someone_subscribes(live, scene):
    peer = live.peer
    peer.order("listen", "/foveate/markers", kind="visualization_msgs/MarkerArray")
    peer.order("listen", "/foveate/annotated", kind="sensor_msgs/Image")
    clear, *shown = peer.next("/foveate/markers", lambda m: m["markers"][1:])["markers"]
    image = peer.next("/foveate/annotated")
    peer.order("ignore", "/foveate/annotated")
    [label] = [marker for marker in shown if marker["text"] == "tea"]
    assert (clear["action"], label["header"]["frame_id"]) == (3, FRAME_ID)
    assert xyz(label["pose"]["position"]) == pytest.approx(TEA_AT, abs=0.02)
    assert image["header"] in [message["header"] for message in peer.news[IMAGE]]
    pixels = np.frombuffer(bytes.fromhex(image["data"]), np.uint8).reshape(scene.picture.shape)
    drawn = (pixels != scene.picture).any(axis=2)
    assert drawn[TEA[1], TEA[0] - 90 : TEA[0] - 60].any()  # its outline
    assert drawn.mean() < 0.2


def test_learning_is_switched_and_finding_is_asked_for(live):
    peer = live.peer
    peer.order("stop", IMAGE)  # or the stranger might be learned
    for wanted in True, False:
        since = len(peer.news["/foveate/learn"])
        peer.order("call", "/foveate/learn", data=wanted)
        assert peer.next("/foveate/learn", since=since)["success"]
        diagnosed(peer, learn=str(wanted))
    assert ask(peer, "find", "std_msgs/String", {"data": "tea"})["level"] == OK
    refusal = ask(peer, "find", "std_msgs/String", {"data": "coffee"})
    assert refusal["level"] == ERROR
    assert "coffee" in refusal["message"]
    diagnosed(peer, find="tea")


def test_a_box_in_an_earlier_image_is_taught_and_gets_a_frame(live):
    peer, name = live.peer, "Käse <b>"
    seen = peer.next(DETECTIONS)["header"]
    assert "stamp" in teach(peer, name, STRANGER, {"stamp": {"sec": 5}})["message"]
    assert teach(peer, " ", STRANGER)["level"] == ERROR
    answer = teach(peer, name, STRANGER, seen)
    assert (answer["level"], answer["message"]) == (OK, f"Taught {name}, as object 2.")
    middle = next_named(peer, name)["bbox"]["center"]["position"]
    assert list(middle.values()) == pytest.approx(STRANGER, abs=10)
    peer.next("/tf", lambda m: f"foveate/{name}" in [t["child_frame_id"] for t in m["transforms"]])


def test_bad_depth_and_bad_pictures_each_get_a_sentence_and_the_run_goes_on(live, scene):
    peer = live.peer
    peer.film(DEPTH, [scene.depth[::2, ::2].copy()], "16UC1")
    assert diagnosed(peer, "The depth is 240×180 and the picture 480×360")["level"] == WARN
    peer.film(DEPTH, [scene.depth], "16UC1", late=50_000_000)
    live.run.says(f"No picture has a partner in {DEPTH} within 20 ms")
    next_named(peer, "tea")
    peer.film(IMAGE, [scene.picture], height=400)
    live.run.says(f"Cannot use {IMAGE}. Its data does not fit its height, width and step.")
    peer.film(IMAGE, [scene.picture], header={})
    peer.film(DEPTH, [np.float32(scene.depth / 2000)], "32FC1")
    live.run.says("The pictures have no frame_id")
    peer.film(IMAGE, [scene.picture[..., ::-1]], "rgb8")

    def is_nearer(message):
        return message["transforms"][0]["transform"]["translation"]["z"] == pytest.approx(0.4, 0.03)

    peer.next("/tf", is_nearer)


@pytest.mark.parametrize("slow", ["foveate", "bridge"])
def test_a_slow_node_drops_frames_counts_them_and_catches_up(live, slow):
    peer = live.peer
    process = bridge_of(live.run.process) if slow == "bridge" else live.run.process
    before = int(diagnosed(peer)["by_key"]["dropped"])
    first = peer.news[DETECTIONS][-1]["header"]
    process.send_signal(signal.SIGSTOP)
    stopped = len(peer.news[IMAGE])
    until(lambda: len(peer.news[IMAGE]) > stopped + 15)
    process.send_signal(signal.SIGCONT)
    last = peer.next(DETECTIONS, lambda m: m["header"] in headers(peer, IMAGE)[stopped + 17 :])
    sent, answered = headers(peer, IMAGE), headers(peer, DETECTIONS)
    between = sent[sent.index(first) : sent.index(last["header"])]
    unanswered = sum(header not in answered for header in between)
    assert unanswered >= 8
    assert int(diagnosed(peer)["by_key"]["dropped"]) - before >= unanswered - 2


def headers(peer, topic):
    return [message["header"] for message in peer.news[topic]]


def test_a_camera_may_restart_and_a_topic_of_another_type_is_named(live, scene):
    live.peer.order("stop", IMAGE)
    wrong = live.graph.peer()
    wrong.calibrate(IMAGE, SIZE, FOCAL)
    live.run.says(f"{IMAGE} carries sensor_msgs/msg/CameraInfo, not sensor_msgs/msg/Image")
    wrong.order("stop", IMAGE)
    wrong.film(IMAGE, [scene.picture], header={"frame_id": "reborn"})
    live.peer.next(DETECTIONS, lambda message: message["header"]["frame_id"] == "reborn")
    wrong.order("stop", IMAGE)
    diagnosed(live.peer, f"Nothing publishes {IMAGE}")
    wrong.process.kill()


def test_a_bridge_that_is_killed_comes_back(live):
    bridge_of(live.run.process).kill()
    live.run.says("The bridge to ROS has ended with status -9. Restarting it.")
    since = len(live.peer.news[IMAGE])
    live.peer.next(DETECTIONS, lambda m: m["header"] in headers(live.peer, IMAGE)[since:])
