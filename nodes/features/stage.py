"""The features stage: the mask or the shape at each fixation, its embeddings and its keypoints."""

import time
from functools import partial

import numpy as np
from msgspec.structs import replace

from foveate.kernels.arrays import Array
from foveate.kernels.attention.shape import estimate_shape
from foveate.kernels.geometry.homography import rectangle
from foveate.kernels.geometry.polygons import between_discs, inside, warm_up_outlines
from foveate.kernels.geometry.resizing import halve
from foveate.kernels.sift.detect import sift
from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.database.view import MAX_KEYPOINTS
from foveate.nodes.features.keypoints import keypoints_within
from foveate.nodes.features.segmentation import NO_THING, Segmenter
from foveate.nodes.features.solids import Solids
from foveate.nodes.scenes import NO_IMAGE, ignored_outlines, picture_size
from foveate.nodes.settings import StageSettings
from foveate.nodes.settings.video import SOON
from foveate.stream.messages import Attended, Described, Fixation, Frame, Region, Scene

_WIDEST = 1.3  # times a fixation's radius that its shape may reach
_SEARCHED = 300  # the most keypoints of a region that will not be stored


class FeatureStage:
    def __init__(self, settings: StageSettings) -> None:
        self._settings = settings
        self._segmenter = Segmenter(settings)
        self._ahead: Attended | None = None

    def warm_up(self) -> None:
        picture = np.zeros((120, 160, 3), np.uint8)
        picture[30:90, 50:110] = 255
        sift(picture[..., 0])
        sift(picture[..., 0], upsample=False)
        estimate_shape(np.ones((8, 8), np.float32), 80.0, 60.0, (160, 120))
        warm_up_outlines()
        self._segmenter.segment(picture, rectangle(50, 30, 110, 90))

    def send_ahead(self, attended: Attended) -> Described | None:
        """The frame without its regions, if the next result comes soon enough to carry those."""
        frame, scene = attended.frame, attended.scene
        soon = frame.number > 0 and scene.elapsed <= SOON
        if not (soon and attended.fixations) or scene.saliency is not None:  # layers show regions
            return None
        self._ahead = attended
        return Described(_unless_shown(frame), scene, [], "early")

    def step(self, attended: Attended) -> Described:
        frame, scene = attended.frame, attended.scene
        image = halve(frame.image, self._settings.video.finest_pixels)  # as capture may have
        solids = None if frame.depth is None else Solids(frame.depth, scene.picture)
        regions = []
        for fixation in attended.fixations:
            start, region = time.perf_counter(), self._describe(fixation, scene, image, solids)
            regions.append(replace(region, seconds=time.perf_counter() - start))
        if attended is self._ahead:
            bare = replace(frame, image=NO_IMAGE, depth=None)
            return Described(bare, replace(scene, picture=NO_IMAGE), regions, "late")
        return Described(_unless_shown(frame), scene, regions)

    def _describe(
        self, fixation: Fixation, scene: Scene, image: Array, solids: Solids | None
    ) -> Region:
        point, none = np.array([fixation.x, fixation.y], np.float32), Keypoints.empty()
        bare = replace(fixation, winning_map=None, outline=None)
        region, limit = Region(bare, point[None], none.table, none.descriptors), _SEARCHED
        if fixation.outline is None:
            assert fixation.winning_map is not None
            shape = estimate_shape(
                fixation.winning_map, fixation.x, fixation.y, picture_size(scene)
            )
            # The flood-filled shape may be a speck or half the picture, so bound it.
            region.outline = between_discs(shape, point, fixation.radius, _WIDEST * fixation.radius)
        elif fixation.purpose == "check":
            region.outline = fixation.outline
        else:
            found = self._segmenter.segment(scene.picture, fixation.outline)
            if found and solids:
                found = solids.completed(found, partial(self._segmenter.segment, scene.picture))
            if found is None or found.objectness < NO_THING:
                return region
            region.outline, region.objectness, region.person, region.embeddings = found
            limit = MAX_KEYPOINTS
        keypoints = keypoints_within(region.outline, scene, image, limit, coarse=fixation.coarse)
        for outline in ignored_outlines(scene, self._settings.camera):
            keypoints = keypoints[~inside(outline, keypoints.xy)]
        region.table, region.descriptors = keypoints.table, keypoints.descriptors
        return region


def _unless_shown(frame: Frame) -> Frame:
    return frame if frame.controls.picture else replace(frame, image=NO_IMAGE)
