"""`foveate evaluate`, and the measures behind it."""

import json
import subprocess
import sys

import cv2
import numpy as np
import pytest

from foveate.experiments import invariance
from foveate.experiments.labels import read_labels
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste


def evaluate(*arguments):
    command = [sys.executable, "-m", "foveate", "evaluate", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def save_scene(path, seed, angle=0):
    image = np.full((480, 640, 3), 120, np.uint8)
    paste(image, draw_package(seed), 320, 240, angle, 1.5)
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), image)


@pytest.mark.parametrize("transform", invariance.RIGID + invariance.SCALINGS, ids=lambda t: t.name)
def test_undoing_a_transform_finds_the_original_place(transform):
    canvas = cv2.circle(np.zeros((840, 840), np.uint8), (300, 250), 20, 255, cv2.FILLED)
    moments = cv2.moments(transform.apply(canvas))
    centre = np.array([[moments["m10"], moments["m01"]]]) / moments["m00"]
    assert np.abs(centre - (300, 250)).max() > 0.9
    np.testing.assert_allclose(transform.undo(centre), [(300, 250)], atol=0.05)


def test_gross_error_and_drift_are_the_papers():
    original = np.array([(0, 0), (100, 0), (200, 0), (300, 0), (400, 0)])
    moved = original + np.array([(0, 1), (0, 2), (0, 3), (0, 17), (0, 18)])
    assert invariance.compare(original, moved) == invariance.Errors(20, 3)
    assert invariance.compare(original, moved[:2]) == invariance.Errors(60, None)
    assert invariance.compare(original, moved[:0]) == invariance.Errors(100, None)
    assert invariance.distinct_places(np.vstack([original, moved])) == 6


def test_invariance_gives_a_table_json_and_a_plot(tmp_path):
    image = draw_room(1)
    paste(image, draw_package(1), 300, 250)
    cv2.imwrite(str(tmp_path / "room.png"), image)
    done = evaluate("invariance", tmp_path, "--json", "-", "--plot", tmp_path / "plot.png")
    itti, safe = json.loads(done.stdout)
    assert (done.returncode, safe["model"], len(safe["transforms"])) == (0, "safe", 14)
    assert safe["rigid"]["gross_error_percent"] < 4 < itti["rigid"]["gross_error_percent"]
    assert f"{itti['rigid']['gross_error_percent']:.2f}%" in done.stderr
    assert cv2.imread(str(tmp_path / "plot.png")).std() > 10


def test_pruning_scores_five_conditions_against_the_labels(tmp_path):
    for seed in range(3):
        save_scene(tmp_path / "train" / f"package {seed}" / "1.png", seed)
        save_scene(tmp_path / "test" / f"{seed}.png", seed, angle=8)
    # The third label is wrong, so that photo's matches must count as wrong.
    (tmp_path / "labels.csv").write_text("photo,names\n0.png,package 0\n1.png,package 1\n2.png,x\n")
    outputs = "--json", tmp_path / "out.json", "--plot", tmp_path / "plot.svg"
    done = evaluate("pruning", tmp_path / "train", tmp_path / "test", *outputs)
    assert done.returncode == 0, done.stderr
    result = json.loads((tmp_path / "out.json").read_text())
    assert (result["attempts"], len(result["rows"]), len(result["t_tests"])) == (15, 5, 10)
    for row in result["rows"]:
        assert 0 < row["correct"] < row["successful"] <= 15
        assert row["method_score"] == pytest.approx(row["correct"] ** 2 / 15 / row["successful"])
        assert row["condition"] in done.stdout
    whole, attention, ordered, _, _ = result["rows"]
    assert whole["successful"] == 15
    assert ordered["comparisons"] < attention["comparisons"]
    assert "<svg" in (tmp_path / "plot.svg").read_text()


@pytest.mark.parametrize("names", ["green tea,book", '"green tea, book"', "green tea,,book,"])
def test_no_label_is_lost_after_a_comma(tmp_path, names):
    (tmp_path / "labels.csv").write_text(f"photo,names\np2.jpg,{names}\n")
    labels = read_labels(tmp_path / "labels.csv", tmp_path, {"green tea", "book"})
    assert labels == {tmp_path / "p2.jpg": {"green tea", "book"}}


def test_labels_are_read_as_a_spreadsheet_saves_them(tmp_path):
    text = '\ufeffphoto,names\r\na.jpg,green tea\r\n\r\nb.jpg,"tin jar"\r\nc.jpg\r\n,\r\n'
    (tmp_path / "labels.csv").write_bytes(text.encode())
    labels = read_labels(tmp_path / "labels.csv", tmp_path, {"green tea", "tin"})
    assert [sorted(names) for names in labels.values()] == [["green tea"], ["jar", "tin"], []]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["invariance", "empty"], "no pictures"),
        (["invariance", "black.png"], "anything to attend to"),
        (["invariance", "black.png", "--plot", "black.png"], "in use as an input"),
        (["invariance", "black.png", "--json", "no/where.json"], "no folder"),
        (["pruning", "train", "test"], "name them alike"),
        (["pruning", "train", "missing"], "missing"),
        (["pruning", "train", "test", "--labels", "black.png"], "not a CSV"),
    ],
)
def test_bad_input_is_one_sentence(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    cv2.imwrite("black.png", np.zeros((40, 40), np.uint8))
    save_scene(tmp_path / "train" / "tea.png", 0)
    save_scene(tmp_path / "test" / "0.png", 0)
    done = evaluate(*arguments)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert cause in done.stderr
