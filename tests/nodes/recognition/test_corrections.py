"""What a user corrects holds in runs, in photos and in merging."""

import numpy as np
import pytest

import foveate


def film(studio, sprite, frames=45, x=320, angle=0):
    return [studio.frame((sprite, x + n / 2, 240, angle)) for n in range(frames)]


def names(result):
    return sorted(thing.name for thing in result.objects if thing.name)


def learned_in(studio, results, box):
    """The ids that were learned for the thing at a box."""
    new = {event.id for event in studio.events(results, "learned")}
    return {t.id for t in results[-1].objects if t.id in new and studio.iou(t.box, box) > 0.5}


@pytest.mark.parametrize("network", [True, False])
def test_a_thing_forgotten_for_good_is_not_learned_until_that_is_cleared(studio, network):
    settings = {"weights": {"enabled": network}}
    tea, jam = studio.package(1), studio.package(2)
    (thing,) = learned_in(studio, studio.watch(film(studio, tea), settings=settings), *studio.boxes)
    with foveate.Database(studio.db, settings=settings) as db:
        db.forget(thing, never_again=True)
        frames = [
            studio.frame((tea, 180 + n / 2, 240, 25), (jam, 470, 240 + n / 2)) for n in range(60)
        ]
        results = studio.watch(frames, settings=settings)
        assert [len(learned_in(studio, results, box)) for box in studio.boxes] == [0, 1]
        db.clear_refusals()
    assert learned_in(studio, studio.watch(frames, settings=settings), studio.boxes[0])


def test_photos_do_not_learn_what_is_forgotten_for_good(studio):
    photo = np.ascontiguousarray(studio.package(1)[..., :3])
    photo = np.pad(photo, [(60, 60), (60, 60), (0, 0)], constant_values=128)

    def learned():
        return studio.events(foveate.recognize(photo, studio.db, learn=True), "learned")

    first = learned()
    assert first
    with foveate.Database(studio.db) as db:
        db.forget(*(event.id for event in first), never_again=True)
    assert not learned()


def test_this_is_not_x_stops_the_mistake_at_once_and_for_good(studio):
    tea = studio.package(1)
    other = tea.copy()
    other[-140:] = tea[-140:, ::-1]
    studio.teach(tea=tea)
    with foveate.Recognizer(studio.db, learn=False) as run, foveate.Database(studio.db) as db:
        frames = film(studio, other, 40)
        (mistake,) = [run.process(frame) for frame in frames[:20]][-1].objects
        db.reject("tea", frames[19], outline=mistake.outline)
        assert not any(names(run.process(frame)) for frame in frames[20:])
    assert not any(map(names, studio.watch(film(studio, other, 30, x=250, angle=10))))
    assert names(studio.watch(film(studio, tea, 20, x=250), learn=False)[-1]) == ["tea"]
    photos = [studio.frame((sprite, 300, 220)) for sprite in (other, tea)]
    assert list(map(names, foveate.recognize(photos, studio.db))) == [[], ["tea"]]


def test_this_is_not_x_splits_off_what_x_has_learned_of_the_thing(studio):
    studio.teach(tea=studio.package(1))
    frames = film(studio, studio.package(2))
    (thing,) = learned_in(studio, studio.watch(frames), *studio.boxes)
    with foveate.Database(studio.db) as db:
        db.merge(thing, "tea")
        (mistake,) = [t for t in studio.watch(frames, learn=False)[-1].objects if t.name]
        db.reject("tea", frames[-1], outline=mistake.outline)
        assert db.get("tea").views == 1
    last = studio.watch(frames)[-1]
    assert last.objects
    assert not names(last)


def test_a_merge_that_was_undone_is_not_made_again(studio):
    frames = film(studio, studio.package(1), 60)
    (first,) = learned_in(studio, studio.watch(frames), *studio.boxes)
    with foveate.Database(studio.db) as db:
        twin, _ = db.store.add_object(db.views(first).values())
        assert [(pair.id, pair.into) for pair in db.duplicates()] == [(twin, first)]
        assert studio.events(studio.watch(frames), "merged")
        db.unmerge(twin)
        assert not studio.events(studio.watch(frames), "merged")
        assert db.duplicates() == []


def test_a_run_gives_a_track_the_id_that_its_view_has_moved_to(studio):
    studio.teach(tea=studio.package(1), jam=studio.package(2))
    frames = film(studio, studio.package(2), 40)
    with foveate.Database(studio.db) as db, foveate.Recognizer(studio.db, learn=False) as run:
        db.merge("jam", "tea", report=str)
        assert names([run.process(frame) for frame in frames[:20]][-1]) == ["tea"]
        db.unmerge(2)
        assert names([run.process(frame) for frame in frames[20:]][-1]) == ["jam"]
