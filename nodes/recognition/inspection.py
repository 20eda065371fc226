"""What the viewer shows beside a result. Nothing here changes the stages' state."""

import numpy as np

from foveate.kernels.matching.pairing import Field, pair_by_pose
from foveate.kernels.matching.projection import project_descriptors
from foveate.kernels.sift.keypoints import Keypoints
from foveate.nodes.database.view import MAX_KEYPOINTS
from foveate.nodes.features.keypoints import keypoints_within
from foveate.nodes.recognition.tracking.tracks import Track
from foveate.nodes.scenes import frame_zoom, to_frame
from foveate.nodes.search.geometric import reach
from foveate.stream.messages import Described, Evidence, Inspection, Layers


def inspect(described: Described, tracks: list[Track]) -> Inspection | None:
    asked = described.frame.controls.showing
    if asked is None:
        return None
    explained = (t for t in tracks if asked.explained is None or t.object_id in asked.explained)
    return Inspection(asked, _layers(described), [_evidence(t, described) for t in explained])


def _layers(described: Described) -> Layers | None:
    scene, regions = described.scene, described.regions
    if scene.saliency is None:
        return None
    zoom, none = frame_zoom(scene), Keypoints.empty()
    table = np.vstack([none.table, *(region.table for region in regions)])
    table = Keypoints(table, none.descriptors).moved(zoom, zoom / 2 - 0.5, zoom / 2 - 0.5).table
    masks = [to_frame(scene, region.outline) for region in regions if len(region.outline) > 2]
    return Layers(scene.saliency, masks, table)


def _evidence(track: Track, described: Described) -> Evidence:
    """Following needs no keypoints, so those of this frame are found and paired just for this."""
    planar, scene, nothing = track.planar, described.scene, np.zeros((0, 2), np.float32)
    if not (planar and planar.held):
        return Evidence(track.number, track.view_id, nothing, nothing)
    stored = planar.view.keypoints
    live = keypoints_within(planar.outline, scene, described.frame.image, MAX_KEYPOINTS)
    first = second = np.zeros(0, np.intp)
    if len(live):
        field = Field.of(live, project_descriptors(live.descriptors))
        first, second = pair_by_pose(
            planar.pose,
            stored.table,
            project_descriptors(stored.descriptors),
            field,
            reach(live.xy),
        )
    return Evidence(track.number, track.view_id, stored.xy[first], to_frame(scene, live.xy[second]))
