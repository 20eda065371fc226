import pytest

from foveate import Settings
from foveate.archive.job import Job, stage_settings
from foveate.archive.recordings import Piece, Recording
from foveate.archive.scanning import Scanner
from foveate.nodes.features.stage import FeatureStage


@pytest.fixture(scope="module")
def scan(archive):
    recording = Recording(str(archive.film), "film", seconds=100, seekable=True)
    with Scanner(Job(stage_settings(Settings()), str(archive.db), (), pictures=False)) as scanner:
        yield lambda *span: [find.visit for find in scanner.scan(Piece(recording, *span)).finds]


def test_a_thing_is_followed_back_to_before_it_was_first_looked_at(scan):
    [visit] = scan(4.5, 6)
    assert (visit.name, visit.start, visit.end) == ("tea", 3.0, 6.0)


def test_a_picture_that_stands_still_is_seldom_looked_at(scan, monkeypatch):
    steps, step = [], FeatureStage.step
    monkeypatch.setattr(
        FeatureStage, "step", lambda *given: steps.append(given[1].scene) or step(*given)
    )
    [visit] = scan(25, 55)
    assert (visit.start, visit.end) == (23, 55)
    assert sum(not scene.resting for scene in steps) < len(steps) / 2


def test_earlier_pieces_leave_no_trace(scan):
    first = scan(2, 5)
    scan(19, 22)
    assert scan(2, 5) == first != []
