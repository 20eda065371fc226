import cv2
import numpy as np
import pytest

import foveate
from foveate.cli import build_app
from foveate.kernels.geometry.polygons import area
from foveate.nodes.capture.sources.drawn import draw_package, draw_room, paste
from foveate.nodes.capture.sources.drawn_things import draw_cup
from foveate.nodes.photos.turning import LONGEST
from foveate.stream.errors import InputError

ROOM = draw_room(0)
STRIP = np.hstack([draw_package(seed) for seed in (20, 21, 22)])


def film(path, frames, rate=15):
    video = cv2.VideoWriter(
        str(path), cv2.VideoWriter_fourcc(*"MJPG"), rate, frames[0].shape[1::-1]
    )
    for frame in frames:
        video.write(frame)
    video.release()
    return path


def turned(share):
    """A tin whose label slides by, beside a cup."""
    frame, left = ROOM.copy(), round(300 * share)
    paste(frame, STRIP[:, left : left + 150].copy(), 290 + 60 * share, 240)
    paste(frame, draw_cup(), 90, 390)
    return frame


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    frames = [turned(share) for share in np.linspace(0, 1, 60)]
    return film(tmp_path_factory.mktemp("video") / "tin.avi", frames)


def test_a_video_teaches_each_side_whole_and_few_times(video, tmp_path):
    db = tmp_path / "db"
    build_app()(["teach", "tin", str(video), "--db", str(db)], standalone_mode=False)
    with foveate.Database(db) as database:
        areas = [area(view.outline) for view in database.views("tin").values()]
    assert 3 <= len(areas) <= 12
    assert areas == pytest.approx([150 * 200] * len(areas), rel=0.15)
    results = foveate.recognize([turned(share) for share in (0, 0.5, 1)], db)
    assert [{thing.name for thing in result.objects} for result in results] == [{"tin"}] * 3


def test_a_box_picks_the_thing_and_one_that_stays_the_same_gives_one_view(video, tmp_path):
    with foveate.Database(tmp_path / "db") as database:
        database.teach("cup", video, (25, 335, 155, 445))
        [view] = database.views("cup").values()
    assert np.ptp(view.outline, axis=0) == pytest.approx((72, 84), abs=8)


def test_the_views_are_limited(video, tmp_path):
    with foveate.Database(tmp_path / "db", settings={"video": {"most_views": 2}}) as database:
        assert len(database.views(database.teach("tin", str(video)))) == 2


def test_a_video_that_cannot_teach_is_refused_with_its_cause(tmp_path):
    blank = np.zeros((64, 64, 3), np.uint8)
    (tmp_path / "text.mp4").write_text("no video")
    causes = {
        film(tmp_path / "long.avi", [blank] * (LONGEST + 9), rate=1): f"limit is {LONGEST} seconds",
        film(tmp_path / "blank.avi", [blank] * 9): "No object",
        tmp_path / "text.mp4": "not a video",
        tmp_path / "missing.mp4": "No such file",
    }
    with foveate.Database(tmp_path / "db") as database:
        for path, cause in causes.items():
            with pytest.raises(InputError, match=cause):
                database.teach("thing", path)
        assert not len(database)
