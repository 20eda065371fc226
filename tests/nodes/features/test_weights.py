import hashlib
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import foveate
from foveate import preparing
from foveate.nodes.features import weights
from foveate.nodes.features.weights import fetch_weights, settle_weights, weights_file
from foveate.pipeline.supervisor import Pipeline
from foveate.settings import load_settings

CONTENT = bytes(range(256)) * 1000


class Handler(BaseHTTPRequestHandler):
    """Like the hub, it redirects to where the file is."""

    def do_GET(self):
        hub = self.server
        if self.path != "/file":
            hub.requests.append((self.path, dict(self.headers)))
            hub.before_answering()
            self.send_response(hub.status)
            self.send_header("Location", "/file")
            self.end_headers()
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(hub.content)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    monkeypatch.setattr(weights, "SHA256", hashlib.sha256(CONTENT).hexdigest())
    monkeypatch.setattr(weights, "BYTES", len(CONTENT))
    for name in "HF_HUB_OFFLINE", "HF_HUB_DOWNLOAD_TIMEOUT", "CACHE_DIRECTORY":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.content = [], 302, CONTENT
        server.before_answering = lambda: None
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "weights"


@pytest.fixture
def settings(folder):
    return load_settings({"weights": {"folder": str(folder)}})


def test_the_pinned_file_is_fetched_once_and_tells_the_hub_nothing(hub, settings, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "private")
    assert weights_file(settings.weights) is None
    assert hub.requests == []
    for _ in range(2):
        assert settle_weights(settings) == settings
    assert weights_file(settings.weights).read_bytes() == CONTENT
    [(path, headers)] = hub.requests
    assert path == f"/{weights.MODEL}/resolve/{weights.REVISION}/model.safetensors"
    assert headers.keys() == {"Host", "User-Agent", "Accept-Encoding", "Connection"}
    assert headers["User-Agent"] == "foveate"


@pytest.mark.parametrize("terminal", [True, False])
def test_a_bar_shows_only_on_a_terminal(settings, monkeypatch, capsys, terminal):
    monkeypatch.setenv("TTY_COMPATIBLE", str(int(terminal)))
    settle_weights(settings)
    out, err = capsys.readouterr()
    assert (out, "Fetching" in err) == ("", terminal)


@pytest.mark.parametrize(
    ("status", "content"),
    [(404, CONTENT), (302, CONTENT[:1000]), (302, CONTENT[::-1])],
    ids=["missing", "cut", "wrong"],
)
def test_a_failed_fetch_is_told_once_and_keeps_nothing(hub, settings, folder, status, content):
    hub.status, hub.content, said = status, content, []
    for _ in range(2):
        assert not settle_weights(settings, said.append).weights.enabled
    assert (len(said), len(hub.requests), list(folder.iterdir())) == (1, 1, [])
    assert "keypoints and colour" in said[0]


@pytest.mark.parametrize("silent", [False, True])
def test_an_absent_or_silent_hub_is_given_up_soon(settings, monkeypatch, silent):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if silent:
            port.listen()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{port.getsockname()[1]}")
        began = time.monotonic()
        with pytest.raises(foveate.FoveateError, match="no answer" if silent else "refused"):
            fetch_weights(settings.weights, patience=0.5)
        assert time.monotonic() - began < 3


def test_nothing_is_asked_when_switched_off_or_offline(hub, settings, monkeypatch):
    said = []
    settle_weights(load_settings(settings, {"weights": {"enabled": False}}), said.append)
    assert said == []
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert not settle_weights(settings, said.append).weights.enabled
    assert (len(said), hub.requests) == (1, [])


def test_weights_that_arrive_later_serve_only_later_runs(hub, settings):
    hub.status = 503
    early = settle_weights(settings)
    hub.status = 302
    fetch_weights(settings.weights)
    assert weights_file(early.weights) is None
    assert weights_file(settle_weights(settings).weights)


def test_a_damaged_file_is_fetched_again(settings):
    path = fetch_weights(settings.weights)
    path.write_bytes(CONTENT[::-1])
    assert settle_weights(settings) == settings
    assert path.read_bytes() == CONTENT


def test_fetches_at_the_same_time_leave_one_whole_file(hub, settings, folder):
    hub.before_answering = threading.Barrier(3, timeout=10).wait
    with ThreadPoolExecutor(3) as pool:
        [path] = set(pool.map(fetch_weights, [settings.weights] * 3))
    assert list(folder.iterdir()) == [path]
    assert path.read_bytes() == CONTENT


def test_a_service_without_a_home_keeps_them_in_its_cache_folder(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    for name in "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, str(tmp_path / "file" / "home"))
    monkeypatch.setenv("CACHE_DIRECTORY", str(tmp_path))
    assert weights_file(settle_weights(foveate.Settings()).weights).parent == tmp_path / "weights"


def test_a_folder_that_cannot_be_made_is_named_before_any_fetch(hub, settings, folder):
    folder.touch()
    with pytest.raises(foveate.FoveateError, match=r"weights\.folder"):
        fetch_weights(settings.weights)
    assert hub.requests == []


@pytest.mark.parametrize("name", ["capture", "features"])
def test_a_pipeline_settles_for_its_nodes_unless_it_only_captures(hub, settings, tmp_path, name):
    hub.status, said = 404, []
    pipeline = Pipeline(0, tmp_path / "db", settings, names=[name], report=said.append)
    assert (len(said), pipeline.settings.weights.enabled) == (name != "capture", name == "capture")


def test_a_recognizer_without_weights_says_so_and_runs(hub, settings, tmp_path, caplog):
    hub.status = 404
    with foveate.Recognizer(tmp_path / "db", settings=settings) as recognizer:
        assert recognizer.process(np.zeros((120, 160, 3), np.uint8)).objects == []
    assert caplog.text.count("keypoints and colour") == 1


def test_preparing_compiles_with_or_without_the_weights(hub, settings, monkeypatch):
    compiled = []
    monkeypatch.setattr(preparing, "_compile", lambda given: compiled.append(given.weights.enabled))
    hub.status = 404
    with pytest.raises(foveate.FoveateError, match="404"):
        foveate.prepare(settings)
    hub.status = 302
    assert foveate.prepare(settings).read_bytes() == CONTENT
    assert compiled == [False, True]
