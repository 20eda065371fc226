import cv2
import numpy as np
import pytest

from foveate.kernels.sift.detect import sift
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste
from foveate.nodes.database.store import Store
from foveate.nodes.photos.teach import make_view
from foveate.nodes.search.catalog import Catalog
from foveate.nodes.search.finder import Finder
from foveate.nodes.settings import StageSettings


class Bench:
    """A database, and a camera to show things to it."""

    def __init__(self, store):
        self.store, self.settings = store, StageSettings()
        self.catalog = Catalog(store, self.settings.search)

    def package(self, seed, size=(240, 320)):
        """With a transparent margin, so that teaching outlines it."""
        return np.pad(draw_package(seed, size), ((4, 4), (4, 4), (0, 0)))

    def view(self, image):
        return make_view(image, None, self.settings)

    def teach(self, name, image):
        return self.catalog.add_object(self.view(image), name)[0]

    def shoot(self, sprite, *, x=320, zoom=0.65, **turn):
        frame = draw_room(1)
        small = cv2.resize(sprite, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        self.box = paste(frame, small, x, 240, **turn)
        return frame

    def keypoints(self, frame):
        return sift(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), limit=600)

    def find(self, frame, *, light=1.0, settings=None, features=None, **options):
        noise = np.random.default_rng(0).normal(0, 2.5, frame.shape)
        seen = (cv2.GaussianBlur(frame, (0, 0), 0.6) * light + noise).clip(0, 255).astype(np.uint8)
        features = np.zeros(42, np.float32) if features is None else features
        finder = Finder(self.catalog, settings or self.settings.search)
        return finder.find(seen, self.keypoints(seen), features, **options)

    def names(self, matches):
        return [self.catalog.name(match.object_id) for match in matches]


@pytest.fixture
def bench(tmp_path):
    with Store(tmp_path / "objects.db", mode="create") as store:
        yield Bench(store)
