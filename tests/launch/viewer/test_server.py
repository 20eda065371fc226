import http.client
import json
import socket
import threading
import time
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
from pages import JAM_BOX, UNSEEN

import foveate
from foveate.pipeline.supervisor import Pipeline
from foveate.settings import Settings
from foveate.stream.messages import Feedback, Inspection, Recognized, Showing
from foveate.viewer.server import Viewer
from foveate.viewer.settings import ViewerSettings

TEA, SOAP = {"id": 1, "name": "tea"}, {"id": 2, "name": "soap"}
READS = "", "status", "objects", "object?key=1", "views/1.jpg", "views/1.json", "history"
READS += "duplicates", "refusals", "static/live/teach.js"
EDITS = {
    "rename": {"object": TEA, "name": "x"},
    "merge": {"objects": [TEA], "into": SOAP},
    "part": {"objects": [TEA, SOAP]},
    "forget": {"objects": [TEA]},
    "clear-history": {"object": TEA},
}


def ask(address, path="", body=None, **headers):
    """The status and body of one request, without following a redirect."""
    url = urlsplit(address)
    connection = http.client.HTTPConnection(url.netloc, timeout=300)
    target = path if path.startswith("/") else url.path + path
    try:
        if body is None:
            connection.request("GET", target, headers=headers)
        else:
            connection.request("POST", target, json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def unpack(packet):
    end = 4 + int.from_bytes(packet[:4])
    return json.loads(packet[4:end]), cv2.imdecode(np.frombuffer(packet[end:], np.uint8), 1)


def recognized(number, picture):
    result = foveate.Result(number, 0.0, picture.shape[1::-1], [], [], [])
    return Recognized(result, Feedback(), picture, Inspection(Showing(0.2)))


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def pipeline(film, db):
    """Not started: these tests hand the viewer its frames."""
    return Pipeline(film, db, UNSEEN)


@pytest.fixture
def viewer(pipeline):
    with Viewer(pipeline) as serving:
        yield serving


@pytest.mark.parametrize("with_run", [True, False])
def test_nothing_is_served_without_the_token(pipeline, with_run):
    with Viewer(pipeline) if with_run else foveate.browse(pipeline.db, settings=UNSEEN) as site:
        assert urlsplit(site.address).hostname == "127.0.0.1"
        for path in READS:
            assert ask(site.address, path)[0] == 200
            assert ask(site.address, path, Origin="http://site.example")[0] == 403
        for path in *READS, *EDITS, "last-seen/1.jpg":
            for start in "/", "/wrong/", "/%C3%BC/":
                assert ask(site.address, start + path, EDITS.get(path))[0] == 403


def test_another_host_or_origin_is_refused_and_a_tunnel_is_not(viewer, db):
    before = db.read_bytes()
    for headers in (
        {"Host": "site.example"},
        {"Host": "localhost.site.example"},
        {"Origin": "http://site.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert ask(viewer.address, "status", **headers)[0] == 403
        for path, body in EDITS.items():
            assert ask(viewer.address, path, body, **headers)[0] == 403
    assert db.read_bytes() == before
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert ask(viewer.address, "forget", EDITS["forget"], **tunnel)[0] == 200


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("objects?limit=-1", None),
        ("views/99.jpg", None),
        ("frame", None),
        ("objects?order=colour", None),
        ("last-seen/1.jpg", None),
        ("history?key=99", None),
        ("rename", {"object": {"id": "tea"}}),
        ("rename", {"object": {"id": 10**30, "name": None}, "name": "x"}),
        ("rename", {"object": TEA, "name": " "}),
        ("merge", {"objects": [TEA], "into": TEA}),
        ("forget", {"objects": []}),
        ("forget-views", {"id": 1, "views": [1]}),
        ("split", {"id": 1, "views": [2]}),
        ("unmerge", {"ids": [1]}),
        ("clear-refusals", {"ids": []}),
        ("control", {"do": "replay"}),
        ("control", {"do": "dance"}),
        ("control", {"do": "find", "id": 99}),
        ("cut", {"page": "a", "serial": 1, "box": [0, 0, 9, 9]}),
        ("teach", {"lesson": "a", "name": "x"}),
        ("reject", {"page": "a", "serial": 1, "track": 1, "id": 1}),
    ],
)
def test_a_bad_request_gets_a_sentence(viewer, path, body):
    status, answer = ask(viewer.address, path, body)
    assert status == 400
    assert json.loads(answer)["error"]


@pytest.mark.parametrize("path", EDITS)
def test_an_edit_is_refused_if_the_object_was_renamed_since_it_was_seen(viewer, database, path):
    database.rename(1, "green tea")
    before = database.path.read_bytes()
    status, answer = ask(viewer.address, path, EDITS[path])
    assert (status, 'is called "green tea"' in json.loads(answer)["error"]) == (400, True)
    assert database.path.read_bytes() == before


def test_a_page_gets_only_the_newest_frame_with_its_own_result(viewer):
    for number in range(50):
        viewer.show(recognized(number, np.full((1500, 2000, 3), number, np.uint8)))
    header, picture = unpack(ask(viewer.address, "frame?page=a")[1])
    assert (header["result"]["frame"], picture.mean(), picture.shape) == (49, 49, (960, 1280, 3))
    assert unpack(ask(viewer.address, "frame?page=b&side=400")[1])[1].shape == (300, 400, 3)
    assert ask(viewer.address, f"frame?page=a&after={header['serial']}")[0] == 204


def test_pictures_are_asked_for_only_while_a_page_pulls(viewer, pipeline):
    viewer.show(recognized(0, np.zeros((8, 8, 3), np.uint8)))
    ask(viewer.address, "status")
    assert pipeline.controls.showing is None
    ask(viewer.address, "frame?page=a")
    assert pipeline.controls.showing == Showing(0.2)
    ask(viewer.address, "frame?page=a&layers=true")
    ask(viewer.address, "frame?page=b&explain=7")
    assert pipeline.controls.showing == Showing(0.2, layers=True, explained=(7,))
    eventually(lambda: pipeline.controls.showing is None)
    assert ask(viewer.address, "frame?page=c")[0] == 204


@pytest.mark.parametrize(("period", "shown"), [(0, 75), (3600, 1)])
def test_only_the_frames_that_are_due_return_a_picture(pipeline, period, shown):
    pipeline.steer(showing=Showing(period))
    with pipeline:
        pictures = [each.picture for each in pipeline]
    assert (len(pictures), sum(picture is not None for picture in pictures)) == (75, shown)


def test_the_evidence_is_what_matches_in_that_very_frame(db, shot):
    def covered(number):
        frame = shot(0)
        if number >= 20:
            frame[:260, :300] = 128
        return frame

    with Pipeline([covered(number) for number in range(25)], db, UNSEEN, learn=False) as pipeline:
        pipeline.steer(showing=Showing(0, explained=(1,)))
        evidence = [each.inspection.evidence for each in pipeline]
    ([whole], [half]) = evidence[19], evidence[24]
    assert min(len(whole.live), 3 * len(half.live)) > 60
    assert whole.live[:, 1].min() < 200 < 255 < half.live[:, 1].min()
    pose, agreeing = cv2.estimateAffinePartial2D(half.stored, half.live)
    assert agreeing.mean() > 0.9
    assert np.degrees(np.arctan2(pose[1, 0], pose[0, 0])) == pytest.approx(6, abs=1)


def test_a_box_is_taught_from_the_frame_that_the_page_saw(viewer, db, shot):
    viewer.show(recognized(0, shot(0)))
    serial = unpack(ask(viewer.address, "frame?page=a")[1])[0]["serial"]
    for number in range(1, 20):
        viewer.show(recognized(number, np.zeros((480, 640, 3), np.uint8)))
        ask(viewer.address, "frame?page=b")
    dragged = {"page": "a", "serial": serial, "box": [5, 5, 5, 5]}
    assert ask(viewer.address, "cut", dragged)[0] == 400
    cut = json.loads(ask(viewer.address, "cut", dragged | {"box": JAM_BOX})[1])
    corners = np.min(cut["outline"], axis=0), np.max(cut["outline"], axis=0)
    assert np.concatenate(corners) == pytest.approx(JAM_BOX, abs=12)
    assert ask(viewer.address, "teach", {"lesson": cut["lesson"], "name": "jam"})[0] == 200
    with foveate.Database(db) as database:
        (view,) = database.views("jam").values()
    assert cv2.matchTemplate(shot(0), view.image, cv2.TM_CCOEFF_NORMED).max() > 0.98


def test_without_learning_the_page_cannot_change_the_database(film, db):
    before = db.read_bytes()
    with Viewer(Pipeline(film, db, UNSEEN, learn=False)) as viewer:
        live = {"prepare": {}, "cut": {}, "reject": {}, "control": {"do": "learn"}}
        for path, body in (EDITS | live).items():
            assert b"reading only" in ask(viewer.address, path, body)[1]
        assert ask(viewer.address, "control", {"do": "find", "id": 1})[0] == 200
    assert db.read_bytes() == before


def test_a_taken_port_is_named(film, db):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        viewer = Viewer(Pipeline(film, db, Settings(viewer=ViewerSettings(port))))
        with pytest.raises(foveate.InputError, match=f"port {port}"):
            viewer.__enter__()


def test_the_browser_gets_an_address_that_works_once(film, db, tmp_path, monkeypatch):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{opened}"\n')
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))
    monkeypatch.setenv("DISPLAY", ":none")
    with Viewer(Pipeline(film, db, Settings(viewer=ViewerSettings(port=0)))) as viewer:
        eventually(lambda: opened.exists() and opened.read_text())
        ticket = opened.read_text().strip()
        assert urlsplit(viewer.address).path.strip("/") not in ticket
        assert [ask(ticket)[0], ask(ticket)[0]] == [302, 403]


def test_results_are_the_same_while_a_page_watches_every_layer(film, tmp_path):
    def replay(db, watched):
        results, seen, done = [], [], threading.Event()

        def pull():
            while not done.is_set():
                after = seen[-1]["serial"] if seen else 0
                query = f"page=a&layers=true&explain=1&after={after}"
                status, packet = ask(viewer.address, f"frame?{query}")
                if status == 200:
                    seen.append(unpack(packet)[0])
                ask(viewer.address, "objects")

        with Pipeline(film, db, UNSEEN) as pipeline, Viewer(pipeline, paced=True) as viewer:
            page = threading.Thread(target=pull if watched else None)
            page.start()
            try:
                for each in pipeline:
                    viewer.show(each)
                    results.append(each.result)
            finally:
                done.set()
                page.join()
        assert any(frame["layers"] and frame["evidence"] for frame in seen) == watched
        return results

    alone = replay(tmp_path / "alone.db", watched=False)
    assert any(result.objects for result in alone)
    assert replay(tmp_path / "watched.db", watched=True) == alone
