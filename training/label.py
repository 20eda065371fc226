"""Label a folder of photos with masks, using DETR for boxes and SAM 2.1 for their pixels.

python -m training.label PHOTOS LABELS [PART PARTS]

Each photo gets one .npz: bit-packed `masks`, and for each its COCO `name` and two scores.
Masks that SAM finds around a point, where DETR saw nothing, have the name "".
"""

import re
import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig, Sam2Config, Sam2Model

DETR, SAM = "facebook/detr-resnet-50", "facebook/sam2.1-hiera-tiny"
SAM_SIDE = 640  # pixels; its own 1024 takes three times as long
LEAST_SCORE = 0.3  # of DETR's; low, so that doubtful things are not taught as background
POINTS = 14  # prompts for each photo, beside DETR's boxes
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])

# From timm's ResNet to that of transformers, which needs no torchvision.
RENAMED = [
    (r"model\.conv1\.", "model.embedder.embedder.convolution."),
    (r"model\.bn1\.", "model.embedder.embedder.normalization."),
    (r"layer(\d)\.(\d)\.", lambda m: f"encoder.stages.{int(m[1]) - 1}.layers.{m[2]}."),
    (r"\.conv(\d)\.", lambda m: f".layer.{int(m[1]) - 1}.convolution."),
    (r"\.bn(\d)\.", lambda m: f".layer.{int(m[1]) - 1}.normalization."),
    (r"downsample\.0", "shortcut.convolution"),
    (r"downsample\.1", "shortcut.normalization"),
]
SAME_BOX = 0.6  # IoU from which the weaker of two of DETR's boxes is dropped
MOST_BOXES = 24  # for each photo, which bounds SAM's time
LEAST_QUALITY = 0.7  # SAM's own estimate of its IoU, for a mask around a point to be kept
LEAST_STABILITY = 0.8  # the same, for the mask's area at a logit of 1 over its area at -1


def load_detr() -> DetrForObjectDetection:
    names = DetrConfig.get_config_dict(DETR)[0]["id2label"]
    config = DetrConfig(backbone_config=ResNetConfig(out_features=["stage4"]), id2label=names)
    weights = {}
    for key, value in load_file(hf_hub_download(DETR, "model.safetensors")).items():
        for old, new in RENAMED if "backbone" in key else []:
            key = re.sub(old, new, key)
        weights[key] = value
    return DetrForObjectDetection.from_pretrained(None, config=config, state_dict=weights).eval()


def load_sam() -> Sam2Model:
    config = Sam2Config.from_pretrained(SAM)
    config.prompt_encoder_config.image_size = SAM_SIDE
    config.vision_config.backbone_feature_sizes = [[SAM_SIDE // step] * 2 for step in (4, 8, 16)]
    return Sam2Model.from_pretrained(SAM, config=config).eval()


def tensor(photo: np.ndarray) -> torch.Tensor:
    rgb = (photo[..., ::-1] / 255 - MEAN) / DEVIATION
    return torch.from_numpy(rgb.astype(np.float32)).permute(2, 0, 1)[None]


def detect(detr: DetrForObjectDetection, photo: np.ndarray) -> list[tuple[str, float, list[float]]]:
    """Each thing's name, the chance that it is anything at all, and its box from 0 to 1."""
    output = detr(pixel_values=tensor(photo))
    chances = output.logits[0].softmax(-1)[:, :-1]
    middles, sizes = output.pred_boxes[0].split(2, -1)
    boxes = torch.cat([middles - sizes / 2, middles + sizes / 2], -1).tolist()
    scores = chances.sum(-1).tolist()
    kept = cv2.dnn.NMSBoxes(
        torch.cat([middles - sizes / 2, sizes], -1).tolist(), scores, LEAST_SCORE, SAME_BOX
    )
    return [
        (detr.config.id2label[int(chances[i].argmax())], scores[i], boxes[i])
        for i in kept[:MOST_BOXES]
    ]


def prompts(photo: np.ndarray, taken: np.ndarray) -> list[list[float]]:
    """The middles of the strongest blobs of colour outside `taken`, as x and y from 0 to 1."""
    lab = cv2.cvtColor(cv2.resize(photo, (160, 120)), cv2.COLOR_BGR2Lab).astype(np.float32)
    blurs = [cv2.GaussianBlur(lab, (0, 0), sigma) for sigma in (1.5, 3, 6, 12)]
    contrast = sum(
        np.linalg.norm((a - b) * (1, 2, 2), axis=2) for a, b in zip(blurs, blurs[2:], strict=False)
    )
    contrast *= cv2.dilate(cv2.resize(taken.astype(np.uint8), (160, 120)), np.ones((5, 5))) == 0
    points = []
    for _ in range(POINTS):
        y, x = np.unravel_index(contrast.argmax(), contrast.shape)
        points.append([(x + 0.5) / 160, (y + 0.5) / 120])
        cv2.circle(contrast, (int(x), int(y)), 12, 0, -1)
    return points


def label(detr: DetrForObjectDetection, sam: Sam2Model, photo: np.ndarray) -> dict[str, np.ndarray]:
    size = photo.shape[1::-1]
    embeddings = sam.get_image_embeddings(tensor(cv2.resize(photo, (SAM_SIDE, SAM_SIDE))))
    rows = []
    if things := detect(detr, photo):
        boxes = SAM_SIDE * torch.tensor([[box for _, _, box in things]])
        output = sam(image_embeddings=embeddings, input_boxes=boxes, multimask_output=False)
        for (name, score, _), logits, quality in zip(
            things, output.pred_masks[0], output.iou_scores[0], strict=True
        ):
            rows.append((name, score, float(quality[0]), cv2.resize(logits[0].numpy(), size) > 0))
    taken = np.zeros(size[::-1], bool)
    for name, _, _, mask in rows:
        taken |= mask & (name != "dining table")
    points = SAM_SIDE * torch.tensor(prompts(photo, taken), dtype=torch.float32)[None, :, None]
    ones = torch.ones(points.shape[:3], dtype=torch.int64)
    output = sam(image_embeddings=embeddings, input_points=points, input_labels=ones)
    for logits, quality in zip(
        output.pred_masks[0].flatten(0, 1), output.iou_scores.flatten(), strict=True
    ):
        stability = float((logits > 1).sum() / (logits > -1).sum().clamp(min=1))
        if quality > LEAST_QUALITY and stability > LEAST_STABILITY:
            rows.append(("", stability, float(quality), cv2.resize(logits.numpy(), size) > 0))
    masks = np.array([row[3] for row in rows], bool).reshape(-1, *size[::-1])
    names, scores, qualities = (np.array([row[i] for row in rows]) for i in range(3))
    return {
        "masks": np.packbits(masks, axis=-1),
        "names": names,
        "scores": scores,
        "qualities": qualities,
    }


def main(photos: str, labels: str, part: str = "0", parts: str = "1") -> None:
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    detr, sam = load_detr(), load_sam()
    Path(labels).mkdir(exist_ok=True)
    for path in sorted(Path(photos).glob("*.jpg"))[int(part) :: int(parts)]:
        if not (target := Path(labels, f"{path.stem}.npz")).exists():
            np.savez_compressed(target, **label(detr, sam, cv2.imread(str(path))))


if __name__ == "__main__":
    main(*sys.argv[1:])
