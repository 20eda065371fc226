"""Streams and video files at a URL."""

import re
import shutil
import ssl
import tempfile
from http.client import HTTPException
from pathlib import Path
from urllib import request
from urllib.parse import unquote, urlsplit

from foveate.nodes.capture.sources.decoder import (
    QUICK_START,
    Decoder,
    is_finite,
    is_indexed_mp4,
    open_container,
)
from foveate.nodes.capture.sources.feed import Feed
from foveate.nodes.capture.sources.video import open_file
from foveate.nodes.settings.source import SourceSettings
from foveate.stream.errors import InputError, Report

_FILE = re.compile(r"\.(mp4|m4v|mov|mkv|webm|avi|m3u8)($|\?)", re.IGNORECASE)


def open_url(url: str, name: str, settings: SourceSettings, report: Report) -> Feed:
    scheme, _, rest = url.partition(":")
    url = f"{scheme.lower()}:{rest}"
    # Wait longer for a file, which is never reopened, and for HLS, which comes in segments.
    patience = max(settings.stall_timeout, settings.open_timeout if _FILE.search(url) else 0)
    container = open_container(url, name, _options(settings), (settings.open_timeout, patience))
    indexed = is_indexed_mp4(container)
    try:
        return Decoder(container, name, settings, report, endless=not is_finite(container)).feed()
    except InputError:
        if not (indexed and url.startswith("http")):
            raise
    # An MP4 whose index comes last cannot be streamed from a server that cannot seek.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = Path(folder, "video")
        _download(url, name, settings, copy)
        return open_file(copy, name, settings, report)


def _options(settings: SourceSettings) -> dict[str, str]:
    options = QUICK_START | {
        "rtsp_transport": settings.transport,
        "allowed_media_types": "video",
        "live_start_index": "-1",
        "tls_verify": str(int(settings.verify_tls)),
    }
    if authorities := ssl.get_default_verify_paths().cafile:
        options["ca_file"] = authorities
    return options


def _download(url: str, name: str, settings: SourceSettings, copy: Path) -> None:
    parts = urlsplit(url)
    address = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    logins = request.HTTPPasswordMgrWithDefaultRealm()
    logins.add_password(None, address, unquote(parts.username or ""), unquote(parts.password or ""))
    tls = ssl.create_default_context()
    if not settings.verify_tls:
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    client = request.build_opener(
        request.HTTPBasicAuthHandler(logins), request.HTTPSHandler(context=tls)
    )
    try:
        with client.open(address, timeout=settings.open_timeout) as reply, copy.open("wb") as file:
            shutil.copyfileobj(reply, file)
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "strerror", None) or "the server did not send it"
        raise InputError(f"Cannot download {name}: {cause}.") from None
