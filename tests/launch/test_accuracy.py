"""`foveate evaluate accuracy`: its figures, its labels and its runs."""

import json
import subprocess
import sys

import cv2
import pytest

import foveate
from foveate.experiments.labels import Label, read_label_files
from foveate.experiments.scoring import IdScores, NameScores, Scorer
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste
from foveate.stream.results import Event, Result, Sighting

LEFT, MIDDLE, RIGHT = ((x, 0, x + 100, 100) for x in (0, 200, 400))
BOXES = "name,x0,y0,x1,y1,required\n"


def result(*reports, events=()):
    """A report is (id, box), and then optionally its name and confidence."""

    def sighting(id_, box, name=None, confidence=0.9):
        return Sighting(id_, name, 0, confidence, box, [])

    return Result(0, 0, (640, 480), [sighting(*report) for report in reports], [], list(events))


def test_ids_are_scored_as_worked_out_on_paper():
    scorer, both = Scorer(), [Label("tea", LEFT), Label("jam", MIDDLE)]
    scorer.add(result((1, LEFT), (2, MIDDLE)), both)
    scorer.add(result((1, LEFT), (2, MIDDLE), (1, RIGHT)), both)  # 1 also strays
    scorer.add(result((3, LEFT), (1, MIDDLE)), both)  # a second id, and a mix-up
    scorer.add(result((1, LEFT), (9, RIGHT)), both)  # jam is missed
    scorer.add(result((8, LEFT)))
    accuracy = scorer.accuracy()
    assert accuracy.ids == IdScores(7 / 8, 5 / 8, 7 / 8, 6 / 7, 1.5, 2)
    assert (accuracy.pictures, accuracy.names) == (4, None)
    assert [(o.name, o.outlined, o.ids) for o in accuracy.objects] == [
        ("jam", 3, [2]),
        ("tea", 4, [1, 3]),
    ]


def test_one_id_on_two_objects_is_the_identity_of_only_one():
    scorer = Scorer()
    scorer.add(result((1, LEFT), (1, MIDDLE)), [Label("tea", LEFT), Label("jam", MIDDLE)])
    assert scorer.accuracy().ids.identity == 0.5


def test_an_id_that_is_merged_later_counts_as_its_heir():
    scorer = Scorer()
    for id_ in 1, 2, 3:
        scorer.add(result((id_, LEFT)), [Label("tea", LEFT)])
    scorer.add(result(events=[Event("merged", 3, into=2), Event("merged", 2, into=1)]))
    assert scorer.accuracy().ids == IdScores(1, 1, 1, 1, 1, 0)


@pytest.mark.parametrize(("width", "outlined"), [(50, 1), (49, 0), (200, 1), (201, 0)])
def test_a_report_outlines_a_label_from_half_their_union(width, outlined):
    scorer = Scorer()
    scorer.add(result((1, (0, 0, width, 100))), [Label("tea", LEFT)])
    assert scorer.accuracy().ids.outlined == outlined


def test_names_are_scored_as_worked_out_on_paper():
    scorer = Scorer({"tea", "jam"})
    labels = [Label("tea", LEFT), Label("jam", MIDDLE), Label("stranger", RIGHT)]
    scorer.add(result((1, LEFT, "tea"), (1, LEFT, "tea"), (2, MIDDLE, "jam")), labels)
    scorer.add(result((1, LEFT, "tea"), (2, (400, 0, 420, 20), "jam")), labels)
    scorer.add(result((7, LEFT)), [Label("tea", LEFT, required=False)])
    assert scorer.accuracy().names == NameScores(3 / 5, 3 / 4, pytest.approx(2 / 3), 1 / 2)


@pytest.mark.parametrize(("top", "precision"), [(False, 0.5), (True, 1)])
def test_without_boxes_a_name_counts_once_and_top_keeps_the_most_confident(top, precision):
    scorer = Scorer({"tea", "jam"}, top=top)
    reports = (2, MIDDLE, "jam", 0.8), (1, LEFT, "tea", 0.9), (1, RIGHT, "tea", 0.7)
    scorer.add(result(*reports), [Label("tea")])
    accuracy = scorer.accuracy(has_boxes=False)
    assert (accuracy.names.precision, accuracy.names.recall, accuracy.ids) == (precision, 1, None)


