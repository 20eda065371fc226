"""Several processes that learn into one database, each from a camera of its own."""

import subprocess
import sys
from contextlib import ExitStack, closing

import msgspec
import numpy as np
import pytest

import foveate

# Shows a frame for each number that it reads, so that the test decides what happens at once.
CAMERA = """
import sys, msgspec, numpy, foveate
db, name, film = sys.argv[1:]
frames = numpy.load(film, mmap_mode="r")
with foveate.Recognizer(db, camera=name) as run:
    for line in sys.stdin:
        result = run.process(numpy.array(frames[int(line)]))
        print(msgspec.json.encode(result).decode(), flush=True)
"""
SECOND = 30  # frames


class Camera:
    def __init__(self, db, name, film):
        command = [sys.executable, "-c", CAMERA, db, name, film]
        self.process = subprocess.Popen(command, stdin=-1, stdout=-1, text=True, bufsize=1)
        self.results = []

    def show(self, number):
        print(number, file=self.process.stdin)

    def read(self):
        line = self.process.stdout.readline()
        self.results.append(msgspec.json.decode(line, type=foveate.Result))

    def in_view(self):
        return {thing.id for thing in self.results[-1].objects}

    def close(self):
        with self.process:
            self.process.kill()


def play(*shows):
    """Each is a camera and its frames' numbers. The cameras work on their frames together."""
    cameras, films = zip(*shows, strict=True)
    for numbers in zip(*films, strict=True):
        for camera, number in zip(cameras, numbers, strict=True):
            camera.show(number)
        for camera in cameras:
            camera.read()


def test_cameras_share_what_they_learn_and_outlive_each_other(studio, tmp_path):
    scenes = [
        [studio.frame((studio.package(s), 300 + n, 240)) for n in range(SECOND)] for s in (1, 2, 3)
    ]
    np.save(film := tmp_path / "film.npy", np.concatenate(scenes))
    tea, jam, rice = np.arange(3 * SECOND).reshape(3, -1)
    with ExitStack() as stack:
        hall, door = (
            stack.enter_context(closing(Camera(studio.db, n, film))) for n in ("hall", "door")
        )

        play((hall, tea), (door, tea))
        assert hall.in_view() == door.in_view() == {1}
        assert len(studio.events(hall.results + door.results, "learned")) == 1

        play((hall, jam))
        play((door, jam))
        assert hall.in_view() == door.in_view() == {2}

        for number in rice:
            play((hall, [number]))
            if 3 in hall.in_view():
                break
        hall.process.kill()
        play((door, [*rice, *tea]))
        assert [e.id for e in studio.events(door.results, "appeared")] == [1, 2, 3, 1]
        assert studio.events(door.results[SECOND:], "learned") == []
        with pytest.raises(foveate.InputError, match="as the camera 'door'"):
            foveate.Recognizer(studio.db, camera="door")
        foveate.Recognizer(studio.db, camera="hall").close()
        door.process.communicate()
    with foveate.Database(studio.db) as db:
        assert [thing.id for thing in db.objects()] == [1, 2, 3]
        assert {visit.camera for visit in db.history(1)} == {"hall", "door"}
