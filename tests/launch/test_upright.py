"""`--mirror` and `--rotate`, and what else each way in must do for the camera."""

import json

import cv2
import numpy as np
import pytest

import foveate
from foveate.cli import build_app
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste
from foveate.nodes.capture.sources.opening import open_source
from foveate.nodes.settings.camera import CameraSettings
from foveate.nodes.settings.source import SourceSettings

WIDE_CALIBRATION = """
image_width: 1280
image_height: 720
camera_matrix: {data: [900, 0, 640, 0, 900, 360, 0, 0, 1]}
distortion_coefficients: {data: []}
"""
TURNED = {"mirror": True, "rotate": 90}


def by_command(*words):
    def results(frames, db, config):
        for number, frame in enumerate(frames):
            cv2.imwrite(str(config.with_name(f"{number}.bmp")), frame)
        out = config.with_name("out.jsonl")
        options = "--mirror", "--rotate", 90, "--db", db, "--config", config, "--jsonl", out
        build_app()([*map(str, (*words, config.parent, *options))], standalone_mode=False)
        return json.loads(out.read_text().splitlines()[-1])["objects"][0]["box"]

    return results


def by_recognizer(frames, db, config):
    with foveate.Recognizer(db, learn=False, settings=config, **TURNED) as recognizer:
        return [*map(recognizer.process, frames)][-1].objects[0].box


def by_function(name):
    def results(frames, db, config):
        *_, last = getattr(foveate, name)(frames, db, learn=False, settings=config, **TURNED)
        return last.objects[0].box

    return results


@pytest.mark.parametrize(
    ("way", "count"),
    [
        (by_command("run", "--headless", "--no-learn"), 20),
        (by_command("recognize"), 1),
        (by_recognizer, 20),
        (by_function("watch"), 20),
        (by_function("recognize"), 1),
    ],
)
def test_a_turned_mirror_is_undone_and_a_misfit_is_named_once(way, count, tmp_path, caplog):
    package, scene = draw_package(0, (150, 200)), draw_room(1)
    box = paste(scene, package, 200, 180)
    with foveate.Database(tmp_path / "objects.db") as database:
        database.teach("tea", package)
    (tmp_path / "eye.yaml").write_text(WIDE_CALIBRATION)
    (tmp_path / "eye.toml").write_text(f"camera.calibration = '{tmp_path / 'eye.yaml'}'")
    frames = [np.fliplr(np.rot90(scene))] * count
    assert way(frames, tmp_path / "objects.db", tmp_path / "eye.toml") == pytest.approx(box, abs=8)
    assert caplog.text.count("is for 1280×720 and does not fit 480×640") == 1


@pytest.mark.parametrize("degrees", [0, 90, 180, 270, -90])
def test_the_turn_is_clockwise_and_comes_before_the_recording(degrees, tmp_path):
    picture = draw_room(1, (64, 48))
    settings = SourceSettings(record=str(tmp_path / "run.mkv"))
    camera = CameraSettings(rotate=degrees)
    with open_source([picture], settings, report=print, camera=camera) as source:
        assert np.array_equal(source.read(60).image, np.rot90(picture, -degrees // 90))
    with open_source(tmp_path / "run.mkv", SourceSettings(), report=print) as source:
        assert np.array_equal(source.read(60).image, np.rot90(picture, -degrees // 90))


def test_only_quarter_turns_are_taken(tmp_path):
    with pytest.raises(foveate.InputError, match=r"camera\.rotate.*multiple of 90"):
        foveate.Recognizer(tmp_path / "objects.db", rotate=45)
