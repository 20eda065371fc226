"""Training pictures: parts of the photos and drawn tables, with things pasted in.

The numbers given to `rng` are the ranges and chances of the augmentation. Lengths are in pixels,
and angles in degrees.
"""

import cv2
import numpy as np

from training import sprites
from training.photos import DOUBTFUL, PERSON, Photo

SIDE = 256  # pixels of a training picture
FIRST_PASTED = 100  # the number of a pasted thing starts here, after those of the photo
MOST_HIDDEN = 0.3  # share of a thing that a pasted one may cover
MOST_ON_TOP = 0.6  # share of a pasted thing that may lie on others
LEAST_CONTRAST = 12  # grey levels between a pasted thing and what it covers, for it to show


class Scenes:
    def __init__(self, photos: list[Photo], seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self._photos = photos + 2 * [photo for photo in photos if photo.indoor]
        self._cutouts = [sprite for photo in photos for sprite, _ in photo.cutouts]
        shares = np.array([share for photo in photos for _, share in photo.cutouts])
        self._shares = np.cumsum(shares) / shares.sum()
        prints = [photo.picture for photo in photos]
        self._drawn = [sprites.thing(self.rng, prints) for _ in range(4000)]
        self._arms = [sprites.arm(self.rng) for _ in range(100)]

    def sprite(self) -> np.ndarray:
        """A cut-out or drawn thing, sometimes with others pasted within it as its print."""
        whole = self._simple_sprite()
        for _ in range(self.rng.choice([0, 0, 0, 1, 2, 3])):
            part, size = self._simple_sprite(), np.array(whole.shape[1::-1])
            zoom = self.rng.uniform(0.25, 0.75) * (size / part.shape[1::-1]).min()
            shift = self.rng.random(2) * (size - zoom * np.array(part.shape[1::-1]))
            layer = cv2.warpAffine(part, np.c_[zoom * np.eye(2), shift], size.tolist())
            shown = cv2.inRange(cv2.min(layer[..., 3], whole[..., 3]), 250, 255)
            whole = cv2.copyTo(layer, shown, whole.copy())
        return whole

    def _simple_sprite(self) -> np.ndarray:
        if self.rng.random() < 0.4:
            return self._pick(self._drawn)
        return self._cutouts[np.searchsorted(self._shares, self.rng.random())]

    def scene(self) -> tuple[np.ndarray, np.ndarray]:
        """A picture, and its map of instances."""
        rng = self.rng
        picture, instances = self.ground()
        real = instances.any() and rng.random() < 0.55
        size, number = np.exp(rng.uniform(np.log(28), np.log(220))), FIRST_PASTED
        upright, shadow = rng.random() < 0.5, rng.normal(0, 0.07, 2)
        for _ in range(0 if real else rng.integers(2, 4 + 400 // size)):
            sprite, place = self.sprite(), rng.uniform(0.08, 0.92, 2) * SIDE
            length = size * np.exp(rng.normal(0, 0.35))
            for _ in range(rng.integers(2, 5) if rng.random() < 0.15 else 1):  # a row
                angle = rng.normal(0, 7) if upright else rng.uniform(0, 360)
                self.paste(picture, instances, sprite, number, place, length, angle, shadow)
                number, held = number + 1, place
                place = place + length * sprite.shape[1] / max(sprite.shape) * rng.normal(
                    (1, 0), 0.13
                )
                sprite = sprite if rng.random() < 0.5 else self.sprite()
        if not real and size > 45 and rng.random() < 0.45:
            heading = rng.uniform(0, 2 * np.pi)
            length = max(length * rng.uniform(3, 6), SIDE)
            place = held - (0.5 * length - rng.uniform(-0.05, 0.25) * size) * np.array(
                [np.sin(heading), -np.cos(heading)]
            )
            arm = self._pick(self._arms)
            self.paste(picture, instances, arm, PERSON, place, length, -np.degrees(heading), shadow)
        return self.degrade(picture), instances

    def ground(self) -> tuple[np.ndarray, np.ndarray]:
        """A background and its instances: part of a photo, sometimes under a plant or a table."""
        rng, photo = self.rng, self._pick(self._photos)
        zoom = np.exp(rng.uniform(np.log(0.5), np.log(1.0 if rng.random() < 0.7 else 2.6)))
        size = np.array(photo.picture.shape[1::-1])
        reach = np.minimum(SIDE / 2 / zoom, size / 2)
        middle = rng.uniform(reach, size - reach + 1e-3)
        pose = cv2.getRotationMatrix2D(middle.tolist(), rng.normal(0, 7), zoom)
        pose[:, 2] += SIDE / 2 - middle
        if rng.random() < 0.5:
            pose[0] = (0, 0, SIDE - 1) - pose[0]
        picture, instances = (
            cv2.warpAffine(layer, pose, (SIDE, SIDE), None, flags, cv2.BORDER_REPLICATE)
            for layer, flags in ((photo.picture, 1), (photo.instances, cv2.INTER_NEAREST))
        )
        if rng.random() < 0.08:
            before = picture.copy()
            sprites.plant(rng, picture)
            instances[(picture != before).any(axis=2)] = 0
        if rng.random() < 0.45:
            edge = rng.uniform(-0.6, 0.6) * SIDE + rng.normal(0, 0.15) * np.arange(SIDE)
            table = (np.arange(SIDE)[:, None] > edge).view(np.uint8)
            cv2.copyTo(sprites.surface(rng, SIDE), table, picture)
            before = np.bincount(instances.ravel(), minlength=256)
            instances *= 1 - table
            slivers = 2 * np.bincount(instances.ravel(), minlength=256) < before
            slivers[[0, PERSON]] = False
            instances[slivers[instances]] = DOUBTFUL
        return picture, instances

    def paste(
        self, picture, instances, sprite, number, place, length, angle, shadow, recolour=True
    ) -> None:
        """Draw a sprite and its shadow, unless it would hide too much or not show."""
        rng, zoom = self.rng, length / max(sprite.shape)
        size = np.maximum(np.array(sprite.shape[1::-1]) * zoom * rng.uniform(0.85, 1.15, 2), 3)
        smooth = cv2.INTER_AREA if zoom < 0.6 else cv2.INTER_LINEAR
        sprite = cv2.resize(sprite, size.astype(int).tolist(), interpolation=smooth)
        (x0, y0), (x1, y1) = np.clip([place - 0.8 * length, place + 0.8 * length], 0, SIDE).astype(
            int
        )
        if min(x1 - x0, y1 - y0) < 4:
            return
        pose = cv2.getRotationMatrix2D((size / 2).tolist(), angle, 1)
        pose[:, 2] += place - size / 2 - (x0, y0)
        layer = cv2.warpAffine(sprite, pose, (x1 - x0, y1 - y0))
        window, under = picture[y0:y1, x0:x1], instances[y0:y1, x0:x1]
        mask, colours = layer[..., 3] > 127, np.ascontiguousarray(layer[..., :3])
        hidden = np.bincount(under[mask], minlength=256)[1:PERSON]
        if not mask.any() or any(
            hidden[n] > MOST_HIDDEN * np.count_nonzero(instances == n + 1)
            for n in np.flatnonzero(hidden)
        ):
            return
        if number != PERSON and hidden.sum() > MOST_ON_TOP * np.count_nonzero(mask):
            return  # in real photos, what lies wholly on a thing is mostly its label or its knob
        if number != PERSON:
            order = rng.permutation(3) if recolour and rng.random() < 0.3 else np.arange(3)
            colours = cv2.transform(colours, np.eye(3)[order] * rng.uniform(0.7, 1.2))
        if cv2.absdiff(colours, window)[mask].mean() < LEAST_CONTRAST:
            return
        alpha = layer[..., 3].astype(np.float32) / 255
        if rng.random() < 0.75:
            shift = np.c_[np.eye(2), shadow * size.min() * 2]
            blur = int(rng.uniform(0.03, 0.3) * size.min()) * 2 + 1
            dark = cv2.blur(cv2.warpAffine(alpha, shift, alpha.shape[::-1]), (blur, blur))
            dark *= rng.uniform(0.15, 0.65)
            window[:] = cv2.blendLinear(window.copy(), np.zeros_like(colours), 1 - dark, dark)
        if number != PERSON and rng.random() < 0.06:  # glass
            alpha *= 1 - 0.75 * cv2.erode(alpha, None, iterations=int(1 + size.min() / 25))
        window[:] = cv2.blendLinear(colours, window.copy(), alpha, 1 - alpha)
        under[mask] = number

    def degrade(self, picture: np.ndarray) -> np.ndarray:
        """The picture as another camera would show it: other light, blur, noise and JPEG."""
        rng = self.rng
        saturation = 0 if rng.random() < 0.04 else rng.uniform(0.7, 1.3)
        mixing = saturation * np.eye(3) + (1 - saturation) / 3
        gains = rng.uniform(0.6, 1.25) * np.exp(rng.normal(0, 0.08, (3, 1)))
        picture = cv2.transform(picture, np.c_[gains * mixing, np.full(3, rng.normal(0, 8))])
        if rng.random() < 0.6:
            picture = cv2.GaussianBlur(
                picture, (7, 7), rng.uniform(0.3, 1.3), None, rng.uniform(0.3, 1.3)
            )
        if rng.random() < 0.4:
            grain = rng.integers(0, rng.integers(2, 14), picture.shape, np.uint8)
            picture = cv2.add(picture, grain)
        if rng.random() < 0.5:
            options = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))]
            picture = cv2.imdecode(cv2.imencode(".jpg", picture, options)[1], cv2.IMREAD_COLOR)
        return picture

    def _pick(self, items):
        return items[self.rng.integers(len(items))]


def boxes_of(instances: np.ndarray) -> dict[int, np.ndarray]:
    """The box of each thing, whose edges lie between pixels."""
    boxes = {}
    for number in np.flatnonzero(np.bincount(instances.ravel(), minlength=256)[1:PERSON] > 12) + 1:
        x, y, width, height = cv2.boundingRect((instances == number).view(np.uint8))
        boxes[int(number)] = np.array([x, y, x + width, y + height]) - 0.5
    return boxes
