"""Learn and recognize objects in video, in real time."""

# Numba and OpenCV take seconds to import, and `foveate --help` needs neither.
lazy from foveate.archive.searching import search
lazy from foveate.attention import attend, saliency_map
lazy from foveate.database import Database
lazy from foveate.experiments.accuracy import measure_accuracy
lazy from foveate.keypoints import sift
lazy from foveate.nodes.capture.sources.pushed import LiveFrames
lazy from foveate.nodes.outputs.drawing import annotate
lazy from foveate.photos import recognize
lazy from foveate.preparing import prepare
lazy from foveate.recognizer import Recognizer
lazy from foveate.ros.watching import watch_ros
lazy from foveate.settings import Settings
lazy from foveate.stream.errors import FoveateError, InputError
lazy from foveate.stream.messages import CameraInfo, Header
lazy from foveate.stream.results import Result
lazy from foveate.subscriber import subscribe
lazy from foveate.viewer.browsing import browse
lazy from foveate.watching import watch

__all__ = [
    "CameraInfo",
    "Database",
    "FoveateError",
    "Header",
    "InputError",
    "LiveFrames",
    "Recognizer",
    "Result",
    "Settings",
    "annotate",
    "attend",
    "browse",
    "measure_accuracy",
    "prepare",
    "recognize",
    "saliency_map",
    "search",
    "sift",
    "subscribe",
    "watch",
    "watch_ros",
]
