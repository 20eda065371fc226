"""Searching one photo thoroughly: first as a whole, then more closely where that may pay."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from foveate.kernels.arrays import Array
from foveate.kernels.attention.bias import describe_target
from foveate.kernels.attention.models import look
from foveate.kernels.attention.salience import Fixation
from foveate.kernels.geometry.homography import as_points, rectangle
from foveate.kernels.geometry.polygons import area, between_discs, disc, inside, overlap, scaled
from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.bearing import Bearings
from foveate.nodes.database.records import FEATURES
from foveate.nodes.database.view import cut_view
from foveate.nodes.features.segmentation import Segmenter
from foveate.nodes.photos.detail import Detail
from foveate.nodes.photos.explanation import explain
from foveate.nodes.photos.things import match_by_embeddings, things_in
from foveate.nodes.position.photos import locate_in_photo
from foveate.nodes.scenes import without_ignored
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.finder import PLAIN, Finder
from foveate.nodes.search.findings import Findings, Match
from foveate.nodes.search.grouping import whole_copies
from foveate.nodes.settings import StageSettings
from foveate.nodes.sightings import sighting
from foveate.stream.results import Event, Glance, Miss, Outcome, Result

MAX_FIXATIONS = 30  # reported for one photo, if it is not covered sooner
COVERED = 0.9  # share of a photo's keypoints that fixations and objects must account for
LEARNING_FIXATIONS = 5  # the most salient may be learned, as in the paper
DOUBT = 0.22  # the confidence from which a hint leaves a fixation undecided
LEARNABLE = 20  # keypoints that a region needs to be learned
MOST_KNOWN = 0.25  # share of them that may lie on known objects
# Radii, as shares of the photo's shorter side: what a fixation takes in, and its region's bound.
FOVEA, MAX_RADIUS = 0.14, 0.4
CLOSER_LOOKS = 3  # at hints, and as many at fixations
LOOSE = 1.15  # times the size of a partial match's outline, which may be somewhat off
# Shares of an outline within a known match: from which a place needs no closer look, and from
# which a match that a closer look finds is a repeat.
EXPLAINED, REPEATED = 0.8, 0.5
CLOSER_PIXELS = 200_000  # the most that a closer look takes
CLOSER = 1.4  # times the first look's detail that makes another worthwhile


@dataclass(frozen=True, slots=True)
class Survey:
    """What can be known of a photo without the database."""

    image: Array
    whole: Detail
    fixations: Iterator[Fixation]
    depth: Array | None = None


class PhotoSearch:
    """`survey` and `search` may run in several threads, but `search` only if nothing is learned."""

    def __init__(self, catalog: Catalog, settings: StageSettings, find: int | None = None) -> None:
        self._catalog, self._settings = catalog, settings
        self._finder = Finder(catalog, settings.search)
        self._bearings = Bearings(settings.camera)
        self._segmenter = Segmenter(settings)
        views = [] if find is None else [catalog.view(v) for v in catalog.views_of(find)]
        self._target = describe_target([(v.image, v.outline) for v in views]) if views else None

    def survey(self, image: Array, depth: Array | None = None) -> Survey:
        image = without_ignored(image, self._settings.camera)
        frame = rectangle(0, 0, *image.shape[1::-1])
        whole = Detail.of(image, frame, self._settings.search.photo_megapixels * 1e6)
        attention = self._settings.attention
        salience = look(
            whole.picture, attention.model, mask_scale=attention.mask_scale, target=self._target
        )
        return Survey(image, self._unmasked(whole), salience.scan(), depth)

    def search(self, survey: Survey, *, learn: bool = False, why: int | None = None) -> Result:
        """The result for one photo, as frame 0. If object `why` is missed, it says why."""
        whole, size = survey.whole, (survey.image.shape[1], survey.image.shape[0])
        shrunk = whole.zoom < 1  # so small things may have been lost
        first = list(islice(survey.fixations, CLOSER_LOOKS if shrunk else 1))
        features = first[0].features if first else np.zeros(FEATURES, np.float32)
        findings = self._find(whole, features)
        matches = list(findings.matches)
        places = [scaled(hint.outline, LOOSE) for hint in findings.hints[:CLOSER_LOOKS]]
        if shrunk:
            places += [whole.to_photo(_fovea(fixation)) for fixation in first]
        for outline in places:
            matches += self._look_closer(survey, outline, features, matches)
        findings = replace(findings, matches=whole_copies(matches, self._catalog))
        reduced = findings.moved(np.linalg.inv(whole.pose))
        alike = match_by_embeddings(self._segmenter, self._catalog, whole, reduced)
        findings.matches.extend(match.moved(whole.pose) for match in alike)
        events: list[Event] = []
        glances = list(self._sweep(survey, chain(first, survey.fixations), findings, learn, events))
        ranked = sorted(findings.matches, key=lambda m: -m.confidence)
        things = (
            sighting(m.object_id, name, track, m.confidence, m.outline, size, self._bearings)
            for track, m in enumerate(ranked, 1)
            for name in [self._catalog.name(m.object_id)]
        )
        objects = [thing for thing in things if thing]
        locate_in_photo(objects, ranked, survey.image, survey.depth, self._catalog, self._bearings)
        result = Result(0, 0.0, size, objects, glances, events)
        if why is not None and all(thing.id != why for thing in result.objects):
            result.missed = self._explain(why, whole, features, findings, size)
        return result

    def _explain(
        self, why: int, whole: Detail, features: Array, findings: Findings, size: tuple[int, int]
    ) -> Miss:
        catalog, reported = self._catalog, findings.moved(np.linalg.inv(whole.pose))
        alone = self._finder.find(whole.picture, whole.keypoints, features, only=[why])
        things = things_in(whole.picture, self._segmenter, catalog, [])
        reason, outline, confidence = explain(why, catalog, whole, alone, reported, things)
        place = None
        if outline is not None:
            place = sighting(why, None, 0, 0, whole.to_photo(outline), size, self._bearings)
        box = place.box if place else None
        return Miss(why, catalog.name(why), reason, box, round(float(confidence), 3))

    def _unmasked(self, detail: Detail) -> Detail:
        """Without the keypoints in the parts that are to be ignored."""
        keypoints = detail.keypoints
        for box in self._settings.camera.ignore:
            keypoints = keypoints[~inside(rectangle(*box), detail.to_photo(keypoints.xy))]
        return replace(detail, keypoints=keypoints)

    def _find(self, detail: Detail, features: Array) -> Findings:
        """Findings in the photo's own pixels."""
        found = self._finder.find(detail.picture, detail.keypoints, features)
        return found.moved(detail.pose)

    def _look_closer(
        self, survey: Survey, outline: Array, features: Array, known: list[Match]
    ) -> list[Match]:
        """New matches in a part of the photo, if that can be seen in more detail than before."""
        gain = Detail.fineness(survey.image, outline, CLOSER_PIXELS) / survey.whole.finest
        if gain < CLOSER or _is_within(outline, known, EXPLAINED):
            return []
        detail = self._unmasked(Detail.of(survey.image, outline, CLOSER_PIXELS))
        return [
            match
            for match in self._find(detail, features).matches
            if not _is_within(match.outline, known, REPEATED)
        ]

    def _sweep(
        self,
        survey: Survey,
        fixations: Iterable[Fixation],
        findings: Findings,
        learn: bool,
        events: list[Event],
    ) -> Iterator[Glance]:
        """Give fixations their outcomes until the photo is covered. Learning adds to `findings`."""
        whole = survey.whole
        points = whole.to_photo(whole.keypoints.xy)
        known = np.zeros(len(points), np.bool_)
        for match in findings.matches:
            known |= inside(match.outline, points)
        covered = known.copy()
        for number, fixation in enumerate(islice(fixations, MAX_FIXATIONS)):
            centre = whole.to_photo(np.array([fixation.x, fixation.y]))
            region = inside(whole.to_photo(_fovea(fixation)), points)
            outcome = _outcome(centre, int(region.sum()), findings)
            eligible = learn and outcome == "unknown" and number < LEARNING_FIXATIONS
            if eligible and (new := self._learn(whole, fixation, known, events)):
                findings.matches.append(new)
                known |= inside(new.outline, points)
                outcome = "learned"
            (x, y), radius = centre[0].tolist(), fixation.radius / whole.zoom
            yield Glance(round(x, 1), round(y, 1), round(radius, 1), outcome)
            covered |= region | known
            learning = learn and number + 1 < LEARNING_FIXATIONS
            if not learning and covered.sum() >= COVERED * len(points):
                return

    def _learn(
        self, whole: Detail, fixation: Fixation, known: Array, events: list[Event]
    ) -> Match | None:
        """Store a fixation's region, unless it is plain, or partly a person or a known object."""
        outline = region_of(fixation)
        within = inside(outline, whole.keypoints.xy)
        if within.sum() < LEARNABLE or known[within].mean() > MOST_KNOWN:
            return None
        if self._segmenter.shows_person(whole.picture, outline):
            return None
        embeddings = self._segmenter.embed(whole.picture, outline)
        view, pose = cut_view(
            whole.picture, outline, whole.keypoints, fixation.features, False, embeddings
        )
        if self._catalog.exclusions.refuses(embeddings, view.keypoints.descriptors):
            return None
        events += [Event("forgotten", gone) for gone in self._catalog.make_room()]
        object_id, view_id = self._catalog.add_object(view)
        events.append(Event("learned", object_id))
        points = view.keypoints.xy
        itself = Match(object_id, view_id, np.eye(3), view.outline, 1.0, points, points)
        return itself.moved(whole.pose @ pose)


