import csv

import cv2
import numpy as np
import pytest

import foveate


def carried(studio, sprite, frames, x=320, **options):
    for t in range(frames):
        yield studio.frame((sprite, x + 50 * np.sin(t / 12), 240 + 30 * np.cos(t / 9)), **options)


def ids(results):
    return {thing.id for result in results for thing in result.objects}


@pytest.mark.parametrize("model", ["itti", "safe"])
def test_a_carried_object_is_learned_whole_and_known_in_another_room(studio, model):
    sprite = studio.package(1)
    results = studio.watch(carried(studio, sprite, 40), model=model)
    assert len(studio.events(results, "learned")) == 1
    assert studio.iou(results[-1].objects[0].box, studio.boxes[0]) > 0.85
    later = (studio.frame((sprite, 200, 260, 140, 0.8, 20), room=2, light=0.7) for _ in range(40))
    results = studio.watch(later, model={"itti": "safe", "safe": "itti"}[model])
    assert ids(results) == {1}
    assert studio.iou(results[2].objects[0].box, studio.boxes[0]) > 0.8


def test_objects_at_rest_are_learned_once_whatever_the_light_and_noise(studio):
    things = [(studio.package(n + 2), 120 + 200 * n, 250, 8 * n) for n in range(3)]
    first = studio.watch(studio.frame(*things) for _ in range(90))
    assert len(studio.events(first, "learned")) == len(studio.events(first, "appeared")) == 3
    for box in studio.boxes:
        assert max(studio.iou(thing.box, box) for thing in first[-1].objects) > 0.8
    rng = np.random.default_rng(0)
    grain = rng.normal(0, 8, (5, 480, 640, 3)).astype(np.int16)
    lit = (studio.frame(*things, light=0.6 if 50 < t < 100 else 1.1) for t in range(150))
    second = studio.watch(cv2.add(f, grain[t % 5], dtype=cv2.CV_8U) for t, f in enumerate(lit))
    assert [event.type for result in second for event in result.events] == ["appeared"] * 3


def test_noise_and_a_glimpse_teach_nothing(studio):
    rng = np.random.default_rng(0)
    noise = [cv2.resize(rng.integers(0, 256, (60, 80, 3), np.uint8), (640, 480)) for _ in range(30)]
    glimpse = [studio.frame(*[(studio.package(1), 320, 240)] * (t < 5)) for t in range(30)]
    assert not any(result.events for result in studio.watch(noise + glimpse))


def test_a_look_alike_gets_an_id_of_its_own(studio):
    sprite = studio.package(0)
    assert ids(studio.watch(carried(studio, sprite, 40))) == {1}
    assert ids(studio.watch(carried(studio, sprite[..., [2, 0, 1, 3]].copy(), 40))) == {2}
    assert ids(studio.watch(carried(studio, sprite, 20))) == {1}


def test_many_packages_of_one_layout_are_each_learned_and_never_confused(studio):
    shelves = [
        [(studio.package(100 + 3 * k + n), 120 + 200 * n, 250) for n in range(3)] for k in range(9)
    ]
    learned = [ids(studio.watch(studio.frame(*shelf) for _ in range(90))) for shelf in shelves]
    assert [len(own) for own in learned] == [3] * 9
    assert len(set().union(*learned)) == 27


def test_a_thing_carried_before_a_known_one_is_learned_apart_from_it(studio):
    behind, front = studio.package(3, (260, 300)), studio.package(4, (120, 160))
    studio.teach(poster=behind)
    frames = (studio.frame((behind, 320, 240), (front, 60 + 4 * t, 250)) for t in range(130))
    results = studio.watch(frames)
    assert ids(results) == {1, 2}
    assert not studio.events(results, "merged")
    with foveate.Database(studio.db) as db:
        assert db.objects()[0].views == 1


