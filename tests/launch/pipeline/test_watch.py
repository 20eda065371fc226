import asyncio
import gc
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import descendants, wait_for

import foveate
from foveate.nodes.settings.video import FEEDBACK_LAG
from foveate.pipeline.supervisor import Pipeline
from foveate.settings import Settings

pytestmark = pytest.mark.usefixtures("toys")


@pytest.fixture
def db(tmp_path):
    return tmp_path / "objects.db"


def drawn(count):
    """Frames in one array that is used again, as a camera library gives them."""
    frame = np.zeros((48, 64), np.uint8)
    for number in range(count):
        frame[:] = number % 256
        yield frame


def nodes():
    return [name for name in descendants(os.getpid()).values() if name.startswith("fov-")]


def test_any_iterable_is_a_source(db):
    results = list(foveate.watch(drawn(30), db))
    assert [result.objects[0].confidence for result in results] == list(range(30))
    assert not nodes()


def test_one_picture_is_one_frame(db):
    assert [r.size for r in foveate.watch(np.zeros((48, 64, 3), np.uint8), db)] == [(64, 48)]


@pytest.mark.parametrize("count", [0, 7])
def test_an_exception_of_the_iterable_follows_its_frames(db, count):
    def failing():
        yield from drawn(count)
        raise KeyError("mine")

    seen = []
    with pytest.raises(KeyError, match="mine"):
        seen.extend(foveate.watch(failing(), db))
    assert len(seen) == count


@pytest.mark.parametrize("source", [None, 1.5, ["no frame"], [], "absent.mp4"])
def test_a_bad_source_is_refused_at_the_call(db, source, temporary):
    with pytest.raises(foveate.InputError):
        foveate.watch(source, db)
    assert not list(temporary.iterdir())


def test_a_replay_waits_for_its_reader_and_ends_when_dropped(db, temporary):
    given = []
    results = foveate.watch((given.append(1) or frame for frame in drawn(1000)), db)
    next(results)
    time.sleep(0.5)
    assert len(given) < 20
    del results
    gc.collect()
    assert not nodes()
    assert not list(temporary.iterdir())


def test_a_change_of_controls_reaches_a_fixed_later_frame(db):
    names = []
    with foveate.watch(drawn(30), db) as results:
        for result in results:
            names.append(result.objects[0].name)
            if result.frame == 5:
                results.learn = False
    first = 5 + 1 + 2 + FEEDBACK_LAG
    assert names == [None] * first + ["not learning"] * (30 - first)


def test_a_slow_reader_of_a_live_source_gets_counted_drops_and_every_event(db, frames):
    with foveate.watch(frames, db, realtime=True, settings={"source": {"loop": True}}) as results:
        seen = [next(results)]
        wait_for(lambda: results.health().dropped > 20)
        seen += [next(results) for _ in range(10)]
        health = results.health()
    assert all(result.frame == k + result.dropped for k, result in enumerate(seen))
    events = [event.id for result in seen for event in result.events]
    assert len(events) >= seen[-1].frame + 1 - health.stages[0].drops > len(seen)
    assert [stage.state for stage in health.stages] == ["running"] * 4


def test_a_paused_replay_moves_one_step_at_a_time(db, frames):
    with Pipeline(frames, db, Settings()) as pipeline:
        pipeline.hold(0)
        assert pipeline.take(0.5) is None
        pipeline.hold(1)
        assert pipeline.take(60).result.frame == 0
        assert pipeline.take(0.5) is None
        pipeline.hold(None)
        assert [recognized.result.frame for recognized in pipeline] == list(range(1, 40))


def test_a_script_needs_no_main_guard_and_may_just_end(start, tmp_path, temporary):
    (tmp_path / "script.py").write_text(
        "import numpy, foveate\n"
        "print('once')\n"
        "results = foveate.watch(numpy.zeros((50, 48, 64, 3), 'uint8'), 'objects.db')\n"
        "print(next(results).frame)\n"
    )
    script = start(program=[sys.executable, "script.py"])
    assert script.finish() == 0
    assert script.lines == ["once\n", "0\n"]
    assert not list(temporary.iterdir())


def test_it_runs_in_a_thread_under_an_event_loop_as_in_a_notebook(db):
    async def cell():
        return len(list(foveate.watch(drawn(5), db)))

    with ThreadPoolExecutor() as kernel:
        assert kernel.submit(asyncio.run, cell()).result() == 5
