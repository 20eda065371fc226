"""Recognizing photos, and teaching from them."""

from functools import partial

import cv2
import numpy as np

import foveate
from benchmarks import films, inputs
from benchmarks.measuring import opencv_threads, rate, run, seconds, timed
from benchmarks.peer import WholeFrameSift
from foveate.nodes.capture.sources.drawn import paste

LARGE = 4000, 3000


def photos(bench):
    """Photos a second, from the files, and as times the peer"""
    yield "Photos", "Peer", "`foveate recognize`", "`foveate.recognize`", "First result"
    for size, usual in ((800, 600), 40), (LARGE, 8):
        count = max(round(usual * bench.scale), 3)
        paths = inputs.write_photos(bench.fresh("photos"), size, count)
        peer = 1 / bench.peer.mean_seconds(paths, 3 * bench.scale, cv2.imread)
        command = run("recognize", *paths, "--db", bench.db)
        rates = command.rate, rate(foveate.recognize(paths, bench.db))
        cells = (f"{own:.1f} ({own / peer:.1f}×)" for own in rates)
        yield "{} of {}×{}".format(count, *size), f"{peer:.1f}", *cells, f"{command.times[0]:.1f} s"


def teaching(bench):
    """Seconds to teach; the command's include its start, and the peer only indexes keypoints"""
    yield "From", "Peer", "`foveate teach`", "`Database.teach`"
    small, large = bench.fresh("jpg"), bench.fresh("jpg")
    cv2.imwrite(small, _shown(films.VGA))
    cv2.imwrite(large, _shown(LARGE))
    turning = (_shown(films.VGA, yaw) for yaw in np.linspace(-40, 40, bench.frames(3)))
    video = bench.filmed(turning)
    _teach(bench, [small])  # loads the kernels
    for name, path in ("A photo of 640×480", small), ("A photo of 4000×3000", large):
        yield _row(bench, name, [path], "thing", path)
    yield _row(bench, f"A video of {films.length(video):.1f} s", [video], "thing", video)
    folder = inputs.write_objects(bench.fresh("objects"), round(88 * bench.scale))
    paths = sorted(folder.iterdir())
    yield _row(bench, f"A folder of {len(paths)} objects", paths, "--from", folder)


def _shown(size, yaw=0):
    picture = inputs.backdrop("room", size).copy()
    paste(picture, inputs.package(0), size[0] / 2, size[1] / 2, 5, size[1] / 700, yaw)
    return picture


def _row(bench, name, paths, *arguments):
    peer = f"{timed(partial(_index, paths)):.2f}" if paths[0].suffix == ".jpg" else ""
    command = seconds("teach", *arguments, "--db", bench.fresh())
    return name, peer, f"{command:.2f}", f"{timed(partial(_teach, bench, paths)):.2f}"


def _index(paths):
    with opencv_threads(-1):
        WholeFrameSift(map(cv2.imread, paths))


def _teach(bench, paths):
    with foveate.Database(bench.fresh()) as db:
        for path in paths:
            db.teach(f"thing {path.stem}", path)