@pytest.mark.parametrize("shape", ["box", "tin"])
def test_an_object_turned_in_the_hand_is_one_id_known_from_every_side(studio, shape):
    def turning(t):
        sprite = studio.turned(shape, 1.5 * max(t - 20, 0))
        return studio.frame((sprite, 320 + 25 * np.sin(t / 17), 240 + 15 * np.sin(t / 23), 0, 1.2))

    results = studio.watch(map(turning, range(300)))
    assert np.mean([bool(result.objects) for result in results]) > 0.9
    with foveate.Database(studio.db) as db:
        [thing] = db.objects()
    for degrees in range(0, 360, 90):
        frames = [studio.frame((studio.turned(shape, degrees), 250, 230, 15), room=3)] * 5
        assert ids(studio.watch(frames, learn=False)) == {thing.id}


def test_the_arm_that_carries_an_object_stays_out_of_its_outline(studio):
    sprite, arm = studio.package(1), np.full((170, 120, 4), (120, 150, 210, 255), np.uint8)
    arm[::12, :, :3] -= 12
    with foveate.Recognizer(studio.db) as recognizer:
        for t in range(120):
            x, y = 380 + 50 * np.sin(t / 12), 240 + 30 * np.cos(t / 9)
            result = recognizer.process(
                studio.frame((sprite, x, y), *[(arm, x - 134, y)] * (t > 14))
            )
            assert all(studio.iou(thing.box, studio.boxes[0]) > 0.75 for thing in result.objects)
    assert result.objects


def test_two_things_carried_past_each_other_stay_two(studio):
    a, b = studio.package(5), studio.package(6)
    frames = (
        studio.frame(
            (a, 200 + t, 240 + 20 * np.sin(t / 9), 0, 1, t / 3), (b, 480 - t, 240, 0, 1, -t / 4)
        )
        for t in range(110)
    )
    results = studio.watch(frames)
    assert ids(results) == {1, 2}
    assert not studio.events(results, "merged")


def test_at_the_size_limit_only_what_was_never_seen_again_makes_room(studio):
    def show(seed, **options):
        return studio.watch(carried(studio, studio.package(seed), 30), **options)

    for seed in 1, 2, 3, 1:
        show(seed)
    limit = {"database": {"max_megabytes": 1.05 * studio.db.stat().st_size / 1e6}}
    events = [(e.type, e.id) for result in show(4, settings=limit) for e in result.events]
    assert events[0] == ("forgotten", 2)
    assert ("learned", 4) in events
    with foveate.Database(studio.db) as db:
        kept = [db.rename(thing.id, f"kept {thing.id}").id for thing in db.objects()]
    assert kept[0] == 1
    limit["database"]["max_megabytes"] /= 2
    assert not any(result.events for result in show(5, settings=limit))
    assert ids(show(1, settings=limit)) == {1}


def test_the_box_in_a_real_video_is_one_id_from_start_to_end_and_again(studio, data):
    def frames():
        video = cv2.VideoCapture(str(data / "videos" / "box.mp4"))
        while (frame := video.read()[1]) is not None:
            yield frame

    first = studio.watch(frames())

    def large(result):  # a pen and a spoon are learned too
        return [t.id for t in result.objects if min(np.subtract(t.box[2:], t.box[:2])) > 100]

    assert all(large(result) == [1] for result in first[30:])
    second = studio.watch((f for _, f in zip(range(60), frames(), strict=False)), learn=False)
    assert all(large(result) == [1] for result in second)


@pytest.mark.parametrize("size", [(320, 240), (640, 480)])
def test_a_caller_may_read_every_frame_into_one_array(studio, tmp_path, size):
    frames = [cv2.resize(frame, size) for frame in carried(studio, studio.package(1), 40)]
    apart, buffer = studio.watch(frames), np.empty_like(frames[0])
    studio.db = tmp_path / "other.db"
    assert ids(apart) == {1}
    assert studio.watch(cv2.copyTo(frame, None, buffer) for frame in frames) == apart


