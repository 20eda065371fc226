import numpy as np
import pytest

from foveate.kernels.geometry.homography import rectangle
from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.database.store import Store
from foveate.nodes.database.view import View
from foveate.nodes.recognition.learning.merging import Merging
from foveate.nodes.recognition.tracking.tracker import Tracker
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.settings import StageSettings

SQUARE = rectangle(0, 0, 9, 9)


@pytest.fixture
def parts(tmp_path):
    """Two unnamed objects, and a track that has just learned the second."""
    settings = StageSettings()
    with Store(tmp_path / "objects.db", mode="create") as store:
        catalog, tracker = Catalog(store, settings.search), Tracker(settings.video, [], 1)
        for level in 0, 255:
            image = np.full((10, 10, 3), level, np.uint8)
            catalog.add_object(View(image, SQUARE, Keypoints.empty(), np.zeros(42, np.float32)))
        track = tracker.start(SQUARE)
        tracker.name(track, 2, 0.9)
        track.first_visit = True
        yield Merging(catalog, tracker), track


@pytest.mark.parametrize(("times", "id_"), [((1, 1), 2), ((1, 60), 2), ((1, 2), 1)])
def test_a_merge_needs_two_proofs_from_different_frames_close_in_time(parts, times, id_):
    merging, track = parts
    for time in times:
        merging.prove(1, 2, time)
    assert track.object_id == id_


def test_a_merge_does_not_count_as_seeing_a_thing_again(parts):
    merging, track = parts
    for time in 1, 2:
        merging.prove(1, 2, time)
    assert (track.object_id, track.first_visit) == (1, True)
