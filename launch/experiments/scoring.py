"""Comparing what was reported with what was labelled. docs/accuracy.md defines the figures."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from foveate.experiments.labels import Label
from foveate.kernels.geometry.boxes import box_area, box_iou, box_overlap
from foveate.stream.results import Result, Sighting

MIN_IOU = 0.5  # at which a report outlines a label, as in PASCAL VOC


class NameScores(Struct):
    """Shares from 0 to 1. One is None where its denominator is 0."""

    precision: float | None
    recall: float | None
    f1: float | None
    strangers_named: float | None


class IdScores(Struct):
    outlined: float | None
    identity: float | None
    precision: float | None
    purity: float | None
    ids_per_object: float | None
    other_ids: int


class ObjectScores(Struct):
    name: str
    appearances: int  # required ones
    outlined: int | None  # None where the labels have no boxes
    named: int | None  # None where the name was not taught
    ids: list[int]  # that belong to it


class Accuracy(Struct):
    pictures: int
    names: NameScores | None  # None where nothing has a name
    ids: IdScores | None  # None where the labels have no boxes
    objects: list[ObjectScores]


class _Picture(NamedTuple):
    reports: list[Sighting]
    labels: list[Label]


class _Hit(NamedTuple):
    """A report that outlines a label."""

    id: int
    label: Label
    appearance: tuple[int, int]  # the picture's number, and the label's in it


class Scorer:
    """Give it every result of a run, and then ask for the figures.

    `taught` has the names that the database knows. With `top`, only the most confident name in each
    picture counts.
    """

    def __init__(self, taught: Collection[str] = (), *, top: bool = False) -> None:
        self._taught, self._top = taught, top
        self._pictures: list[_Picture] = []
        self._ids: set[int] = set()
        self._merged: dict[int, int] = {}

    def add(self, result: Result, labels: list[Label] | None = None) -> None:
        """Give unlabelled frames too: they count for `other_ids`, and tell of merges."""
        self._ids.update(report.id for report in result.objects)
        for event in result.events:
            self._ids.add(event.id)
            if event.type == "merged" and event.into is not None:
                self._merged[event.id] = event.into
        if labels is not None:
            self._pictures.append(_Picture(result.objects, labels))

    def accuracy(self, *, has_boxes: bool = True) -> Accuracy:
        labels = [label for picture in self._pictures for label in picture.labels]
        required = Counter(label.name for label in labels if label.required)
        names, named = self._score_names(required)
        hits = list(self._hits()) if has_boxes else []
        owners: dict[int, str] = {}
        for (id_, name), _ in Counter((hit.id, hit.label.name) for hit in hits).most_common():
            owners.setdefault(id_, name)
        outlined = Counter(
            name for name, _ in {(h.label.name, h.appearance) for h in hits if h.label.required}
        )
        reports = [self._current_id(r.id) for picture in self._pictures for r in picture.reports]
        ids = IdScores(
            outlined=_share(outlined.total(), required.total()),
            identity=_share(_under_one_id(hits), required.total()),
            precision=_share(len(hits), sum(id_ in owners for id_ in reports)),
            purity=_share(sum(owners[hit.id] == hit.label.name for hit in hits), len(hits)),
            ids_per_object=_share(len(owners), len(set(owners.values()))),
            other_ids=len(set(map(self._current_id, self._ids)) - owners.keys()),
        )
        objects = [
            ObjectScores(
                name,
                required[name],
                outlined[name] if has_boxes else None,
                named[name] if name in self._taught else None,
                sorted(id_ for id_, owner in owners.items() if owner == name),
            )
            for name in sorted({label.name for label in labels})
        ]
        return Accuracy(
            len(self._pictures),
            names if self._taught else None,
            ids if has_boxes else None,
            objects,
        )

    def _current_id(self, id_: int) -> int:
        while id_ in self._merged:
            id_ = self._merged[id_]
        return id_

    def _hits(self) -> Iterator[_Hit]:
        for number, (reports, labels) in enumerate(self._pictures):
            for report in reports:
                if (index := _best(report, dict(enumerate(labels)))) is not None:
                    yield _Hit(self._current_id(report.id), labels[index], (number, index))

    def _score_names(self, required: Counter[str]) -> tuple[NameScores, Counter[str]]:
        """The figures, and how many required appearances of each object got its name."""
        right: list[Label] = []
        mistakes, strangers = 0, list[bool]()
        for reports, labels in self._pictures:
            unclaimed, wrong = dict(enumerate(labels)), []
            for report in self._named(reports, any(label.box for label in labels)):
                namesakes = {i: one for i, one in unclaimed.items() if one.name == report.name}
                if (index := _best(report, namesakes)) is None:
                    wrong.append(report)
                else:
                    right.append(unclaimed.pop(index))
            mistakes += len(wrong)
            strangers += [
                any(_lies_on(report, label) for report in wrong)
                for label in labels
                if label.required and label.name not in self._taught
            ]
        named = Counter(label.name for label in right if label.required)
        precision = _share(len(right), len(right) + mistakes)
        recall = _share(named.total(), sum(required[name] for name in self._taught))
        f1 = 2 / (1 / precision + 1 / recall) if precision and recall else recall
        return NameScores(precision, recall, f1, _share(sum(strangers), len(strangers))), named

    def _named(self, reports: list[Sighting], placed: bool) -> list[Sighting]:
        """The named reports, most confident first. Without boxes, each name counts once."""
        named = sorted((r for r in reports if r.name), key=lambda report: -report.confidence)
        distinct = named if placed else list({report.name: report for report in named}.values())
        return distinct[:1] if self._top else distinct


def _best(report: Sighting, labels: dict[int, Label]) -> int | None:
    """The label that a report outlines best, if it outlines any."""
    overlaps = {
        index: float(box_iou(np.array(report.box), np.array(label.box))) if label.box else 1.0
        for index, label in labels.items()
    }
    best = max(overlaps, key=overlaps.__getitem__, default=None)
    return best if best is not None and overlaps[best] >= MIN_IOU else None


def _lies_on(report: Sighting, label: Label) -> bool:
    """Whether most of the report is within the label, as when only a part gets a name."""
    box = np.array(report.box)
    return not label.box or bool(box_overlap(box, np.array(label.box)) >= box_area(box) / 2)


def _under_one_id(hits: list[_Hit]) -> int:
    """Count the required appearances that have their object's one id.

    Ids and objects are paired one to one, greedily, with the commonest pair first.
    """
    distinct = dict.fromkeys(hit for hit in hits if hit.label.required)
    paired: dict[int, str] = {}
    total = 0
    for (id_, name), count in Counter((hit.id, hit.label.name) for hit in distinct).most_common():
        if id_ not in paired and name not in paired.values():
            paired[id_] = name
            total += count
    return total


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
