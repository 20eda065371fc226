import json
import subprocess
import sys

import cv2
import msgspec
import numpy as np
import pytest

import foveate
from foveate.nodes.capture.sources.pushed import LiveFrames
from foveate.nodes.position.mounting import in_camera_frame
from foveate.nodes.position.rotations import quaternion_of, rotation_of
from foveate.nodes.ros import message_types
from foveate.nodes.settings.camera import CameraSettings
from foveate.stream.messages import CameraInfo, Header
from foveate.stream.results import Sighting

PLACE, TURN = (-0.08, 0.04, 0.7), (20, -25, 10)


def miss(position, truth):
    """As a share of the range."""
    return np.linalg.norm(np.subtract(position, truth)) / np.linalg.norm(truth)


def degrees_off(orientation, rotation):
    return np.degrees(np.linalg.norm(cv2.Rodrigues(rotation_of(orientation).T @ rotation)[0]))


def follow(rig, poses, *, depth=False, learn=False):
    """The card in each frame."""
    with foveate.Recognizer(rig.db, learn=learn, settings=rig.settings) as recognizer:
        shots = (rig.shoot(*pose) for pose in poses)
        results = [recognizer.process(image, depth=d if depth else None) for image, d in shots]
    return [next((t for t in result.objects if t.name == "tea"), None) for result in results]


def assert_poses(rig, things, poses):
    for thing, (place, turn) in zip(things, poses, strict=True):
        assert miss(thing.position, place) < 0.02
        assert degrees_off(thing.orientation, rig.rotation(turn)) < 5
        assert thing.extent == pytest.approx((0.15, 0.2), rel=0.03)


STEPS = np.linspace(-1, 1, 25)
PATHS = {
    "turning to 45 degrees": [((0, 0, 0.6), (0, 22.5 * (1 + s), 0)) for s in STEPS],
    "tipping through face on": [((0.1, 0, 0.7), (45 * s, 0, 0)) for s in STEPS],
    "crossing the axis face on": [((0.15 * s, 0, 0.7), (0, 0, 0)) for s in STEPS],
    "crossing the axis far off, slanted": [((0.25 * s, 0, 1.2), (0, 15, 0)) for s in STEPS],
    "crossing the axis at 45 degrees": [((0.15 * s, 0.05, 0.7), (31, 31, 10)) for s in STEPS],
}


@pytest.mark.parametrize("path", PATHS)
def test_a_print_of_known_size_has_its_pose_without_depth(rig, path):
    rig.teach(sized=True)
    assert_poses(rig, follow(rig, PATHS[path]), PATHS[path])


def test_the_pose_refers_to_the_first_view_while_a_slanted_one_is_followed(rig):
    rig.teach(sized=True)
    rig.teach(sized=True, turn=(0, 45, 0))
    poses = [((0.05, 0.02, 0.4), (0, 45, 0))] * 3
    assert_poses(rig, follow(rig, poses), poses)


@pytest.mark.parametrize(("taught", "depth"), [((0, 0, 20), False), ((35, 10, 20), True)])
def test_a_view_may_be_askew_and_with_depth_even_slanted(rig, taught, depth):
    rig.teach(sized=not depth, turn=taught)
    poses = [(PLACE, (25, 0, 0))] * 3
    assert_poses(rig, follow(rig, poses, depth=depth), poses)


def test_without_a_size_or_depth_there_is_an_orientation_alone(rig):
    rig.teach(sized=False)
    [thing] = follow(rig, [(PLACE, TURN)])
    assert (thing.position, thing.extent) == (None, None)
    assert degrees_off(thing.orientation, rig.rotation(TURN)) < 5


def test_a_size_that_depth_measured_serves_a_later_run_without_depth(rig):
    rig.teach(sized=False)
    poses = [(PLACE, TURN)] * 6
    assert_poses(rig, follow(rig, poses, depth=True, learn=True), poses)
    assert miss(follow(rig, [((0.1, 0, 0.9), (0, 0, 0))])[0].position, (0.1, 0, 0.9)) < 0.02


def test_what_was_learned_has_a_position_by_its_size_but_no_orientation(rig):
    with foveate.Recognizer(rig.db, settings=rig.settings) as recognizer:
        results = [recognizer.process(rig.shoot((x, 0, 0.6))[0]) for x in 0.05 * STEPS]
    thing = min(results[-1].objects, key=lambda thing: abs(thing.bearing[0] - 5))
    with foveate.Database(rig.db) as db:
        db.rename(thing.id, "tea")
        db.set_size("tea", rig.size)
    thing = follow(rig, [((0.1, 0.05, 0.9), (0, 0, 0))] * 8)[-1]
    assert miss(thing.position, (0.1, 0.05, 0.9)) < 0.05
    assert thing.orientation is None


def test_a_plain_thing_is_placed_by_its_size_unless_the_border_cuts_it(rig):
    def ball(x, z):
        image = np.full((480, 640, 3), 190, np.uint8)
        centre = round(320 + 570 * x / z), 240
        return cv2.circle(image, centre, round(570 * 0.04 / z), (20, 120, 240), -1, cv2.LINE_AA)

    with foveate.Database(rig.db) as db:
        db.teach("ball", ball(0, 0.4))
        db.set_size("ball", 0.08)
    with foveate.Recognizer(rig.db, learn=False, settings=rig.settings) as recognizer:
        places = [0.2] * 10 + [*np.linspace(0.2, 0.27, 10)]
        results = [recognizer.process(ball(x, 0.5)) for x in places]
    assert miss(results[9].objects[0].position, (0.2, 0, 0.5)) < 0.05
    assert results[-1].objects[0].position is None