def plain(kind):
    """A shaded thing with no print, as BGRA."""
    size, colour = {"cup": ((70, 95), (40, 40, 215)), "ball": ((64, 64), (30, 190, 60))}[kind]
    x, y = np.meshgrid(*(np.linspace(-1, 1, side) for side in size))
    inside = x**2 + y**2 < 1 if kind == "ball" else abs(x) < 0.85 - 0.15 * y
    shade = 1 - 0.3 * (x + 0.3) ** 2 - 0.1 * y
    return np.dstack([shade[..., None] * colour, 255 * inside]).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(("rate", "zoom"), [(30, 1), (5, 1), (10, 0.5)])
def test_plain_things_are_learned_and_copies_share_an_id_at_any_rate_and_size(studio, rate, zoom):
    cup, ball = plain("cup"), plain("ball")
    with foveate.Recognizer(studio.db) as recognizer:
        for second in np.arange(0, 4, 1 / rate):
            sway = 25 * np.sin(1.5 * second)
            frame = studio.frame((cup, 130 + sway, 330), (cup, 330, 350), (ball, 520 - sway, 360))
            result = recognizer.process(cv2.resize(frame, None, fx=zoom, fy=zoom), second)
    things = sorted(result.objects, key=lambda thing: thing.box)
    assert [thing.id for thing in things] in ([1, 1, 2], [2, 2, 1])
    assert {thing.track for thing in things} == {1, 2, 3}
    for thing, box in zip(things, studio.boxes, strict=True):
        assert studio.iou(thing.box, np.multiply(box, zoom)) > 0.7


def test_a_taught_plain_thing_is_named_and_a_stranger_of_its_shape_is_not(studio):
    cup = plain("cup")
    studio.teach(cup=np.pad(cup, ((4, 4), (4, 4), (0, 0))))
    blue = np.ascontiguousarray(cup[..., [2, 1, 0, 3]])
    frames = (studio.frame((cup, 200, 340, 8), (blue, 440, 340)) for _ in range(20))
    [thing] = studio.watch(frames, learn=False)[-1].objects
    assert thing.name == "cup"
    assert studio.iou(thing.box, studio.boxes[0]) > 0.7


def test_without_weights_a_package_is_still_learned_and_known_again(studio):
    offline, sprite = {"weights": {"enabled": False}}, studio.package(1)
    assert ids(studio.watch(carried(studio, sprite, 60), settings=offline)) == {1}
    assert ids(studio.watch(carried(studio, sprite, 10, room=2), learn=False)) == {1}


def test_ignored_pixels_reach_no_stored_picture(studio):
    def frame(t):
        picture = studio.frame((studio.package(1), 320 + t % 2, 240))
        picture[220:260, 300:340] = 255, 0, 255
        return picture

    studio.watch(map(frame, range(45)), settings={"camera": {"ignore": [[300, 220, 340, 260]]}})
    with foveate.Database(studio.db) as db:
        pictures = [view.image for thing in db.objects() for view in db.views(thing.id).values()]
    assert pictures
    assert not any(
        cv2.inRange(picture, (235, 0, 235), (255, 20, 255)).any() for picture in pictures
    )


def test_no_face_in_everyday_photos_is_stored(studio, data):
    rooms = data / "inventory" / "rooms"
    rows = [
        row
        for row in csv.DictReader((rooms / "1.csv").read_text().splitlines())
        if row["name"] == "person"
    ]
    video = cv2.VideoCapture(str(rooms / "1.mp4"))
    results = studio.watch(_read(video))
    for row in rows:
        x, y = ((float(row[f"{axis}0"]) + float(row[f"{axis}1"])) / 2 for axis in "xy")
        boxes = [thing.box for thing in results[int(row["frame"])].objects]
        assert not any(x0 < x < x1 and y0 < y < y1 for x0, y0, x1, y1 in boxes)
    assert len(rows) > 3


def _read(video):
    while (frame := video.read()[1]) is not None:
        yield frame
