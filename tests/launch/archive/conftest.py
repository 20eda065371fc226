"""A small film of 100 s, which is searched in four pieces, and what is known to be in it."""

from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import platformdirs
import pytest

import foveate
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste

SIZE, RATE, SECONDS = (320, 240), 10, 100
SEEDS = {"tea": 5, "oats/../ü": 12, "absent": 3}
# The second runs through a whole piece, and the third begins just before one ends.
STAYS = [("tea", 3.0, 8.0), ("oats/../ü", 20.0, 56.0), ("tea", 74.5, 79.0), ("tea", 82.0, 84.5)]
DATE = 1_767_225_600  # 2026


def frames():
    room = draw_room(4, SIZE)
    packages = {name: draw_package(seed, (156, 208)) for name, seed in SEEDS.items()}
    for number in range(SECONDS * RATE):
        frame, time = room.copy(), number / RATE
        for name, start, end in STAYS:
            if start <= time <= end:
                paste(frame, packages[name], 150 + 8 * min(time - start, 2), 120, 5, 0.85)
        yield frame


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    film, db = folder / "film.mp4", folder / "objects.db"
    with av.open(film, "w") as container:
        container.metadata["creation_time"] = "2026-01-01T00:00:00Z"
        stream = container.add_stream("h264", RATE, {"preset": "superfast", "crf": "18"})
        stream.codec_context.width, stream.codec_context.height = SIZE
        for frame in frames():
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "bgr24")))
        container.mux(stream.encode())
    with foveate.Database(db) as database:
        for name, seed in SEEDS.items():
            database.teach(name, np.ascontiguousarray(draw_package(seed, (156, 208))))
    return SimpleNamespace(film=film, db=db, stays=STAYS, date=DATE)


@pytest.fixture(scope="session")
def answers(archive):
    """What one undisturbed worker finds."""
    return list(foveate.search(archive.film, archive.db, workers=1))


@pytest.fixture(autouse=True)
def journals(tmp_path, monkeypatch):
    """A cache folder with the real weights, in which no other test's search can be resumed."""
    real = platformdirs.user_cache_path("foveate", appauthor=False)
    own = Path(tmp_path, "cache", "foveate")
    own.mkdir(parents=True)
    for path in real.glob("*"):
        if path.name != "searches":
            (own / path.name).symlink_to(path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(own.parent))
    return own / "searches"