def region_of(fixation: Fixation) -> Array:
    """The shape around a fixation, made convex, and neither too small to match nor half a scene."""
    centre, side = np.array([fixation.x, fixation.y]), min(fixation.size)
    region = between_discs(fixation.outline, centre, FOVEA * side, MAX_RADIUS * side)
    return as_points(region.clip(0, np.array(fixation.size) - 1))


def describe_fixation(image: Array, fixation: Fixation) -> tuple[Array, Keypoints]:
    """A fixation's region and its keypoints, in the pixels of the image that was attended to."""
    outline = region_of(fixation)
    detail = Detail.of(image, outline, CLOSER_PIXELS)
    keypoints = detail.keypoints.moved(detail.pose[0, 0], *detail.pose[:2, 2])
    return outline, keypoints[inside(outline, keypoints.xy)]


def _fovea(fixation: Fixation) -> Array:
    return disc(np.array([fixation.x, fixation.y]), FOVEA * min(fixation.size))


def _is_within(outline: Array, matches: list[Match], share: float) -> bool:
    return any(overlap(outline, match.outline) > share * area(outline) for match in matches)


def _outcome(centre: Array, keypoints: int, findings: Findings) -> Outcome:
    if any(inside(match.outline, centre)[0] for match in findings.matches):
        return "recognized"
    if keypoints < PLAIN:
        return "plain"
    hinted = any(
        inside(hint.outline, centre)[0] for hint in findings.hints if hint.confidence > DOUBT
    )
    return "unknown" if findings.finished and not hinted else "undecided"
