import pytest
import zmq

from foveate.stream.errors import InputError
from foveate.stream.keys import key_pair, make_keys, public_key
from foveate.stream.sockets import Sockets


@pytest.mark.parametrize("host", ["*", "0.0.0.0", "[::]", "eth0", "localhost.example"])
def test_an_endpoint_beyond_loopback_needs_keys(host):
    with Sockets() as sockets, pytest.raises(InputError, match="needs keys"):
        sockets.open(zmq.SUB, f"tcp://{host}:5555")  # which neither binds nor connects


@pytest.mark.parametrize(
    "endpoint", ["5555", "tcp://127.0.0.1", "udp://127.0.0.1:1", "tcp://127.0.0.1:99999"]
)
def test_a_mistyped_endpoint_is_named(endpoint):
    with Sockets() as sockets, pytest.raises(InputError, match="is not an endpoint"):
        sockets.listen(zmq.PUB, endpoint)


def test_listening_replaces_neither_a_file_nor_another_listener(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").write_text("mine")
    with Sockets() as sockets:
        with pytest.raises(InputError, match="exists"):
            sockets.listen(zmq.PUB, "ipc://notes")
        sockets.listen(zmq.PUB, "ipc://results")
        with pytest.raises(InputError, match="another program"):
            sockets.listen(zmq.PUB, "ipc://results")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_keys_are_private_and_never_overwritten(tmp_path):
    folder = tmp_path / "keys"
    make_keys(folder)
    public = public_key(folder, "node")
    assert key_pair(folder, "node").public == public != public_key(folder, "subscriber")
    assert not any(path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir()))
    with pytest.raises(InputError, match="never overwritten"):
        make_keys(folder)
    assert public_key(folder, "node") == public


def test_a_damaged_key_is_named(tmp_path):
    (tmp_path / "node.secret").write_text("short")
    with pytest.raises(InputError, match=r"node\.secret is not a key"):
        key_pair(tmp_path, "node")


@pytest.mark.parametrize(("endpoint", "size"), [("tcp://127.0.0.1:5555", 4096), ("ipc://a", -1)])
def test_a_send_buffer_is_set_only_where_it_has_an_effect(endpoint, size):
    with Sockets() as sockets:  # which neither binds nor connects
        assert sockets.open(zmq.PUSH, endpoint, {zmq.SNDBUF: 4096}).get(zmq.SNDBUF) == size
