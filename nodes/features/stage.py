"""The features stage: the shape around each fixation, and its SIFT keypoints."""

from collections import deque

import numpy as np
from msgspec.structs import replace

from foveate.kernels.arrays import Array
from foveate.kernels.attention.shape import estimate_shape
from foveate.kernels.geometry.polygons import area, between_discs, inside
from foveate.kernels.geometry.resizing import halve
from foveate.kernels.motion.detector import advect
from foveate.kernels.segmentation.common_motion import Moment, common_motion
from foveate.kernels.segmentation.outlining import Outline, find_outline, sketch
from foveate.kernels.sift.detect import sift
from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.features.keypoints import keypoints_within
from foveate.nodes.scenes import NO_IMAGE, ignored_outlines, is_cut, picture_size
from foveate.nodes.settings import StageSettings
from foveate.stream.messages import Attended, Described, Look, Region, Scene

_MEMORY = 10  # frames over which slow motion adds up
_WIDEST = 1.3  # times a fixation's radius that its shape may reach
_SEARCHED, _STORED = 300, 500  # the most keypoints of a region
_LARGEST = 0.75  # share of the picture; more is a scene, not an object
_LEAST_MERIT = 1.5
_VOUCHED = 0.8  # times the usual closure


class FeatureStage:
    def __init__(self, settings: StageSettings) -> None:
        self._settings = settings
        self._past: deque[Moment] = deque(maxlen=_MEMORY)
        self._last = -1

    def warm_up(self) -> None:
        picture = np.zeros((120, 160, 3), np.uint8)
        picture[30:90, 50:110] = 255
        sift(picture[..., 0])
        sift(picture[..., 0], upsample=False)
        estimate_shape(np.ones((8, 8), np.float32), 80.0, 60.0, (160, 120))
        find_outline(sketch(picture), (160, 120), np.array([[80, 60]]))
        advect(np.zeros((8, 8, 2), np.float32), (160, 120), np.zeros((1, 2)))

    def step(self, attended: Attended) -> Described:
        frame, scene = attended.frame, attended.scene
        if is_cut(scene, self._last):
            self._past.clear()
        self._last = frame.number
        if frame.controls.learn:
            self._past.append(Moment(sketch(scene.picture), scene.flow, scene.camera))
        else:
            self._past.clear()
        image = halve(frame.image, self._settings.video.finest_pixels)  # as capture may have
        regions = [self._describe(look, scene, image) for look in attended.looks]
        if not frame.controls.picture:
            frame = replace(frame, image=NO_IMAGE)
        return Described(frame, scene, regions)

    def _describe(self, look: Look, scene: Scene, image: Array) -> Region:
        point, none = np.array([look.x, look.y], np.float32), Keypoints.empty()
        region = Region(
            replace(look, winning_map=None, outline=None), point[None], none.table, none.descriptors
        )
        if look.winning_map is not None:
            shape = estimate_shape(look.winning_map, look.x, look.y, picture_size(scene))
            # A flood may be a speck, or half the picture.
            region.outline = between_discs(shape, point, look.radius, _WIDEST * look.radius)
        elif look.outline is not None and look.purpose == "check":
            region.outline = look.outline
        elif look.outline is not None and (found := self._whole_object(look.outline, scene)):
            region.outline, region.closure, region.merit = found.polygon, found.closure, found.merit
            region.moving, region.clipped = found.moving, found.clipped
        else:
            return region
        limit = _STORED if look.purpose == "outline" else _SEARCHED
        keypoints = keypoints_within(region.outline, scene, image, limit)
        for outline in ignored_outlines(scene, self._settings.camera):
            keypoints = keypoints[~inside(outline, keypoints.xy)]
        region.table, region.descriptors = keypoints.table, keypoints.descriptors
        return region

    def _whole_object(self, core: Array, scene: Scene) -> Outline | None:
        """The outline around `core`, if it is clear enough to be an object's."""
        if not self._past:
            return None
        size = picture_size(scene)
        motion = common_motion(list(self._past), size, core.mean(axis=0))
        found = find_outline(self._past[-1].image, size, core, motion)
        if found is None or area(found.polygon) > _LARGEST * size[0] * size[1]:
            return None
        # Motion, or a track inside it, has already set it apart.
        vouched = found.moving or len(core) > 2
        closed = found.closure >= self._settings.video.least_closure * (_VOUCHED if vouched else 1)
        return found if closed and found.merit >= _LEAST_MERIT * (0.5 if vouched else 1) else None
