"""The network's weights: fetched once, checked and kept.

The fetch is one plain GET, because the hub's own client reports on the machine, sends the user's
token, and retries for long when offline. The hub's environment variables are honoured.
"""

import hashlib
import logging
import os
import tempfile
import threading
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import Request, build_opener

import platformdirs
from msgspec.structs import replace
lazy from rich import console, progress

from foveate.nodes.settings import StageSettings
from foveate.nodes.settings.weights import WeightsSettings
from foveate.stream.errors import FoveateError, Report

MODEL = "timm/mobilenetv3_large_100.ra_in1k"
REVISION = "96f46a1c52932f27492dff66c72378eb99b443a7"
SHA256 = "f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85"
BYTES = 22_058_321
FILE_NAME = "mobilenetv3_large_100.ra_in1k.safetensors"
PATIENCE = 4.0  # seconds for the hub to answer; every start without a connection may wait so long
STALL = 20.0  # seconds without a byte that end a download

_LOG = logging.getLogger("foveate")
_settling = threading.Lock()
_given_up: set[Path] = set()  # so that a process waits and warns only once


def weights_file(settings: WeightsSettings) -> Path | None:
    """The file, if the network is to be used. This neither fetches nor checks it."""
    path = _path(settings)
    return path if settings.enabled and os.access(path, os.R_OK) else None


def settle_weights[AnySettings: StageSettings](
    settings: AnySettings, report: Report = _LOG.warning
) -> AnySettings:
    """Decide for a whole run whether it uses the network, and fetch the weights if need be."""
    path = _path(settings.weights)
    with _settling:
        if not settings.weights.enabled or _is_whole(path):
            return settings
        if path not in _given_up:
            try:
                fetch_weights(settings.weights)
                return settings
            except FoveateError as error:
                _given_up.add(path)
                report(
                    f"{error} Going on with keypoints and colour; `foveate prepare` tries again."
                )
    return replace(settings, weights=replace(settings.weights, enabled=False))


def fetch_weights(settings: WeightsSettings, patience: float = PATIENCE) -> Path:
    """The checked file, which is fetched if it is missing or damaged."""
    path = _path(settings)
    if not _is_whole(path):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path.parent).close()  # before 22 MB are fetched in vain
            _keep(_download(patience), path)
        except OSError as error:
            raise FoveateError(
                f"The network's weights cannot be kept in {path.parent} ({error.strerror}); "
                "the setting weights.folder names another folder."
            ) from error
    return path


def _path(settings: WeightsSettings) -> Path:
    if settings.folder:
        return Path(os.path.expanduser(settings.folder), FILE_NAME)  # noqa: PTH111, as Path's raises
    # systemd names a cache folder for a service, which may have no home.
    service = os.environ.get("CACHE_DIRECTORY", "").partition(":")[0]
    home = service or platformdirs.user_cache_dir("foveate", appauthor=False)
    return Path(home, "weights", FILE_NAME)


def _is_whole(path: Path) -> bool:
    try:
        status = path.stat()
        return (
            status.st_size == BYTES and _digest(path, status.st_ino, status.st_ctime_ns) == SHA256
        )
    except OSError:
        return False


@cache
def _digest(path: Path, *_edition: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _keep(content: bytes, path: Path) -> None:
    """The file appears whole, so processes that fetch at once need no lock."""
    with tempfile.TemporaryDirectory(prefix=".fetching-", dir=path.parent) as folder:
        draft = Path(folder, FILE_NAME)
        draft.write_bytes(content)
        draft.replace(path)


def _download(patience: float) -> bytes:
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "on", "true", "yes"):
        raise _unfetched("HF_HUB_OFFLINE is set")
    with suppress(KeyError, ValueError):
        patience = max(patience, int(os.environ["HF_HUB_DOWNLOAD_TIMEOUT"]))
    hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    try:
        with _answer(f"{hub}/{MODEL}/resolve/{REVISION}/model.safetensors", patience) as response:
            content = _read(response)
    except HTTPError as error:
        raise _unfetched(f"the hub answered {error.code} {error.reason}") from error
    except (OSError, HTTPException, ValueError) as error:
        cause = error.reason if isinstance(error, URLError) else error
        raise _unfetched(getattr(cause, "strerror", None) or cause) from error
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise _unfetched("what arrived was cut short, or is another file")
    return content


def _answer(url: str, patience: float) -> HTTPResponse:
    """In a thread: a socket's timeout leaves out the name's lookup, and is for each address."""
    answer: Future[HTTPResponse] = Future()

    def ask() -> None:
        try:
            request = Request(url, headers={"User-Agent": "foveate"})
            answer.set_result(build_opener().open(request, timeout=max(patience, STALL)))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, name="weights", daemon=True).start()
    try:
        return answer.result(patience)
    except TimeoutError:
        raise TimeoutError(f"no answer in {patience:g} s") from None


def _read(response: HTTPResponse) -> bytes:

    terminal = console.Console(stderr=True)
    with progress.Progress(
        "Fetching the network's weights",
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TimeRemainingColumn(),
        console=terminal,
        redirect_stdout=False,
        disable=not terminal.is_terminal,
    ) as bar:
        task = bar.add_task("", total=BYTES)
        content = bytearray()
        while len(content) <= BYTES and (piece := response.read(1 << 16)):
            content += piece
            bar.update(task, completed=len(content))
    return bytes(content)


def _unfetched(cause: object) -> FoveateError:
    return FoveateError(f"The network's weights could not be fetched ({cause}).")