def test_a_size_from_the_command_line_places_the_object_in_a_run(rig, tmp_path):
    rig.teach(sized=False)
    cv2.imwrite(tmp_path / "frame.png", rig.shoot(PLACE, TURN)[0])
    run = f"run frame.png --field-of-view {rig.field_of_view} --headless --no-learn --jsonl -"
    for command in "objects size tea 0.2", run:
        arguments = [sys.executable, "-m", "foveate", *command.split(), "--db", rig.db]
        output = subprocess.check_output(arguments, cwd=tmp_path)
    assert_poses(rig, msgspec.json.decode(output, type=foveate.Result).objects, [(PLACE, TURN)])


def test_missing_optics_are_named_once(rig, caplog):
    rig.teach(sized=True)
    image, depth = rig.shoot(PLACE)
    with foveate.Recognizer(rig.db, learn=False) as recognizer:
        for given in None, None, depth, depth:
            assert recognizer.process(image, depth=given).objects[0].position is None
    assert [message.partition(" needs the camera's optics")[0] for message in caplog.messages] == [
        "A position from an object's size",
        "Depth",
    ]


def test_events_name_the_object_and_its_box(rig):
    rig.teach(sized=False)
    with foveate.Recognizer(rig.db, learn=False, camera="hall") as recognizer:
        first = recognizer.process(rig.shoot(PLACE)[0])
        rest = [recognizer.process(np.zeros((480, 640, 3), np.uint8)) for _ in range(35)]
    boxes = [thing.box for result in [first, *rest] for thing in result.objects]
    events = [(e.type, e.name, e.box) for result in [first, *rest] for e in result.events]
    assert events == [("appeared", "tea", boxes[0]), ("lost", "tea", boxes[-1])]
    assert first.camera == "hall"


@pytest.mark.parametrize("turn", [(0, 0, 0), (10, -40, 25), (0, 0, 180), (0, 180, 0)])
def test_a_quaternion_is_in_the_order_of_ros(rig, turn):
    half, axis = np.radians(np.linalg.norm(turn)) / 2, np.divide(turn, np.linalg.norm(turn) or 1)
    quaternion = quaternion_of(rig.rotation(turn))
    assert abs(np.dot(quaternion, [*axis * np.sin(half), np.cos(half)])) == pytest.approx(1, 1e-3)
    assert rotation_of(quaternion) == pytest.approx(rig.rotation(turn), abs=1e-3)


@pytest.mark.parametrize(("mirror", "rotate"), [(False, 90), (True, 90), (True, 0), (False, 180)])
def test_a_position_is_turned_back_into_the_mounted_cameras_frame(mirror, rotate):
    """With the mirror undone, the camera saw the thing to its right and a little down."""
    offset = (0.3 + 0.1j) * 1j ** (rotate // 90)
    thing = Sighting(1, None, 1, 1.0, (0, 0, 1, 1), [], position=(offset.real, offset.imag, 1))
    position, _ = in_camera_frame(thing, CameraSettings(mirror=mirror, rotate=rotate))
    assert position == pytest.approx((0.3, 0.1, 1))


def test_a_live_program_gets_positions_and_its_recording_replays_them(rig, tmp_path, caplog):
    """The camera lies on its side, so depth and calibration must be turned with the picture."""
    rosbag2 = pytest.importorskip("rosbags.rosbag2")
    rig.teach(sized=False)
    image, depth = (np.rot90(array) for array in rig.shoot(PLACE, TURN))
    info = CameraInfo(480, 640, np.array([[570, 0, 239.5], [0, 570, 319.5], [0, 0, 1]]))
    settings = {"source": {"record": tmp_path / "film.mkv"}, "output": {"bag": tmp_path / "bag"}}
    frames, things = LiveFrames(), []
    with foveate.watch(frames, rig.db, learn=False, rotate=90, settings=settings) as results:
        for number, given in enumerate([depth / 1000, depth, depth[::2, ::2]], 1):
            header = Header(number * 10**8, "eye")
            frames.put(image, depth=given, camera_info=info, header=header, missed=2)
            result = next(results)
            things += result.objects
        frames.close()
        assert not list(results)
    assert_poses(rig, things[:2], [(PLACE, TURN)] * 2)
    assert things[2].position is None
    assert result.dropped >= 4
    assert "The depth is 240×320 and the picture 480×640" in caplog.text

    with rosbag2.Reader(tmp_path / "bag") as bag:
        firsts = {}
        for connection, _, data in bag.messages():
            message = message_types().deserialize_cdr(data, connection.msgtype)
            firsts.setdefault(connection.topic, message.detections[:1])
    for topic in "/foveate/detections", "/foveate/detections_3d":
        point = firsts[topic][0].results[0].pose.pose.position
        assert miss((-point.y, point.x, point.z), PLACE) < 0.02

    command = "run film.mkv --depth film-depth --no-learn --headless --jsonl - --db objects.db"
    replay = subprocess.run(
        [sys.executable, "-m", "foveate", *command.split()], cwd=tmp_path, capture_output=True
    )
    first, _, last = (json.loads(line)["objects"][0] for line in replay.stdout.splitlines())
    assert first["position"] == pytest.approx(things[0].position, abs=0.001)
    assert "position" not in last
    assert b"Frame 2 of film.mkv has no partner in film-depth" in replay.stderr