def test_films_are_taken_in_order_and_a_frame_may_be_labelled_as_empty(tmp_path):
    for number in 10, 2:
        (tmp_path / f"{number}.mp4").touch()
        (tmp_path / f"{number}.csv").write_text(f"frame,{BOXES}5,tea,0,0,100,100,0\n9\n,,,\n")
    first, second = read_label_files(tmp_path, set())
    assert (first.video.name, second.video.name) == ("2.mp4", "10.mp4")
    assert first.labels == {5: [Label("tea", LEFT, False)], 9: []}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs rows under the header"),
        ("frame,name\n1,tea\n", "needs rows under the header"),
        (f"frame,{BOXES}-1,tea,0,0,9,9\n", "row 2: the frame must be"),
        (f"frame,{BOXES}1,tea,0,0,9\n", "must be numbers"),
        (f"frame,{BOXES}1,tea,50,50,9,9\n", "top left"),
        (f"frame,{BOXES}1,tea,0,0,nan,9\n", "top left"),
        (f"frame,{BOXES}1,,0,0,9,9\n", "no name"),
        (f"frame,{BOXES}1,tea,0,0,9,9,no\n", "0 or 1"),
        (f"photo,{BOXES}b.jpg,tea,0,0,9,9\n", "b.jpg, which is not there"),
        ("photo,names\na.mp4,tea\n", "give --teach or --db"),
    ],
)
def test_bad_labels_are_refused_before_the_run(tmp_path, text, cause):
    (tmp_path / "a.mp4").touch()
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(foveate.InputError, match=cause):
        foveate.measure_accuracy(tmp_path)


@pytest.fixture
def shelf(tmp_path):
    """Two packages to teach, and a photo of each. The second photo has the wrong label."""
    rows = []
    for folder in "teach", "photos":
        (tmp_path / folder).mkdir()
    for seed, name in (5, "tea"), (12, "green jam"):
        cv2.imwrite(str(tmp_path / "teach" / f"{name}.png"), draw_package(seed))
        room = draw_room(seed)
        box = paste(room, draw_package(seed), 300, 250, 10, 1.2)
        cv2.imwrite(str(tmp_path / "photos" / f"{seed}.png"), room)
        rows.append(f"{seed}.png,tea,{','.join(map(str, box))}\n")
    (tmp_path / "boxes.csv").write_text(f"photo,{BOXES}{''.join(rows)}")
    return tmp_path


def test_the_command_teaches_scores_and_leaves_nothing_behind(shelf):
    (shelf / "robot.toml").write_text("output.jsonl = 'kept.jsonl'")
    before = set(shelf.rglob("*"))
    command = [sys.executable, "-m", "foveate", "evaluate", "accuracy", ".", "--json", "-"]
    done = subprocess.run(
        [*command, "--config", "robot.toml"], capture_output=True, text=True, cwd=shelf
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["names"]["f1"] == 0.5
    assert "0.500" in done.stderr
    assert set(shelf.rglob("*")) == before


def test_a_database_is_measured_on_frames_and_left_as_it_is(shelf):
    with foveate.Database(db := shelf / "own.db") as database:
        database.teach("tea", draw_package(5))
    before = db.read_bytes()
    (shelf / "names.csv").write_text("photo,names\n5.png,tea\n12.png,jam\n")
    assert foveate.measure_accuracy(shelf / "names.csv", db=db).names == NameScores(1, 1, 1, 0)
    (shelf / "photos.csv").write_text(f"frame,{BOXES}2,tea,0,0,9,9\n")
    with pytest.raises(foveate.InputError, match="frame 2, after its video's end"):
        foveate.measure_accuracy(shelf / "photos.csv", db=db)
    assert db.read_bytes() == before


@pytest.mark.parametrize(
    ("missing", "arguments"),
    [("scipy", "pruning teach photos"), ("matplotlib", "invariance photos --plot plot.png")],
)
def test_a_missing_extra_is_named_before_the_work(shelf, missing, arguments):
    code = f"import sys; sys.modules['{missing}'] = None; from foveate.cli import main; main()"
    command = [sys.executable, "-c", code, "evaluate", *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, cwd=shelf)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert done.stderr.endswith(f"{sys.executable} -m pip install {missing}\n")
