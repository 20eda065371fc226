"""Learn and recognize objects in video, in real time."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from foveate.attention import attend as attend
    from foveate.attention import saliency_map as saliency_map
    from foveate.database import Database as Database
    from foveate.keypoints import sift as sift
    from foveate.photos import recognize as recognize
    from foveate.preparing import prepare as prepare
    from foveate.recognizer import Recognizer as Recognizer
    from foveate.settings import Settings as Settings
    from foveate.stream.errors import FoveateError as FoveateError
    from foveate.stream.errors import InputError as InputError
    from foveate.stream.results import Result as Result
    from foveate.subscriber import subscribe as subscribe
    from foveate.watching import watch as watch

# Loaded on first use: Numba and OpenCV take seconds to import, and `foveate --help` needs neither.
_HOMES = {
    "Database": "foveate.database",
    "FoveateError": "foveate.stream.errors",
    "InputError": "foveate.stream.errors",
    "Recognizer": "foveate.recognizer",
    "Result": "foveate.stream.results",
    "Settings": "foveate.settings",
    "attend": "foveate.attention",
    "prepare": "foveate.preparing",
    "recognize": "foveate.photos",
    "saliency_map": "foveate.attention",
    "sift": "foveate.keypoints",
    "subscribe": "foveate.subscriber",
    "watch": "foveate.watching",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'foveate' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
