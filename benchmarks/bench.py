"""What the suites share: the options, a scratch folder, and inputs that are made once."""

import time
from functools import cache, cached_property
from itertools import islice

from benchmarks import films, inputs
from benchmarks.measuring import best_seconds, run, seconds
from benchmarks.peer import WholeFrameSift

FILM = 10  # seconds


class Bench:
    def __init__(self, folder, options):
        self.folder, self.options = folder, options
        self.videos, self.scale = options.video, options.scale
        self.drawn = cache(self._drawn)

    @cached_property
    def db(self):
        """The known packages, taught."""
        path, known = self.fresh(), inputs.write_objects(self.fresh("objects"))
        seconds("teach", "--from", known, "--db", path)
        run("recognize", known / "package-0.jpg", "--db", path)  # so that nothing compiles later
        return path

    @cached_property
    def peer(self):
        return WholeFrameSift(inputs.known_pictures())

    @cached_property
    def film(self):
        """The first video, or else a drawn film."""
        return self.excerpt(self.videos[0]) if self.videos else self.drawn()

    def frames(self, length):
        """How many there are in so many seconds, at this scale."""
        return round(length * self.scale * films.RATE)

    def filmed(self, frames, length=FILM):
        return films.write(self.fresh("mp4"), islice(frames, self.frames(length)))

    def _drawn(self, length=FILM, **options):
        return self.filmed(inputs.frames(**options), length)

    def excerpt(self, video, length=FILM):
        return films.lasting(video, self.fresh("mkv"), length * self.scale)

    def fresh(self, suffix="db"):
        return self.folder / f"{time.monotonic_ns()}.{suffix}"

    def config(self, text):
        path = self.fresh("toml")
        path.write_text(text)
        return path

    def best(self, function):
        return best_seconds(function, 0.3 * self.scale)

    def replay(self, film, db=None, *options, **watching):
        return run("run", film, "--db", db or self.fresh(), "--headless", *options, **watching)
