"""What depth gains in segmenting, and how many things get a position, on labelled scenes.

FOLDER holds `colour/` and `depth/`. BOXES is a CSV file of photo, name, x0, y0, x1 and y1, beside a
folder `photos/` that has the same pictures under any names.
"""

import argparse
import csv
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import foveate
from foveate.kernels.geometry.boxes import box_iou, box_of
from foveate.kernels.geometry.homography import rectangle
from foveate.kernels.segmentation.proposals import distinct, propose, windows
from foveate.nodes.capture.sources.depth_folder import read_depth
from foveate.nodes.capture.sources.images import list_images, read_image
from foveate.nodes.features.segmentation import NO_THING, Segmenter
from foveate.nodes.features.solids import Solids
from foveate.nodes.features.weights import settle_weights
from foveate.nodes.position.surface import own_surface

FRAMES = 60  # for which each scene is held in front of a learning run
RIGHT = 0.5  # intersection over union


def scenes(folder, boxes):
    labels = list(csv.DictReader(boxes.read_text().splitlines()))
    photos = {path.read_bytes(): path.name for path in list_images(boxes.with_name("photos"))}
    for path in list_images(folder / "colour"):
        rows = [row for row in labels if row["photo"] == photos[path.read_bytes()]]
        truth = np.array([[row[edge] for edge in ("x0", "y0", "x1", "y1")] for row in rows], float)
        yield read_image(path), read_depth(folder / "depth" / f"{path.stem}.png"), truth


def prompts(segmenter, picture, truth):
    """Each kind of box that a mask may be asked for, with the true boxes that it may be of."""
    every = windows(picture.shape[1::-1])
    for found in distinct([p for w in every for p in propose(segmenter.network, picture, w, 0.2)]):
        yield "the network's proposals", found.box, truth
    for box in truth:
        yield "true boxes", box, box
        for edge in 1, 3:
            half = box.copy()
            half[edge] = (box[1] + box[3]) / 2
            yield "upper or lower halves of true boxes", half, box


def learned(picture, depth, truth):
    """How many things a run learns whole, and how many other ids it makes."""
    settings = {"camera": {"field_of_view": 60}}
    with (
        tempfile.TemporaryDirectory() as folder,
        foveate.Recognizer(Path(folder, "objects.db"), settings=settings) as recognizer,
    ):
        results = [recognizer.process(picture, depth=depth) for _ in range(FRAMES)]
    boxes = np.array([thing.box for thing in results[-1].objects]).reshape(-1, 1, 4)
    right = (box_iou(boxes, truth) > RIGHT).any(axis=0).sum()
    return right, len(boxes) - right


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.depth", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("boxes", type=Path, metavar="BOXES")
    arguments = parser.parse_args()
    segmenter = Segmenter(settle_weights(foveate.Settings()))
    overlaps, placed, runs = {}, [], []
    for picture, depth, truth in scenes(arguments.folder, arguments.boxes):
        solids, segment = Solids(depth, picture), partial(segmenter.segment, picture)
        for kind, box, right in prompts(segmenter, picture, truth):
            if (plain := segment(rectangle(*box))) and plain.objectness >= NO_THING:
                both = plain, solids.completed(plain, segment)
                pair = [np.max(box_iou(box_of(mask.outline), right)) for mask in both]
                overlaps.setdefault(kind, []).append(pair)
        masks = (segment(rectangle(*box)) for box in truth)
        placed += [bool(mask and own_surface(depth, mask.outline)) for mask in masks]
        runs.append([learned(picture, given, truth) for given in (None, depth)])
    print("| Masks from | Count | Mean overlap, colour | With depth | Better | Worse |")
    print("|---" * 6 + "|")
    for kind, pairs in overlaps.items():
        means, gains = np.mean(pairs, axis=0), np.diff(pairs)
        changed = f"{(gains > 0.05).sum()} | {(gains < -0.05).sum()}"
        print(f"| {kind} | {len(pairs)} | {means[0]:.3f} | {means[1]:.3f} | {changed} |")
    print(f"\n{sum(placed)} of {len(placed)} things get a position from depth.")
    for name, (right, others) in zip(("Without", "With"), np.sum(runs, axis=0), strict=True):
        print(f"{name} depth, {FRAMES} frames of each scene teach {right}, and {others} others.")


if __name__ == "__main__":
    main()
