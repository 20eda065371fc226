import cv2
import numpy as np
import pytest

from foveate.kernels.geometry.homography import project, rectangle
from foveate.kernels.geometry.polygons import area, inside
from foveate.kernels.sift.detect import sift
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste
from foveate.nodes.capture.sources.drawn_things import draw_cup, draw_orange, draw_pen
from foveate.nodes.database.view import cut_view, focus
from foveate.nodes.features.embedding import VECTOR
from foveate.nodes.photos.teach import make_view
from foveate.nodes.settings import StageSettings
from foveate.nodes.settings.weights import WeightsSettings
from foveate.stream.errors import InputError

SETTINGS = StageSettings()
PACKAGE = draw_package(0, (150, 200))
MASK_ERROR = 0.1  # of the area; the network rounds corners off


def on(background, angle=0):
    return background, paste(background, PACKAGE, 300, 250, angle)


def assert_outlines_the_package(view, error=0.06):
    assert area(view.outline) == pytest.approx(150 * 200, rel=error)
    assert inside(view.outline, view.keypoints.xy).all()
    assert len(view.keypoints) > 100
    assert view.taught
    assert not focus(view.outline, view.taught).any()


@pytest.mark.parametrize("colour", [(255, 255, 255), (0, 0, 0), (200, 120, 60)])
def test_a_plain_background_is_left_out(colour):
    photo, _ = on(np.full((480, 640, 3), colour, np.uint8), angle=25)
    noisy = cv2.imdecode(cv2.imencode(".jpg", photo)[1], cv2.IMREAD_COLOR)
    assert_outlines_the_package(make_view(noisy, None, SETTINGS))


def test_a_sheet_of_paper_in_uneven_light_is_a_plain_background():
    shading = np.linspace(150, 220, 640)[:, None] * np.linspace(1, 0.85, 480)[:, None, None]
    paper = shading + np.random.default_rng(0).normal(0, 3, (480, 640, 3))
    assert_outlines_the_package(make_view(on(paper.astype(np.uint8), 25)[0], None, SETTINGS))


@pytest.mark.parametrize("margin", [0, 27, 60])
def test_a_box_gives_the_object_and_not_the_room_around_it(margin):
    photo, box = on(draw_room(0))
    box = np.add(box, (-margin, -margin, margin, margin))
    assert_outlines_the_package(make_view(photo, box, SETTINGS), MASK_ERROR)


def test_a_box_in_the_corner_bounds_it_too():
    photo = draw_room(0)
    assert_outlines_the_package(
        make_view(photo, paste(photo, PACKAGE, 75, 100), SETTINGS), MASK_ERROR
    )


def test_what_is_transparent_is_neither_outlined_nor_stored():
    photo = cv2.cvtColor(on(draw_room(0))[0], cv2.COLOR_BGR2BGRA)
    photo[..., 3] = 0
    photo[150:350, 225:375, 3] = 255
    view = make_view(photo, None, SETTINGS)
    assert_outlines_the_package(view)
    assert (view.image[:4] == 128).all()


@pytest.mark.parametrize("code", [cv2.COLOR_BGR2BGRA, cv2.COLOR_BGR2GRAY])
def test_the_subject_is_cut_out_of_a_room_even_if_opaque_or_grey(code):
    photo = cv2.cvtColor(on(draw_room(0))[0], code)
    assert_outlines_the_package(make_view(photo, None, SETTINGS), MASK_ERROR)


@pytest.mark.parametrize("draw", [draw_cup, draw_orange, draw_pen])
def test_a_plain_thing_is_cut_out_of_a_roomy_box(draw):
    photo, sprite = draw_room(0), draw()
    view = make_view(photo, np.add(paste(photo, sprite, 320, 390), (-27, -27, 27, 27)), SETTINGS)
    assert np.ptp(view.outline, axis=0) == pytest.approx(sprite.shape[1::-1], abs=10)
    assert VECTOR in view.embeddings


def test_without_the_network_a_room_is_taken_whole_and_a_plain_thing_is_refused():
    photo, offline = on(draw_room(0))[0], StageSettings(weights=WeightsSettings(enabled=False))
    view = make_view(photo, None, offline)
    assert view.image.shape == photo.shape
    assert focus(view.outline, view.taught).all()
    with pytest.raises(InputError, match="texture"):
        make_view(photo, (500, 20, 600, 120), offline)


@pytest.mark.parametrize("size", [(2400, 3200), (1001, 1333), (1777, 999)])
def test_a_large_photo_gives_a_bounded_view(size):
    view = make_view(draw_package(0, size)[40:-40, 40:-40], None, SETTINGS)
    assert max(view.image.shape) <= 1.04 * SETTINGS.search.view_side
    assert len(view.keypoints) <= 2000


@pytest.mark.parametrize(
    ("image", "box", "cause"),
    [
        (np.zeros((90, 90, 3), np.uint8), None, "blank"),
        (np.zeros((1, 1, 3), np.uint8), None, "blank"),
        (np.zeros((2, 3000, 3), np.uint8), None, "blank"),
        (np.zeros((90, 90, 4), np.uint8), None, "transparent"),
        (PACKAGE, (50, 50, 20, 90), "box"),
        (PACKAGE, (200, 0, 300, 90), "box"),
        (PACKAGE, (0, 0, float("nan"), 90), "box"),
        (PACKAGE, (0, 0, 90), "box"),
        (PACKAGE.astype(float), None, "uint8"),
    ],
)
def test_what_cannot_be_taught_is_refused_with_its_cause(image, box, cause):
    with pytest.raises(InputError, match=cause):
        make_view(image, box, SETTINGS)


def test_a_cut_view_maps_back_onto_its_picture():
    photo = on(draw_room(0))[0]
    keypoints, outline = (
        sift(cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY)),
        rectangle(250, 200, 700, 300),
    )
    view, pose = cut_view(photo, outline, keypoints, np.zeros(42))
    np.testing.assert_allclose(project(pose, view.outline), rectangle(250, 200, 639.5, 300))
    expected = keypoints.xy[inside(outline, keypoints.xy)]
    np.testing.assert_allclose(project(pose, view.keypoints.xy), expected, atol=1e-3)
    x, y = pose[:2, 2].astype(int)
    assert (view.image[0, 0] == photo[y, x]).all()
