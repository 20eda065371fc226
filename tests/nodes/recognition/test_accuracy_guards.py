"""Floors under the figures of `foveate evaluate accuracy`. `pytest -s` prints the figures.

Each floor lies well below its figure, so that it catches a break and not another processor.
"""

import math

import cv2
import numpy as np
import pytest

import foveate
from foveate.nodes.capture.sources.drawn import box_around, draw_package, draw_room, paste
from foveate.nodes.capture.sources.drawn_things import draw_cup, draw_orange, draw_pen

SIZE, ROOM = (640, 480), (1100, 600)
SECONDS = 6
SETTLED = 1.0  # seconds for which a thing is whole in view before it is required
TEA, CUP, ORANGE, PEN = draw_package(5), draw_cup(), draw_orange(), draw_pen()


def things(studio, second):
    """Each thing's sprite and place in the room. The camera sees the solids from changing sides."""
    side = 20 * math.sin(math.tau * second / SECONDS)
    box = cv2.cvtColor(studio.turned("box", 45 + side)[::-1], cv2.COLOR_BGRA2RGBA)  # other print
    return {
        "tin": (studio.turned("tin", side), 335, 240),
        "box": (box, 765, 240),
        "tea": (TEA, 550, 230),
        "cup": (CUP, 400, 430),
        "orange": (ORANGE, 700, 440),
        "pen": (PEN, 555, 480),
    }


def camera(second):
    """From the room to the frame: a hand pans to either side, and sways as it goes."""
    x = 550 - 190 * math.sin(math.tau * second / SECONDS)
    y = 305 + 8 * math.sin(5 * second)
    pose = cv2.getRotationMatrix2D((x, y), 3 * math.sin(2 * second), 1.05 + 0.05 * math.sin(second))
    pose[:, 2] += SIZE[0] / 2 - x, SIZE[1] / 2 - y
    return pose


def film(studio, folder, rate, blur=0):
    """Write a video and its labels. `blur` is the pixels of a smear along the pan."""
    room, rows, since = draw_room(2, ROOM), ["frame,name,x0,y0,x1,y1,required"], {}
    video = cv2.VideoWriter(str(folder / "pan.avi"), cv2.VideoWriter.fourcc(*"MJPG"), rate, SIZE)
    for number in range(SECONDS * rate):
        second, scene = number / rate, room.copy()
        pose = camera(second)
        for name, (sprite, x, y) in things(studio, second).items():
            left, top, _, _ = paste(scene, sprite, x, y)
            solid = cv2.findNonZero(sprite[..., 3]).reshape(-1, 1, 2) + np.array([left, top])
            points = cv2.transform(solid, pose).reshape(-1, 2)
            x0, y0, x1, y1 = box_around(points, SIZE)
            if not (points.min() > 0 and (points < SIZE).all()):
                since.pop(name, None)
            required = second - since.setdefault(name, second) >= SETTLED
            if x1 > x0:
                rows.append(f"{number},{name},{x0},{y0},{x1},{y1},{required:d}")
        frame = cv2.warpAffine(scene, pose, SIZE, borderMode=cv2.BORDER_REFLECT)
        video.write(cv2.GaussianBlur(cv2.blur(frame, (blur, 1)), (0, 0), 1) if blur else frame)
    video.release()
    (folder / "pan.csv").write_text("\n".join(rows))


def measure(labels):
    accuracy = foveate.measure_accuracy(labels)
    print(accuracy)
    return accuracy


@pytest.mark.parametrize(("rate", "blur", "identity"), [(30, 0, 0.8), (15, 9, 0.75), (5, 0, 0.55)])
def test_a_moving_camera_learns_plain_and_solid_things(studio, tmp_path, rate, blur, identity):
    film(studio, tmp_path, rate, blur)
    ids = measure(tmp_path).ids
    assert ids.identity >= identity
    assert ids.precision >= 0.85
    assert ids.purity >= 0.9
    assert ids.ids_per_object <= 1.5
    assert ids.other_ids <= 3


def test_a_moving_camera_names_what_was_taught_through_blur_and_no_stranger(studio, tmp_path):
    film(studio, tmp_path, 15, 9)
    (tmp_path / "teach").mkdir()
    for name in "tin", "tea", "cup", "orange":
        cv2.imwrite(str(tmp_path / "teach" / f"{name}.png"), things(studio, 0)[name][0])
    names = measure(tmp_path).names
    assert names.recall >= 0.75
    assert names.precision >= 0.85
    assert names.strangers_named <= 0.15


@pytest.mark.parametrize(
    ("name", "identity", "precision"),
    [("cups", 0.75, 0.85), ("flask", 0.85, 0.85)],
)
def test_things_in_real_videos_are_learned_under_one_id_each(data, name, identity, precision):
    ids = measure(data / "inventory" / name).ids
    assert ids.identity >= identity
    assert ids.precision >= precision
    assert ids.other_ids <= 4


def test_taught_belongings_are_named_in_real_photos(data):
    names = measure(data / "belongings").names
    assert names.f1 >= 0.65
    assert names.precision >= 0.85
