"""Learn the projection from pooled features to a view's vector.

python -m training.projection PHOTOS LABELS THINGS

Each thing is pasted three times, in another pose, light and place. The projection whitens what
differs between those, and keeps the directions in which things then differ most.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import save_file

from foveate.kernels.network.architecture import CROP
from foveate.kernels.network.inference import load_network
from foveate.kernels.network.parameters import TRAINED
from foveate.nodes.features.embedding import SIZES, VECTOR, pool
from training import photos
from training.layers import backbone_file
from training.scenes import SIDE, Scenes, boxes_of

# added to the variance within things, as real ones also vary in ways that pasting does not show
RIDGE = 0.5


def looks(scenes: Scenes) -> np.ndarray:
    """The pooled features of one thing in up to three pictures."""
    rng, sprite, pooled = scenes.rng, scenes.sprite(), []
    length, upright = np.exp(rng.uniform(np.log(42), np.log(156))), rng.random() < 0.5
    size = sprite.shape[1::-1]
    corners = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)]) * size
    for _ in range(3):
        picture, instances = scenes.ground()
        instances[:] = 0
        moved = 0.8 * corners + rng.normal(0.1, 0.05, (4, 2)) * size
        slant = cv2.getPerspectiveTransform(np.float32(corners), np.float32(moved))
        angle = rng.normal(0, 12) if upright else rng.uniform(0, 360)
        pose = np.full(2, SIDE / 2), length * np.exp(rng.normal(0, 0.25)), angle
        slanted = cv2.warpPerspective(sprite, slant, size)
        scenes.paste(picture, instances, slanted, 1, *pose, rng.normal(0, 0.07, 2), recolour=False)
        for box in boxes_of(instances).values():
            reading = load_network(backbone_file()).read(scenes.degrade(picture), box)
            pooled.append(pool(reading.features, cv2.resize(reading.logits, (CROP, CROP)) > 0))
    return np.array(pooled)


def fit(groups: list[np.ndarray]) -> None:
    """Fit the projection to groups of features, each of one thing, and save it."""
    every = np.vstack(groups)
    mean, deviation = every.mean(axis=0), every.std(axis=0) + 1e-3
    within = np.vstack([group - group.mean(axis=0) for group in groups]) / deviation
    scatter = within.T @ within / (len(within) - len(groups))
    values, vectors = np.linalg.eigh(scatter + RIDGE * np.eye(len(scatter)))
    whitening = vectors / np.sqrt(values) / deviation[:, None]
    directions = np.linalg.eigh(np.cov(((every - mean) @ whitening).T))[1][:, ::-1]
    parts = {"mean": mean, "axes": whitening @ directions[:, : SIZES[VECTOR]]}
    parts = {name: np.ascontiguousarray(part, np.float16) for name, part in parts.items()}
    save_file(parts, TRAINED / "projection.safetensors")


def main(folder: str, labels: str, things: str) -> None:
    cv2.setNumThreads(1)
    scenes = Scenes(photos.load(Path(folder), Path(labels)), 5)
    fit([group for _ in range(int(things)) if len(group := looks(scenes)) > 1])


if __name__ == "__main__":
    main(*sys.argv[1:])
