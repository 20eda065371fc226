"""Train one of the two heads on one core.

python -m training.heads proposal|mask PHOTOS LABELS MINUTES [CHECKPOINT]

A checkpoint is resumed if it exists, and is written as training goes on.
"""

import sys
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.numpy import save_file
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from foveate.kernels.geometry.boxes import box_iou
from foveate.kernels.network import architecture
from foveate.kernels.network.architecture import CROP, MASK_STRIDE, PROPOSAL_STRIDE
from foveate.kernels.network.crops import box_map, crop_pose, cut_crop
from foveate.kernels.network.inference import load_network
from foveate.kernels.network.parameters import TRAINED
from foveate.kernels.segmentation.proposals import propose
from training import photos
from training.layers import TorchGraph, backbone_file
from training.photos import DOUBTFUL, PERSON
from training.scenes import SIDE, Scenes, boxes_of

RATE = 4e-3  # AdamW's highest learning rate
WEIGHT_DECAY = 0.05  # AdamW's; more fits the few photos less closely
WARM_UP = 60  # steps over which the rate rises from 0
LARGEST_GRADIENT = 5  # its norm is clipped to this, so that one odd batch does little harm
SCENES_IN_A_BATCH = 8  # for the proposal head
CROPS_IN_A_BATCH = 22  # for the mask head
SMALLEST_PROPOSED = 11  # pixels; a smaller thing counts neither for nor against a proposal
SMALLEST_PROMPTED = 14  # pixels; a smaller thing gets no box of its own for the mask head
NEAR_PEAK = 0.25  # share of a peak's height from which a cell must predict the thing's box
FOUND = 0.3  # IoU of a box with a thing's, from which its mask must be that thing
WHOLE = 0.45  # the same, from which the crop counts as holding all of the thing
IS_PERSON = 0.3  # share of a box that a person fills, from which the box is of a person
NO_PERSON = 0.1  # the same, up to which it is not; boxes in between teach no score
MOST_DOUBT = 0.15  # share of a box with doubtful labels, from which it teaches no score


def cells(mask: np.ndarray, stride: int) -> np.ndarray:
    """The share of each `stride` × `stride` cell that a mask covers."""
    return cv2.resize(mask.astype(np.float32), None, None, 1 / stride, 1 / stride, cv2.INTER_AREA)


