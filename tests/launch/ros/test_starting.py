"""The other ways to join a ROS graph: by a link, from Python, and from the launch file."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import cv2
import psutil
import pytest
from ros_graph import Said, until
from ros_scene import (
    DEPTH,
    DETECTIONS,
    FOCAL,
    IMAGE,
    INFO,
    SIZE,
    TEA_AT,
    bridge_of,
    next_named,
    xyz,
)

import foveate
from foveate.ros.child import FILES

FOVEATE = Path(sys.executable).with_name("foveate")
# Humble's rclpy passes a callback no MessageInfo.
AS_ON_HUMBLE = "import bridge; bridge.Subscription = object; bridge.main()"


def test_with_a_link_either_side_restarts_and_a_compressed_camera_needs_optics(new_graph, scene):
    with new_graph() as graph:
        link, db = graph.folder / "link", shutil.copy(scene.db, graph.folder)
        with foveate.Database(db) as database:
            database.set_size("tea", 0.4)
        peer, topic = graph.peer(), f"{IMAGE}/compressed"
        jpeg = cv2.imencode(".jpg", scene.picture)[1].tobytes()
        peer.stream(topic, "CompressedImage", [jpeg], format="jpeg")
        peer.order("listen", DETECTIONS, kind="vision_msgs/Detection2DArray")
        peer.order("listen", "/tf", kind="tf2_msgs/TFMessage")
        bridge = graph.start([graph.python, FILES / "bridge.py", link])
        peer.order("call", "/foveate/learn", data=True)
        assert peer.next("/foveate/learn", since=0)["message"] == "Foveate does not answer."
        arguments = topic, "--link", link, "--db", db, "--config", scene.config, "--no-learn"
        run = graph.foveate(*arguments)
        next_named(peer, "tea")
        run.says(f"Nothing publishes {INFO}. A position needs the camera's optics")
        assert not peer.news["/tf"]
        peer.order("call", "/foveate/learn", data=True)
        assert "reading only" in peer.next("/foveate/learn", since=1)["message"]
        run.process.kill()
        run.process.wait()

        peer.calibrate(INFO, SIZE, FOCAL)
        run = graph.foveate(*arguments)
        [frame] = peer.next("/tf")["transforms"]
        assert xyz(frame["transform"]["translation"]) == pytest.approx(TEA_AT, abs=0.04)
        bridge.terminate()
        assert bridge.wait() == 0
        run.says(f"No bridge to ROS has joined at {link}.")
        graph.start(
            [graph.python, "-Bc", AS_ON_HUMBLE, link], env=os.environ | {"PYTHONPATH": FILES}
        )
        peer.next("/tf")


def test_from_python_a_named_camera_has_its_own_node_in_the_given_namespace(new_graph, scene):
    with new_graph() as graph:
        peer = graph.peer()
        peer.film(IMAGE, [scene.picture])
        peer.calibrate(INFO, SIZE, FOCAL)
        packed = bytes(12) + cv2.imencode(".png", scene.depth)[1].tobytes()
        peer.stream(DEPTH, "CompressedImage", [packed], format="16UC1; compressedDepth png")
        peer.order("listen", "/tf", kind="tf2_msgs/TFMessage")
        peer.order(
            "listen", "/head/foveate_left_eye/detections", kind="vision_msgs/Detection2DArray"
        )
        options = {"depth": "depth", "camera": "left eye", "ros_args": ["-r", "__ns:=/head"]}
        options |= {"ros_python": graph.python, "settings": scene.config}
        with foveate.watch_ros("image_raw", scene.db, False, **options) as results:
            bridge, deadline = bridge_of(psutil.Process()), time.monotonic() + 120
            for result in results:
                assert result.camera == "left eye"
                assert time.monotonic() < deadline
                if peer.news["/tf"] and peer.news["/head/foveate_left_eye/detections"]:
                    break
            folder = Path(bridge.cmdline()[2])
        assert peer.news["/tf"][0]["transforms"][0]["child_frame_id"] == "head/foveate_left_eye/tea"
        assert not bridge.is_running()
        assert not folder.exists()


def test_the_launch_file_runs_a_foveate_that_takes_its_bridge_along_if_killed(new_graph, scene):
    with new_graph() as graph:
        given = [f"image:={IMAGE}", "depth:=/far", f"db:={scene.db}", f"config:={scene.config}"]
        given += ["options:=--no-learn --find 'tea'", f"foveate:={FOVEATE}"]
        launcher = [graph.python, Path(__file__).with_name("launcher.py")]
        launched = subprocess.check_output([*launcher, FILES / "foveate.launch.py", *given])
        [command] = json.loads(launched)
        assert {"--depth=/far", "--no-learn", "tea"} < set(command)
        path = os.pathsep.join(map(str, [FOVEATE.parent, graph.python.parent, os.environ["PATH"]]))
        run = Said(graph.start(command, stderr=subprocess.PIPE, env=os.environ | {"PATH": path}))
        run.says("Nothing publishes")
        bridge = bridge_of(run.process)
        folder = Path(bridge.cmdline()[2])
        run.process.kill()
        until(lambda: not bridge.is_running() or bridge.status() == psutil.STATUS_ZOMBIE)
        assert not folder.exists()


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        (["/no spaces"], "ROS refuses a topic.*/no spaces"),
        ([IMAGE, "--ros-args", "-r nonsense"], "before it joined the graph"),
    ],
)
def test_what_ros_refuses_ends_the_run(new_graph, scene, arguments, sentence):
    with new_graph() as graph:
        command = [sys.executable, "-m", "foveate", "ros", *arguments, "--headless", "--no-learn"]
        command += ["--db", scene.db, "--ros-python", graph.python]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert re.search(sentence, done.stderr.splitlines()[-1]), done.stderr
