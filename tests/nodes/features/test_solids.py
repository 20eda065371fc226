import numpy as np
import pytest

from foveate import Settings
from foveate.kernels.geometry.boxes import box_of
from foveate.kernels.geometry.homography import rectangle
from foveate.nodes.capture.sources.depth_folder import read_depth
from foveate.nodes.capture.sources.images import read_image
from foveate.nodes.features.segmentation import Segment
from foveate.nodes.features.solids import Solids
from foveate.nodes.features.stage import FeatureStage
from foveate.stream.messages import Attended, Fixation, Frame, Scene


def masks(objectness):
    return lambda prompt: Segment(prompt, objectness, 0.0, {})


@pytest.mark.parametrize("shrunk", [1, 2])
@pytest.mark.parametrize(("part", "grows"), [(0.5, True), (0.85, False)])
def test_a_doubtful_part_grows_to_its_solid_and_no_further(shrunk, part, grows):
    depth = np.full((480, 640), 2000, np.uint16)
    depth[100:300, 200:300], depth[100:300, 300:400] = 800, 1200  # side by side in the picture
    solids = Solids(depth, np.zeros((480 // shrunk, 640 // shrunk, 3), np.uint8))
    label = np.array([220, 150, 280, 200])
    found = solids.completed(masks(part)(rectangle(*label / shrunk)), masks(0.88))
    expected = (200, 100, 300, 300) if grows else label
    assert shrunk * box_of(found.outline) == pytest.approx(expected, abs=4)


def test_a_real_glare_becomes_its_plate_where_there_is_depth(data):
    picture = read_image(data / "depth" / "colour" / "4.jpg")
    scene = Scene(picture, (640, 480), -1, np.zeros((1, 1, 2)), np.eye(3), 0.03)
    glare = Fixation("segment", 278, 95, 9, np.zeros(42), outline=rectangle(269, 87, 287, 103))
    stage, boxes = FeatureStage(Settings()), []
    for depth in None, read_depth(data / "depth" / "depth" / "4.png"):
        described = stage.step(Attended(Frame(0, 0.0, picture, depth=depth), scene, [glare]))
        boxes.append(box_of(described.regions[0].outline))
    assert boxes[0][2] - boxes[0][0] < 30
    assert boxes[1] == pytest.approx((234, 85, 336, 153), abs=8)
