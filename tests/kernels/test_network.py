import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from foveate.kernels.network.architecture import CROP, INNER, MASK_STRIDE
from foveate.kernels.network.crops import box_map, crop_pose, cut_crop
from foveate.kernels.network.packing import Weights
from foveate.kernels.network.parameters import fold
from foveate.kernels.network.runtime import Model

BOXES = np.array([(100, 90, 130, 120), (60, 110, 190, 130), (80.5, 50, 120, 200)])
ACTIVATIONS = {
    None: lambda x: x,
    "Relu": lambda x: np.maximum(x, 0),
    "HardSigmoid": lambda x: np.clip(x + 3, 0, 6) / 6,
    "HardSwish": lambda x: x * np.clip(x + 3, 0, 6) / 6,
}


def convolve(x, weight, bias, stride=1):
    size = weight.shape[2]
    padded = np.pad(x, [(0, 0), *[(size // 2, size // 2)] * 2])
    patches = sliding_window_view(padded, (size, size), (1, 2))[:, ::stride, ::stride]
    formula = "cyxij,ocij->oyx" if weight.shape[1] == len(x) else "cyxij,coij->cyx"
    return np.einsum(formula, patches, weight) + bias[:, None, None]


class PlainGraph:
    add, multiply = np.add, np.multiply

    def __init__(self, layers):
        self.layers = layers

    def conv(self, x, name, activation=None, stride=1):
        weight, bias = self.layers[f"{name}.weight"], self.layers[f"{name}.bias"]
        return ACTIVATIONS[activation](convolve(x, weight, bias, stride))

    def concatenate(self, a, b):
        return np.concatenate([a, b])

    def mean(self, x):
        return x.mean(axis=(1, 2), keepdims=True)

    def double(self, x):
        return x.repeat(2, axis=1).repeat(2, axis=2)


def every_kind_of_layer(graph, picture, box):
    fine = graph.conv(picture, "stem", "HardSwish")
    coarse = graph.conv(fine, "conv_dw", "Relu", 2)
    gate = graph.conv(graph.mean(coarse), "gate", "HardSigmoid")
    merged = graph.add(graph.double(graph.multiply(coarse, gate)), fine)
    return [graph.conv(graph.concatenate(merged, box), "out"), coarse]


@pytest.mark.parametrize("width", [8, 16, 40])
def test_the_kernels_compute_what_plain_convolutions_do_at_each_size(width):
    rng, layers = np.random.default_rng(width), {}
    shapes = {
        "stem": (width, 3, 3),
        "conv_dw": (width, 1, 5),
        "gate": (width, width, 1),
        "out": (2, width + 1, 3),
    }
    for name, shape in shapes.items():
        layers[f"{name}.weight"] = rng.normal(0, 0.4, (*shape, shape[-1]))
        layers[f"{name}.bias"] = rng.normal(0, 1, shape[0])
    model = Model(Weights(layers), every_kind_of_layer)
    for size in (6, 16), (22, 48), (6, 16):
        picture, box = (rng.standard_normal((*size, n), np.float32) for n in (3, 1))
        planes = picture.transpose(2, 0, 1), box.transpose(2, 0, 1)
        expected = every_kind_of_layer(PlainGraph(layers), *planes)
        for found, wanted in zip(model(picture=picture, box=box), expected, strict=True):
            np.testing.assert_allclose(found, wanted, atol=1e-3 * abs(wanted).max())


@pytest.mark.parametrize("sign", [1, -1, 0])
def test_the_largest_sum_that_a_layer_can_make_does_not_overflow(sign):
    layers = {"wide.weight": np.ones((960, 1, 1, 1)), "wide.bias": np.zeros(960)}
    layers |= {"sum.weight": np.ones((1, 960, 3, 3)), "sum.bias": np.zeros(1)}
    model = Model(Weights(layers), lambda graph, x: [graph.conv(graph.conv(x, "wide"), "sum")])
    [found] = model(x=np.full((3, 16, 1), 7.0 * sign))
    assert found[0, 1, 1] == pytest.approx(7 * sign * 960 * 9, rel=0.01)


def test_a_folded_convolution_includes_its_batch_normalization():
    rng = np.random.default_rng(0)
    x, weight = rng.normal(size=(3, 6, 7)), rng.normal(size=(4, 3, 3, 3))
    values = rng.uniform(0.5, 2, (4, 4))
    norm = dict(zip(["weight", "bias", "running_mean", "running_var"], values, strict=True))
    gain, shift, mean, variance = values[..., None, None]
    expected = (convolve(x, weight, np.zeros(4)) - mean) / np.sqrt(variance + 1e-5) * gain + shift
    np.testing.assert_allclose(convolve(x, *fold(weight, norm)), expected, atol=1e-9)


@pytest.mark.parametrize("box", BOXES)
def test_a_box_is_centred_in_its_crop_and_its_map_covers_it(box):
    pose = crop_pose(box)
    low, high = (np.c_[box.reshape(2, 2), [1, 1]] @ np.linalg.inv(pose).T)[:, :2]
    assert low + high == pytest.approx([CROP - 1] * 2)
    assert max(high - low) == pytest.approx(INNER)
    cells = box_map(box, pose)
    assert [cells.sum(axis=n).max() * MASK_STRIDE for n in (1, 0)] == pytest.approx(high - low)
    assert np.array_equal(cells, cells[::-1, ::-1])


@pytest.mark.parametrize("box", [*BOXES, np.array([0, 0, 255, 255]), np.array([230, -9, 270, 30])])
def test_a_crop_shows_the_pixels_that_its_pose_names_and_repeats_the_border(box):
    y, x = np.indices((256, 256), np.uint8)
    pose = crop_pose(box)
    crop = cut_crop(np.dstack([x, y, x]), pose)
    places = np.dstack([x[:CROP, :CROP], y[:CROP, :CROP]]) * np.diag(pose)[:2] + pose[:2, 2]
    assert abs(crop[..., :2] - places.clip(0, 255)).max() <= 1.1


def test_fine_stripes_do_not_alias_in_the_crop_of_a_large_box():
    stripes = np.zeros((600, 600, 3), np.uint8)
    stripes[:, ::2] = 200
    crop = cut_crop(stripes, crop_pose(np.array([100.5, 100.5, 484.5, 484.5])))
    assert abs(crop - 100.0).max() < 10
