"""From tracks and regions in the working picture to results in the frame's pixels."""

import numpy as np

from foveate.kernels.geometry import project
from foveate.kernels.keypoints import Keypoints
from foveate.nodes.video.scenes import frame_zoom, to_frame
from foveate.nodes.video.tracks import Track
from foveate.stream.messages import Evidence, Inspection, Look, Region, Scene
from foveate.stream.results import Glance, Outcome


def glance(look: Look, outcome: Outcome, scene: Scene) -> Glance:
    x, y = to_frame(scene, np.array([look.x, look.y])).tolist()
    return Glance(round(x, 1), round(y, 1), round(look.radius * frame_zoom(scene), 1), outcome)


def inspection(tracks: list[Track], regions: list[Region], scene: Scene) -> Inspection | None:
    if scene.saliency is None:
        return None
    zoom, none = frame_zoom(scene), Keypoints.empty()
    table = np.vstack([none.table, *(region.table for region in regions)])
    evidence = []
    for track in tracks:
        face = track.faces[0]
        live = to_frame(scene, project(face.follower.pose, face.evidence))
        evidence.append(Evidence(track.number, face.view_id, face.evidence, live))
    masks = [to_frame(scene, region.outline) for region in regions if len(region.outline) > 2]
    table = Keypoints(table, none.descriptors).moved(zoom, zoom / 2 - 0.5, zoom / 2 - 0.5).table
    return Inspection(scene.saliency, masks, table, evidence)
