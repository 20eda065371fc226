"""A folder with a picture of each visit."""

import os
import re
import zlib
from pathlib import Path

from foveate.archive.findings import Find
from foveate.archive.recordings import Recording
from foveate.nodes.outputs.kinds import DRAWING
from foveate.nodes.outputs.writable import check_writable
from foveate.stream.errors import FoveateError, InputError

_LONGEST = 80  # bytes of each name within a file's


def make_folder(folder: Path) -> None:
    try:
        str(folder).encode()
        folder.mkdir(parents=True, exist_ok=True)
    except UnicodeEncodeError:
        raise InputError(f"The name of the folder {folder} is not UTF-8 text.") from None
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    if not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write to {folder}: permission is denied.")


def save_picture(folder: Path, recording: Recording, find: Find) -> Path:
    """Its name is the same in every search, and differs for files of one name in two folders."""
    visit, place = find.visit, zlib.crc32(os.fsencode(recording.path))
    thing = f"{visit.id} {visit.name or ''}"
    parts = Path(recording.path).stem, f"{place:08x}", f"{visit.start:09.2f}", thing
    path = folder / f"{'_'.join(map(_plain, parts))}.jpg"
    check_writable(path, DRAWING)
    try:
        path.write_bytes(find.jpeg)
    except OSError as error:
        raise FoveateError(f"Cannot write {path}: {error.strerror}.") from None
    return path


def _plain(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text).strip("-.").encode()[:_LONGEST].decode(errors="ignore")
