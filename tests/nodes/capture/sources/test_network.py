"""HTTP against a server in this process, and RTSP against mediamtx, all on loopback."""

import base64
import shutil
import socket
import ssl
import subprocess
import threading
import time
import traceback
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, pairwise
from signal import SIGCONT, SIGSTOP

import cv2
import pytest

from foveate.nodes.capture.sources.opening import describe
from foveate.stream.errors import FoveateError, InputError

MEDIAMTX = """
logLevel: error
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: false
hls: false
webrtc: false
srt: false
authInternalUsers:
  - user: robot
    pass: s3cret
    permissions: [{{action: publish}}, {{action: read}}]
paths:
  eye:
"""


class Handler(SimpleHTTPRequestHandler):
    """Serves files, and at /eye an endless MJPEG stream that needs a password."""

    def do_GET(self):
        with suppress(OSError):
            if not self.path.startswith("/eye"):
                super().do_GET()
            elif (
                self.headers["Authorization"] == f"Basic {base64.b64encode(b'me:s3cret').decode()}"
            ):
                self.stream()
            else:
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="eye"')
                self.end_headers()

    def stream(self):
        self.server.connections += 1
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        for number in count():
            self.server.flowing.wait()
            jpeg = cv2.imencode(".jpg", self.server.picture(number))[1].tobytes()
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            self.wfile.write(head.encode() + jpeg + b"\r\n")
            time.sleep(0.02)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def web(tmp_path, films):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        server.host = f"127.0.0.1:{server.server_port}"
        server.picture, server.connections, server.flowing = films.picture, 0, threading.Event()
        server.flowing.set()
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.flowing.set()
        server.shutdown()


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def camera(ffmpeg, size, *output):
    pattern = ["-re", "-f", "lavfi", "-i", f"testsrc2=size={size}:rate=30"]
    encoder = ["-c:v", "libx264", "-preset", "ultrafast", "-tune", "zerolatency", "-g", "15"]
    return running([*ffmpeg, *pattern, *encoder, *output], stderr=subprocess.DEVNULL)


@pytest.fixture
def rtsp(tmp_path):
    """The URL of a camera on a real RTSP server, and the server's process."""
    if not shutil.which("mediamtx"):
        pytest.skip("mediamtx is not on PATH")
    port = free_port()
    (tmp_path / "mediamtx.yml").write_text(MEDIAMTX.format(port=port))
    with running(["mediamtx", "mediamtx.yml"], cwd=tmp_path) as server:
        while server.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.05)
        assert server.poll() is None
        yield f"rtsp://robot:s3cret@127.0.0.1:{port}/eye", server


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_video_file_over_http_is_a_replay(web, films, reader, name):
    films.write(name, **({"movflags": "faststart"} if name == "a.mp4" else {}))
    frames = reader.all(f"http://{web.host}/{name}")
    assert films.numbers(frames) == list(range(30))
    assert frames[0].captured is None


def test_an_mp4_with_its_index_last_is_replayed_from_a_server_without_ranges(web, films, reader):
    films.write("a.mp4", 120)
    assert len(reader.all(f"http://{web.host}/a.mp4")) == 120


def test_a_cut_off_file_over_http_says_so(web, films, reader):
    path = films.write("a.mkv", 60)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(FoveateError, match="is cut off after"):
        reader.all(f"http://{web.host}/a.mkv")


def test_an_endless_http_stream_is_live_and_is_reopened_after_a_stall(web, reader):
    with reader.open(f"http://me:s3cret@{web.host}/eye", stall_timeout=0.5) as source:
        assert source.live
        reader.take(source, 3)
        web.flowing.clear()
        connections = web.connections
        reader.until(source, lambda: web.connections > connections and source.trouble)
        web.flowing.set()
        reader.until(source, lambda: not source.trouble)
        reader.take(source, 3)
    assert reader.said("has sent no frame")
    assert not reader.said("s3cret")


def test_a_frozen_http_stream_is_reopened(web, films, reader):
    web.picture = lambda number: films.picture(number if web.connections > 1 else 0)
    with reader.open(f"http://me:s3cret@{web.host}/eye", freeze_timeout=0.3) as source:
        reader.until(source, lambda: reader.said("frozen") and not source.trouble)


