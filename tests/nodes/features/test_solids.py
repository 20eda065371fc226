from functools import partial

import numpy as np
import pytest

from foveate import Settings
from foveate.kernels.geometry.boxes import box_of
from foveate.kernels.geometry.homography import rectangle
from foveate.nodes.capture.sources.depth_folder import read_depth
from foveate.nodes.capture.sources.images import read_image
from foveate.nodes.features.segmentation import Segment, Segmenter
from foveate.nodes.features.solids import Solids


def masks(objectness):
    return lambda box: Segment(rectangle(*box), objectness, 0.0, {})


@pytest.mark.parametrize("shrunk", [1, 2])
@pytest.mark.parametrize(("part", "grows"), [(0.5, True), (0.85, False)])
def test_a_doubtful_part_grows_to_its_solid_and_no_further(shrunk, part, grows):
    depth = np.full((480, 640), 2000, np.uint16)
    depth[100:300, 200:300], depth[100:300, 300:400] = 800, 1200  # side by side in the picture
    solids = Solids(depth, np.zeros((480 // shrunk, 640 // shrunk, 3), np.uint8))
    label = np.array([220, 150, 280, 200])
    found = solids.completed(masks(part)(label / shrunk), masks(0.88))
    expected = (200, 100, 300, 300) if grows else label
    assert shrunk * box_of(found.outline) == pytest.approx(expected, abs=4)


def test_a_real_glare_becomes_its_plate(data):
    picture = read_image(data / "depth" / "colour" / "4.jpg")
    segment = partial(Segmenter(Settings()).segment, picture)
    solids = Solids(read_depth(data / "depth" / "depth" / "4.png"), picture)
    glare = segment(np.array([269.0, 87, 287, 103]))
    assert np.ptp(glare.outline[:, 0]) < 30
    assert box_of(solids.completed(glare, segment).outline) == pytest.approx(
        (234, 85, 336, 153), abs=8
    )
