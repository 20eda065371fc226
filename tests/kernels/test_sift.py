import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from foveate.kernels.sift.detect import sift
from foveate.kernels.sift.extrema import BORDER, find_extrema
from foveate.kernels.sift.scale_space import GREY_LEVEL, LAYERS, build_octaves, layer_sigma


def texture(seed, height=150, width=203):
    rng = np.random.default_rng(seed)
    field = sum(s * ndimage.gaussian_filter(rng.normal(size=(height, width)), s) for s in (2, 4, 8))
    return (128 + 45 * field / (field.std() + 1e-9)).clip(0, 255).astype(np.uint8)


def opencv(grey):
    points, descriptors = cv2.SIFT.create().detectAndCompute(grey, None)
    return cv2.KeyPoint.convert(points), descriptors, np.radians([p.angle for p in points])


def own(grey):
    points = sift(grey)
    return points.xy, points.descriptors.astype(np.float32), points.angle


def count_matches(detector, first, others):
    """Correct and all matches under the ratio test, given each other image's homography."""
    a, described, _ = detector(first)
    correct = total = 0
    for other, pose in others:
        b, candidates, _ = detector(other)
        squared = (candidates**2).sum(1) - 2 * described @ candidates.T
        squared += (described**2).sum(1)[:, None]
        best, second = np.partition(squared, 1)[:, :2].T
        passed = best < 0.8**2 * second
        moved = cv2.perspectiveTransform(a[passed][None], pose)[0]
        correct += (np.linalg.norm(moved - b[squared.argmin(1)[passed]], axis=1) < 3).sum()
        total += passed.sum()
    return correct, total


@pytest.mark.parametrize("upsample", [False, True])
def test_layers_are_gaussian_blurs(upsample):
    grey = texture(0)
    zoom = 1 + upsample
    start = cv2.resize(grey.astype(np.float32), None, fx=zoom, fy=zoom)
    for number, octave in enumerate(build_octaves(grey, upsample=upsample)[:2]):
        step = 2**number
        for layer in range(LAYERS):
            sigma = np.sqrt((layer_sigma(layer) * step) ** 2 - (0.5 * zoom) ** 2)
            wanted = ndimage.gaussian_filter(start, sigma, mode="mirror")[::step, ::step]
            got = octave.layers[layer, :, : octave.width] / GREY_LEVEL
            rows, columns = got.shape[0] - 12 * number, got.shape[1] - 12 * number
            assert abs(got[:rows, :columns] - wanted[:rows, :columns]).max() < 0.4


def test_extrema_are_those_of_a_plain_search():
    octave = build_octaves(texture(1, 300, 300), upsample=False)[0]
    dog = np.diff(octave.layers[..., : octave.width] / (255 * GREY_LEVEL), axis=0)
    extreme = (dog == ndimage.maximum_filter(dog, 3)) | (dog == ndimage.minimum_filter(dog, 3))
    xx, yy = (ndimage.correlate1d(dog, [1, -2, 1], axis) for axis in (2, 1))
    xy = np.gradient(np.gradient(dog, axis=1), axis=2)
    blob = (xx + yy) ** 2 < 8 * (xx * yy - xy**2)
    inner = np.zeros_like(extreme)
    inner[1:-1, BORDER + 1 : -BORDER - 1, BORDER + 1 : -BORDER - 1] = True
    found = find_extrema(octave, 0.04)[:, 2::-1]
    clear = np.argwhere(extreme & blob & inner & (abs(dog) > 0.04 / 3))
    assert len(clear) > 100
    assert (abs(clear[:, None] - found).max(2).min(1) < 1).mean() > 0.9
    assert (abs(found[:, None] - np.argwhere(extreme)).max(2).min(1) < 1.5).mean() > 0.98


def test_a_blob_is_located_between_pixels():
    y, x = np.mgrid[:80, :90]
    points = sift((30 + 200 * np.exp(-((x - 40.3) ** 2 + (y - 33.6) ** 2) / 50)).astype(np.uint8))
    assert points.xy[0] == pytest.approx((40.3, 33.6), abs=0.1)
    assert points.scale[0] == pytest.approx(5 / 2 ** (1 / 6), rel=0.05)


def test_angles_and_descriptors_agree_with_opencv():
    (a, ours, angles), (b, theirs, wanted) = own(texture(2)), opencv(texture(2))
    turn = abs(np.angle(np.exp(1j * (wanted[:, None] - angles))))
    pairs = np.argwhere((np.linalg.norm(b[:, None] - a, axis=2) < 0.7) & (turn < 0.15))
    assert len(pairs) > 0.8 * len(b)
    # OpenCV counts directions anticlockwise.
    theirs = theirs.reshape(-1, 16, 8)[..., -np.arange(8)].reshape(-1, 128)
    assert np.median((theirs[pairs[:, 0]] * ours[pairs[:, 1]]).sum(1)) / 512**2 > 0.98


def test_a_turned_and_shrunk_image_matches():
    grey = texture(3, 200, 200)
    pose = np.vstack([cv2.getRotationMatrix2D((100, 100), 50, 0.8), (0, 0, 1)])
    pair = [(cv2.warpPerspective(grey, pose, (200, 200)), pose)]
    correct, total = count_matches(own, grey, pair)
    assert correct >= 0.95 * count_matches(opencv, grey, pair)[0]
    assert correct > 0.9 * total


def test_mask_and_limit_choose_among_the_same_keypoints():
    grey = texture(4)
    mask = np.zeros_like(grey)
    mask[:, :100] = 1
    everything = sift(grey)
    assert np.array_equal(sift(grey, mask).table, everything[everything.xy[:, 0] < 99.5].table)
    assert np.array_equal(sift(grey, limit=20).descriptors, everything.descriptors[:20])


@given(st.integers(1, 70), st.integers(1, 140), st.integers(0, 99), st.booleans())
def test_any_size_gives_the_same_keypoints_whatever_came_before(height, width, seed, upsample):
    grey = texture(seed, height, width)
    first = sift(grey, upsample=upsample)
    sift(texture(seed + 1))
    assert np.array_equal(sift(grey, upsample=upsample).descriptors, first.descriptors)
    assert ((first.xy >= 0) & (first.xy < (width, height))).all()
    assert (np.diff(first.response) <= 0).all()


@pytest.mark.parametrize("scene", ["graf", "boat", "leuven"])
def test_real_viewpoints_match_as_well_as_opencv(data, scene):
    folder = data / "viewpoints" / scene
    first, *rest = (cv2.imread(str(folder / f"img{n}.jpg"), 0) for n in range(1, 7))
    others = [(image, np.loadtxt(folder / f"H1to{n}p")) for n, image in enumerate(rest, 2)]
    correct, total = count_matches(own, first, others)
    their_correct, their_total = count_matches(opencv, first, others)
    assert correct >= 0.95 * their_correct
    assert correct / total >= their_correct / their_total - 0.02