@pytest.mark.parametrize("format", ["mpegts", "matroska", "mp4"])
def test_other_endless_streams_over_http_are_live(reader, ffmpeg, format):
    url, source = f"http://127.0.0.1:{free_port()}/eye", None
    layout = ["-movflags", "frag_every_frame+empty_moov"] if format == "mp4" else []
    with camera(ffmpeg, "160x120", *layout, "-f", format, "-listen", "1", url) as server:
        while not source and server.poll() is None:
            time.sleep(0.1)
            with suppress(InputError):
                source = reader.open(url)
        with source:
            assert source.live
            assert reader.take(source, 5)[-1].image.shape == (120, 160, 3)


def test_a_stream_in_segments_is_live_and_is_not_all_dropped(web, reader, ffmpeg, tmp_path):
    with (
        camera(ffmpeg, "160x120", "-hls_time", "1", tmp_path / "live.m3u8"),
        reader.open(f"http://{web.host}/live.m3u8", wait=True) as source,
    ):
        frames = reader.take(source, 20)
    assert frames[-1].dropped < 5 * len(frames)  # unspread, a segment gives a frame or two


def test_a_silent_server_is_given_up(reader):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for scheme in "http", "rtsp":
            with pytest.raises(InputError, match="does not answer"):
                reader.open(f"{scheme}://127.0.0.1:{silent.getsockname()[1]}/", open_timeout=0.3)


def test_an_unknown_certificate_is_refused_unless_checking_is_off(web, films, reader, tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not on PATH")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=eye -keyout key -out certificate"
    subprocess.run(request.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    web.socket = context.wrap_socket(web.socket, server_side=True)
    films.write("a.mkv")
    with pytest.raises(InputError, match="verify_tls"):
        reader.open(f"https://{web.host}/a.mkv")
    assert len(reader.all(f"https://{web.host}/a.mkv", verify_tls=False)) == 30


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://me:hunter2@{web}/eye", "401"),
        ("http://me:hunter2@{web}/missing.mp4?token=hunter2", "404"),
        ("http://me:hunter2@{web}/", "not a video"),
        ("rtsp://me:hunter2@{closed}/eye", "refused"),
        ("rtsp:/me:hunter2@{closed}/eye", "No such file"),
        ("rstp://me:hunter2@{closed}/eye", "Protocol not found"),
    ],
)
def test_a_failure_names_its_cause_and_never_the_password(web, reader, capfd, url, cause):
    url = url.format(web=web.host, closed=f"127.0.0.1:{free_port()}")
    with pytest.raises(InputError, match=cause) as caught:
        reader.open(url)
    printed = "".join([*traceback.format_exception(caught.value), *capfd.readouterr()])
    assert "hunter2" not in printed


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://eye:554/main", "rtsp://eye:554/main"),
        ("rtsp://me:secret@eye:554/main", "rtsp://***@eye:554/main"),
        ("rtsp://me:se@cr/e#t@eye/main", "rtsp://***@eye/main"),
        ("rtsp://me:sec?ret@eye/main", "rtsp://***"),
        ("http://eye/video.cgi?user=me&pwd=sec@ret", "http://***"),
        ("http://eye/video.cgi?u=me&p=secret", "http://eye/video.cgi?***"),
        ("rtsp://eye/user=me_password=secret_channel=1", "rtsp://eye/user=me_password=***"),
        ("me:secret@eye/main", "***@eye/main"),
        ("clips/a@2x.mp4", "clips/a@2x.mp4"),
    ],
)
def test_a_sources_name_holds_no_secret(url, shown):
    assert describe(url) == shown


def test_an_rtsp_camera_may_be_absent_stall_vanish_and_change_size(rtsp, ffmpeg, reader, capfd):
    url, server = rtsp
    publish = ["-f", "rtsp", "-rtsp_transport", "tcp", url]
    with pytest.raises(InputError, match="404"):
        reader.open(url)
    with reader.open(url, wait=True, stall_timeout=1) as source:
        with camera(ffmpeg, "160x120", *publish), ExitStack() as stall:
            reader.take(source, 10)
            stall.callback(server.send_signal, SIGCONT)
            reader.reports.clear()
            server.send_signal(SIGSTOP)
            reader.until(source, lambda: source.trouble)
            assert reader.said("has sent no frame")
            stall.close()
            reader.take(source, 10)
        reader.until(source, lambda: source.trouble)
        with camera(ffmpeg, "320x180", *publish):
            reader.until(source, lambda: reader.frames[-1].image.shape == (180, 320, 3))
    assert reader.said("is delivering: 320×180 h264")
    assert all(a.time < b.time and a.number < b.number for a, b in pairwise(reader.frames))
    assert "s3cret" not in "".join([*reader.reports, *capfd.readouterr()])
