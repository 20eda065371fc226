"""The parts, each alone in this process."""

from functools import cache, partial

import cv2
import numpy as np

import foveate
from benchmarks import films, inputs
from benchmarks.films import FULL_HD, ULTRA_HD, VGA
from benchmarks.measuring import opencv_threads
from foveate.kernels.matching.exact import nearest_two
from foveate.nodes.features.segmentation import Segmenter, network_of
from foveate.nodes.features.weights import settle_weights
from foveate.settings import load_settings

MIDDLE = np.array([[0.37, 0.3], [0.63, 0.3], [0.63, 0.8], [0.37, 0.8]], np.float32)


def functions(bench):
    """The plain functions on one thread, as times cv2.SIFT's speed"""
    yield "Picture", "cv2.SIFT", "`sift`", "`attend`, Itti", "`attend`, SAFE", "`saliency_map`"
    cases = [((320, 240), "busy"), (VGA, "blank"), (VGA, "room"), (VGA, "busy")]
    with opencv_threads(1):
        for name, picture in _pictures(bench, [*cases, (FULL_HD, "busy"), (ULTRA_HD, "busy")]):
            grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
            peer = bench.best(partial(cv2.SIFT.create().detectAndCompute, grey, None))
            calls = [
                partial(foveate.sift, grey),
                partial(foveate.attend, picture, model="itti", fixations=5),
                partial(foveate.attend, picture, model="safe", fixations=5),
                partial(foveate.saliency_map, picture),
            ]
            yield name, _ms(peer), *(f"{peer / bench.best(call):.1f}×" for call in calls)


def matching(bench):
    """Exact descriptor matching on one thread"""
    yield "Descriptors", "cv2.BFMatcher", "foveate"
    pool = foveate.sift(inputs.backdrop("busy", VGA)).descriptors
    with opencv_threads(1):
        for counts in (200, 500), (200, 20_000), (2000, 20_000):
            live, stored = (np.resize(pool, (count, 128)) for count in counts)
            floats = np.float32(live), np.float32(stored)
            peer = bench.best(partial(cv2.BFMatcher().knnMatch, *floats, 2))
            own = bench.best(partial(nearest_two, live, stored))
            yield "{:,} × {:,}".format(*counts), _ms(peer), f"{peer / own:.1f}×"


def network(bench):
    """The network on one thread"""
    yield "Input", "Time"
    model, picture = network_of(_settings()), next(inputs.frames())
    with opencv_threads(1):
        for size in (160, 128), (320, 256), VGA:
            call = partial(model.propose, cv2.resize(picture, size))
            yield "Proposals in a window of {}×{}".format(*size), _ms(bench.best(call))
        call = partial(model.read, picture, (MIDDLE[::2] * VGA).ravel())
        yield "The mask and features of a crop", _ms(bench.best(call))


def segmenting(bench):
    """From a box to an outline and its vectors, on one thread"""
    yield "Picture", "cv2.grabCut, one round", "foveate", "Without the network"
    segmenters = Segmenter(_settings()), Segmenter(_settings(weights=False))
    with opencv_threads(1):
        for name, picture in _pictures(bench, [(VGA, "room"), (VGA, "busy"), (FULL_HD, "room")]):
            prompt = MIDDLE * np.float32(picture.shape[1::-1])
            peer = bench.best(partial(_grab_cut, picture, prompt))
            times = (bench.best(partial(each.segment, picture, prompt)) for each in segmenters)
            yield name, _ms(peer), *(f"{_ms(own)} ({peer / own:.0f}×)" for own in times)


def _grab_cut(picture, prompt):
    """On the box and a sixth more on each side, which is what the network sees."""
    x, y, width, height = cv2.boundingRect(prompt)
    dx, dy = width // 6, height // 6
    part = picture[y - dy : y + height + dy, x - dx : x + width + dx]
    cv2.grabCut(part, None, (dx, dy, width, height), None, None, 1, cv2.GC_INIT_WITH_RECT)


@cache
def _settings(weights=True):
    return settle_weights(load_settings({"weights": {"enabled": weights}}))


def _pictures(bench, cases):
    for size, texture in cases:
        yield "{}×{}, {}".format(*size, texture), next(inputs.frames(size, texture))
    for video in bench.videos:
        yield video.name, next(films.read(video))


def _ms(seconds):
    return f"{1000 * seconds:.1f} ms"