def proposal_example(scenes: Scenes) -> tuple[np.ndarray, ...]:
    """A picture, with the proposal head's targets and the weights of their losses.

    The targets are CenterNet's peaks (Zhou and others, 2019), but every cell near a peak must
    predict the box.
    """
    picture, instances = scenes.scene()
    axis = (np.arange(SIDE // PROPOSAL_STRIDE) + 0.5) * PROPOSAL_STRIDE - 0.5
    x, y = np.meshgrid(axis, axis)
    heat, weights = np.zeros((2, *x.shape), np.float32)
    distances = np.ones((4, *x.shape), np.float32)
    counted = (cells(instances == DOUBTFUL, PROPOSAL_STRIDE) < 0.1).astype(np.float32)
    for x0, y0, x1, y1 in sorted(
        boxes_of(instances).values(), key=lambda b: -np.prod(b[2:] - b[:2])
    ):
        spread = np.maximum(np.array([x1 - x0, y1 - y0]) / 8, 3.5)
        peak = np.exp(
            -(((x - (x0 + x1) / 2) / spread[0]) ** 2 + ((y - (y0 + y1) / 2) / spread[1]) ** 2) / 2
        )
        peak /= peak.max()
        if max(x1 - x0, y1 - y0) < SMALLEST_PROPOSED:
            counted *= peak < 0.1
            continue
        own = (peak > NEAR_PEAK) & (peak > heat)
        # A wide peak has more cells that count as false alarms, which would lower its score.
        counted[own] *= min(6 / np.count_nonzero(peak > NEAR_PEAK), 1)
        heat = np.maximum(heat, peak.astype(np.float32))
        distances[:, own] = (np.array([x - x0, y - y0, x1 - x, y1 - y]) / PROPOSAL_STRIDE)[:, own]
        weights[own] = peak[own] / peak[peak > NEAR_PEAK].sum()
    return picture, heat, weights, distances, cells(instances == PERSON, PROPOSAL_STRIDE), counted


def proposal_loss(graph: TorchGraph, scenes: Scenes) -> torch.Tensor:
    """The losses of one batch: focal for the peaks, GIoU for the boxes, and that for people."""
    pictures, *targets = map(
        np.array, zip(*(proposal_example(scenes) for _ in range(SCENES_IN_A_BATCH)), strict=True)
    )
    heat, weights, wanted, people, counted = map(torch.from_numpy, targets)
    output = architecture.proposal_head(graph, graph.features(pictures))
    logits, found = output[:, 0], output[:, 1:5].clamp(max=5).exp()

    def area(distances):
        return (distances[:, :2] + distances[:, 2:]).clamp(min=0).prod(1)

    shared, around = area(torch.minimum(found, wanted)), area(torch.maximum(found, wanted))
    union = area(found) + area(wanted) - shared
    boxes = (weights * (2 - shared / union - union / around)).sum()
    # Each thing counts once, however many cells its peak covers.
    chance, ones = logits.sigmoid(), torch.ones_like(heat)
    hits = weights * heat * (1 - chance) * cross_entropy(logits, ones, reduction="none")
    alarms = (
        counted * (1 - heat) ** 4 * chance**2 * cross_entropy(logits, 0 * ones, reduction="none")
    )
    things = weights.sum().clamp(min=16)
    person = cross_entropy(output[:, 5], people, (counted > 0).float())
    return torch.stack([(1.6 * hits.sum() + alarms.sum()) / things, 3 * boxes / things, 2 * person])


def mask_examples(scenes: Scenes) -> list[tuple[np.ndarray, ...]]:
    """Crops of one scene, each with its prompt box, its true mask and its true scores.

    The boxes lie loosely round things, round parts of things, on people and on background, or come
    from the proposal head.
    """
    rng = scenes.rng
    picture, instances = scenes.scene()
    boxes = boxes_of(instances)
    large = [n for n, box in boxes.items() if (box[2:] - box[:2]).max() >= SMALLEST_PROMPTED]
    prompts = []
    for number in rng.permutation(large)[:2]:
        box = boxes[number]
        sides = np.tile(0.75 * (box[2:] - box[:2]) + 0.25 * (box[2:] - box[:2]).max(), 2)
        stray = rng.choice([0.04, 0.09, 0.18], p=[0.4, 0.4, 0.2])
        prompts.append(
            box
            + sides * (rng.normal(0, stray, 4) + np.array([-1, -1, 1, 1]) * rng.exponential(0.04))
        )
    if rng.random() < 0.6:
        proposals = propose(
            load_network(backbone_file()), picture, np.array([0, 0, SIDE, SIDE]), 0.2
        )
        prompts += [proposals[n].box for n in rng.permutation(len(proposals))[:5]]
    if large:
        box = boxes[max(large, key=lambda n: np.prod(boxes[n][2:] - boxes[n][:2]))]
        if (sides := box[2:] - box[:2]).max() > 50:
            part = sides * rng.uniform(0.3, 0.9, 2)
            corner = box[:2] + rng.random(2) * (sides - part)
            prompts.append(np.r_[corner, corner + part])
    for kind in [PERSON] * int(rng.random() < 0.6) + [0] * int(rng.random() < 0.3):
        # Where there is something to see, as a proposal would be.
        contrast = cv2.absdiff(cv2.blur(picture, (7, 7)), cv2.blur(picture, (31, 31))).max(axis=2)
        places = np.argwhere(
            (instances[::4, ::4] == kind) & (contrast[::4, ::4] > rng.uniform(0, 25))
        )
        if len(places):
            middle = 4 * places[rng.integers(len(places)), ::-1]
            half = np.exp(rng.uniform(2.2, 4.2) + rng.normal(0, 0.3, 2))
            prompts.append(np.r_[middle - half, middle + half].clip(0, SIDE - 1))
    examples = []
    for box in prompts:
        if (box[2:] - box[:2]).min() < 2:
            continue
        pose = crop_pose(box)
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        seen = cv2.warpAffine(instances, pose[:2], (CROP, CROP), flags=flags)
        fits = {number: box_iou(box, other) for number, other in boxes.items()}
        best = max(fits, key=fits.get, default=None)
        found = best is not None and fits[best] > FOUND
        prompt = box_map(box, pose)
        mask = cells(seen == best, MASK_STRIDE) if found else 0 * prompt
        person, doubt = (
            (cells(part, MASK_STRIDE) * prompt).sum() / prompt.sum()
            for part in (seen == PERSON, seen == DOUBTFUL)
        )
        is_person = not found and person > IS_PERSON
        sure = found or (doubt < MOST_DOUBT and not NO_PERSON < person <= IS_PERSON)
        whole = found and fits[best] > WHOLE
        examples.append(
            (
                cut_crop(picture, pose),
                prompt[None],
                mask[None],
                *np.float32([found, whole, is_person, sure]),
            )
        )
    return examples


def mask_loss(graph: TorchGraph, scenes: Scenes) -> torch.Tensor:
    """The losses of one batch: for the mask, its objectness, and whether it is of a person."""
    examples = []
    while len(examples) < CROPS_IN_A_BATCH:
        examples += mask_examples(scenes)
    crops, *targets = map(np.array, zip(*examples[:CROPS_IN_A_BATCH], strict=True))
    prompts, wanted, found, whole, people, sure = map(torch.from_numpy, targets)
    logits, scores = architecture.mask_head(graph, graph.features(crops), prompts)
    masks, scores = logits.sigmoid(), scores.flatten(1)
    pixels = cross_entropy(logits, wanted, reduction="none").mean((1, 2, 3))
    shared = torch.minimum(masks, wanted).sum((1, 2, 3))
    overlap = shared / torch.maximum(masks, wanted).sum((1, 2, 3)).clamp(min=1)
    return torch.stack(
        [
            (found * (3 * pixels + 1 - overlap)).sum() / found.sum().clamp(min=1),
            cross_entropy(scores[:, 0], whole * overlap.detach(), sure),
            0.7 * cross_entropy(scores[:, 1], people, sure),
        ]
    )


def main(head: str, folder: str, labels: str, minutes: str, checkpoint: str = "") -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(0)
    resumed = bool(checkpoint) and Path(checkpoint).exists()
    scenes, graph = (
        Scenes(photos.load(Path(folder), Path(labels)), int(time.time()) * resumed),
        TorchGraph(),
    )
    loss = {"proposal": proposal_loss, "mask": mask_loss}[head]
    loss(graph, scenes)  # the first pass creates the learned layers
    if resumed:
        graph.learned.load_state_dict(torch.load(checkpoint))
    elif head == "proposal":
        graph.learned["proposal out"][0].bias.data[:] = torch.tensor([-3, 0.7, 0.7, 0.7, 0.7, -2])
    optimizer = torch.optim.AdamW(
        graph.learned.parameters(), RATE, weight_decay=WEIGHT_DECAY, fused=True
    )
    start, step, losses, done = time.monotonic(), 0, [], 0.0
    while done < 1:
        step, done = step + 1, (time.monotonic() - start) / (60 * float(minutes))
        optimizer.param_groups[0]["lr"] = RATE * min(step / WARM_UP, 1, max(1.4 * (1 - done), 0.01))
        parts = loss(graph, scenes)
        optimizer.zero_grad()
        parts.sum().backward()
        torch.nn.utils.clip_grad_norm_(graph.learned.parameters(), LARGEST_GRADIENT)
        optimizer.step()
        losses.append(parts.detach().numpy())
        if step % 200 == 0 or done >= 1:
            print(f"{done:.0%}, step {step}: {np.mean(losses[-200:], axis=0).round(3)}", flush=True)
            if checkpoint:
                torch.save(graph.learned.state_dict(), checkpoint)
    save_file(graph.export(), TRAINED / f"{head}.safetensors")


if __name__ == "__main__":
    main(*sys.argv[1:])
