"""Bonaiuto and Itti's experiment: what attention and the two orderings do for the search."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import combinations
from pathlib import Path
from statistics import fmean, pvariance
from tempfile import TemporaryDirectory
from typing import NamedTuple

import cv2
import numpy as np
from msgspec import Struct
from msgspec.structs import replace
lazy from scipy.stats import ttest_ind_from_stats

from foveate.kernels.arrays import Array
from foveate.kernels.attention.models import look
from foveate.kernels.attention.salience import Fixation
from foveate.kernels.sift.detect import sift
from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.database.store import Store
from foveate.nodes.database.view import cut_view
from foveate.nodes.photos.recognize import describe_fixation
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.finder import Finder
from foveate.nodes.settings.database import DatabaseSettings
from foveate.nodes.settings.search import PAPER, SearchSettings
from foveate.stream.errors import InputError

ATTEMPTS = 5  # fixations on each photo, as in the paper

type Region = tuple[Array, Keypoints]  # an outline, and the keypoints in it
type Describe = Callable[[Array, Fixation], Region]


def _masked(image: Array, fixation: Fixation) -> Region:
    """The paper's region: the shape estimator's mask."""
    corners = np.rint(fixation.outline).astype(np.int32)
    mask = cv2.fillPoly(np.zeros(image.shape[:2], np.uint8), [corners], (1,))
    return fixation.outline, sift(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), mask)


def _whole(image: Array, _: Fixation) -> Region:
    right, bottom = image.shape[1] - 1, image.shape[0] - 1
    outline = np.array([(0, 0), (right, 0), (right, bottom), (0, bottom)], np.float32)
    return outline, sift(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))


class Condition(NamedTuple):
    name: str
    stored: Describe  # how a training photo's fixation becomes an object
    sought: Describe  # how a test photo's fixation becomes the region that is searched
    search: SearchSettings


_STORED: tuple[Describe, ...] = _masked, describe_fixation
_UNORDERED = replace(PAPER, order_objects=False, order_keypoints=False)
CONDITIONS = (
    Condition("No attention", _masked, _whole, _UNORDERED),
    Condition("Attention", _masked, _masked, _UNORDERED),
    Condition("+ object order", _masked, _masked, replace(PAPER, order_keypoints=False)),
    Condition("+ keypoint order", _masked, _masked, PAPER),
    Condition("Foveate's default", describe_fixation, describe_fixation, SearchSettings()),
)


class Row(Struct):
    condition: str
    successful: int
    correct: int
    correctness: float  # correct matches over attempts
    accuracy: float  # correct matches over successful ones
    method_score: float  # the product of those two
    cpu_ms: float | None  # the search's mean for a successful match
    comparisons: float | None  # likewise


class TTest(Struct):
    """Two-tailed p-values of Welch's unpaired test, over the successful matches."""

    conditions: tuple[str, str]
    cpu_ms: float | None
    comparisons: float | None


class Pruning(Struct):
    model: str
    objects: int
    attempts: int
    rows: list[Row]
    t_tests: list[TTest]


class _Trial:
    """One condition's search, and its successful matches so far."""

    def __init__(self, condition: Condition, store: Store, names: dict[int, str]) -> None:
        self.condition, self._names = condition, names
        self._finder = Finder(Catalog(store, condition.search), condition.search)
        self._correct = 0
        self._cpu_ms: list[float] = []
        self._comparisons: list[float] = []  # only exact matching counts them

    def attempt(
        self, image: Array, keypoints: Keypoints, fixation: Fixation, right: Collection[str]
    ) -> None:
        if not self._cpu_ms:  # untimed, as the first match also loads or compiles kernels
            self._finder.find(image, keypoints, fixation.features)
        start = time.thread_time()
        findings = self._finder.find(image, keypoints, fixation.features)
        if findings.matches:
            self._cpu_ms.append(1000 * (time.thread_time() - start))
            self._correct += self._names[findings.matches[0].object_id] in right
            if not self.condition.search.shortlist:
                self._comparisons.append(findings.comparisons)

    def row(self, attempts: int) -> Row:
        successful, correct = len(self._cpu_ms), self._correct
        correctness, accuracy = correct / attempts, correct / max(successful, 1)
        cpu_ms, comparisons = (fmean(v) if v else None for v in (self._cpu_ms, self._comparisons))
        ratios = correctness, accuracy, correctness * accuracy
        return Row(self.condition.name, successful, correct, *ratios, cpu_ms, comparisons)

    def against(self, other: _Trial) -> TTest:
        return TTest(
            (self.condition.name, other.condition.name),
            p_value(self._cpu_ms, other._cpu_ms),
            p_value(self._comparisons, other._comparisons),
        )


def measure_pruning(
    train: Iterable[tuple[Array, str]], test: Iterable[tuple[Array, Collection[str]]], model: str
) -> Pruning:
    """Learn from pairs of a photo and its name; search pairs of a photo and its right names."""
    attempts = 0
    with _empty_stores() as stores:
        names = _train(stores, train, model)
        if not names[_masked]:
            raise InputError("None of the training photos has a region with keypoints.")
        trials = [_Trial(c, stores[c.stored], names[c.stored]) for c in CONDITIONS]
        for image, right in test:
            attempts += ATTEMPTS
            for fixation, regions in _describe(image, model):
                for trial in trials:
                    trial.attempt(image, regions[trial.condition.sought][1], fixation, right)
    rows = [trial.row(attempts) for trial in trials]
    tests = [one.against(other) for one, other in combinations(trials, 2)]
    return Pruning(model, len(names[_masked]), attempts, rows, tests)


@contextmanager
def _empty_stores() -> Iterator[dict[Describe, Store]]:
    """A throw-away database for each kind of region."""
    with TemporaryDirectory(prefix="foveate-") as folder, ExitStack() as stack:
        yield {
            describe: stack.enter_context(
                Store(Path(folder, f"{number}.db"), DatabaseSettings(), mode="create")
            )
            for number, describe in enumerate(_STORED)
        }


def _train(
    stores: dict[Describe, Store], photos: Iterable[tuple[Array, str]], model: str
) -> dict[Describe, dict[int, str]]:
    """Store each fixation as an object of its own, and note the name of its photo."""
    names: dict[Describe, dict[int, str]] = {describe: {} for describe in stores}
    for image, name in photos:
        for fixation in look(image, model).fixations(ATTEMPTS):
            for describe, store in stores.items():
                view, _ = cut_view(
                    image, *describe(image, fixation), fixation.features, taught=True
                )
                if len(view.keypoints):
                    names[describe][store.add_object([view])[0]] = name
    return names


def _describe(image: Array, model: str) -> Iterator[tuple[Fixation, dict[Describe, Region]]]:
    """Each fixation with its regions, which the conditions share."""
    whole = None
    for fixation in look(image, model).fixations(ATTEMPTS):
        whole = whole or _whole(image, fixation)
        regions = {describe: describe(image, fixation) for describe in _STORED}
        yield fixation, regions | {_whole: whole}


def p_value(one: list[float], other: list[float]) -> float | None:
    """None where the samples are too few, or too alike, to have one."""

    if min(len(one), len(other)) < 2 or not (pvariance(one) or pvariance(other)):
        return None
    moments = [(fmean(sample), np.std(sample, ddof=1), len(sample)) for sample in (one, other)]
    return float(ttest_ind_from_stats(*moments[0], *moments[1], equal_var=False).pvalue)
