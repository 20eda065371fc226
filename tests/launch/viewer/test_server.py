import http.client
import json
import socket
import threading
import time
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest

import foveate
from foveate.pipeline.supervisor import Pipeline
from foveate.settings import Settings
from foveate.stream.messages import Feedback, Recognized
from foveate.stream.results import Sighting
from foveate.viewer.server import Viewer
from foveate.viewer.settings import ViewerSettings

UNSEEN = ViewerSettings(port=0, open_browser=False)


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
    return Recognized(result, Feedback(), picture)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def pipeline(film, db):
    """Not started: these tests hand the viewer its frames."""
    return Pipeline(film, db, Settings())


@pytest.fixture
def viewer(pipeline, db):
    with Viewer(pipeline, db, UNSEEN) as serving:
        yield serving


def test_nothing_is_served_without_the_token(viewer):
    assert urlsplit(viewer.address).hostname == "127.0.0.1"
    for path in "", "status", "objects", "views/1.jpg", "static/main.js":
        assert ask(viewer.address, path)[0] == 200
        for start in "/", "/wrong/", "/%C3%BC/":
            assert ask(viewer.address, start + path)[0] == 403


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
        assert ask(viewer.address, "forget", {"id": 1}, **headers)[0] == 403
    assert db.read_bytes() == before
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert ask(viewer.address, "forget", {"id": 1}, **tunnel)[0] == 200


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("objects?limit=-1", None),
        ("views/99.jpg", None),
        ("frame", None),
        ("rename", {"id": "tea"}),
        ("rename", {"id": 10**30, "name": "x"}),
        ("control", {"do": "dance"}),
        ("control", {"do": "find", "id": 99}),
        ("teach", {"page": "a", "serial": 1, "name": "x", "box": [0, 0, 9, 9]}),
    ],
)
def test_a_bad_request_gets_a_sentence(viewer, path, body):
    status, answer = ask(viewer.address, path, body)
    assert status == 400
    assert json.loads(answer)["error"]


def test_a_page_gets_only_the_newest_frame_with_its_own_result(viewer):
    for number in range(50):
        viewer.show(recognized(number, np.full((1500, 2000, 3), number, np.uint8)))
    header, picture = unpack(ask(viewer.address, "frame?page=a")[1])
    assert (header["result"]["frame"], picture.mean(), picture.shape) == (49, 49, (960, 1280, 3))
    assert ask(viewer.address, f"frame?page=a&after={header['serial']}")[0] == 204


def test_pictures_are_asked_for_only_while_a_page_pulls(viewer, pipeline):
    def demand():
        return pipeline.controls.picture, pipeline.controls.inspect

    viewer.show(recognized(0, np.zeros((8, 8, 3), np.uint8)))
    ask(viewer.address, "status")
    assert demand() == (False, False)
    ask(viewer.address, "frame?page=a")
    assert demand() == (True, False)
    ask(viewer.address, "frame?page=a&inspect=true")
    assert demand() == (True, True)
    eventually(lambda: demand() == (False, False))


def test_a_box_is_taught_from_the_frame_that_the_page_saw(viewer, db, shot):
    viewer.show(recognized(0, shot(0)))
    serial = unpack(ask(viewer.address, "frame?page=a")[1])[0]["serial"]
    for number in range(1, 20):
        viewer.show(recognized(number, np.zeros((480, 640, 3), np.uint8)))
        ask(viewer.address, "frame?page=b")
    lesson = {"page": "a", "serial": serial, "name": "jam", "box": [405, 160, 555, 360]}
    assert ask(viewer.address, "teach", lesson) == (200, b'{"id":3}')
    with foveate.Database(db) as database:
        (view,) = database.views("jam").values()
    assert cv2.matchTemplate(shot(0), view.image, cv2.TM_CCOEFF_NORMED).max() > 0.98


def test_a_box_around_an_unnamed_object_names_that_object(viewer, db, shot):
    box, beside = (405, 160, 555, 360), (300, 160, 450, 360)
    with foveate.Database(db) as database:
        for _ in range(2):
            database.store.add_object([database.store.view(2)])
    frame = recognized(0, shot(0))
    for object_id, name, place in (2, "soap", box), (3, None, box), (4, None, beside):
        frame.result.objects.append(Sighting(object_id, name, object_id, 0.9, place, []))
    viewer.show(frame)
    ask(viewer.address, "frame?page=a")
    ask(viewer.address, "teach", {"page": "a", "serial": 1, "name": "jam", "box": box})
    with foveate.Database(db) as database:
        assert [database.get(key).name for key in (2, 3, 4)] == ["soap", "jam", None]


def test_without_learning_the_page_cannot_change_the_database(film, db):
    before = db.read_bytes()
    with Viewer(Pipeline(film, db, Settings(), learn=False), db, UNSEEN) as viewer:
        for path, body in (
            ("rename", {"id": 1, "name": "x"}),
            ("merge", {"id": 1, "into": 2}),
            ("forget", {"id": 1}),
            ("prepare", {}),
            ("teach", {}),
            ("control", {"do": "learn"}),
        ):
            assert ask(viewer.address, path, body)[0] == 400
        assert ask(viewer.address, "control", {"do": "find", "id": 1})[0] == 200
    assert db.read_bytes() == before


def test_a_taken_port_is_named(pipeline, db):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        viewer = Viewer(pipeline, db, ViewerSettings(port, open_browser=False))
        with pytest.raises(foveate.InputError, match=f"port {port}"):
            viewer.__enter__()


def test_the_browser_gets_an_address_that_works_once(pipeline, db, tmp_path, monkeypatch):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{opened}"\n')
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))
    monkeypatch.setenv("DISPLAY", ":none")
    with Viewer(pipeline, db, ViewerSettings(port=0)) as viewer:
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
                status, packet = ask(viewer.address, f"frame?page=a&inspect=true&after={after}")
                if status == 200:
                    seen.append(unpack(packet)[0])
                ask(viewer.address, "objects")

        with Pipeline(film, db, Settings()) as pipeline, Viewer(pipeline, db, UNSEEN) as viewer:
            page = threading.Thread(target=pull if watched else None)
            page.start()
            try:
                for each in pipeline:
                    viewer.show(each)
                    results.append(each.result)
            finally:
                done.set()
                page.join()
        assert any(frame["inspection"] for frame in seen) == watched
        return results

    alone = replay(tmp_path / "alone.db", watched=False)
    assert any(result.objects for result in alone)
    assert replay(tmp_path / "watched.db", watched=True) == alone
