"""What an array, a photo or a video teaches."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from foveate.kernels.arrays import Array
from foveate.nodes.capture.sources.images import read_image
from foveate.nodes.database.location import File
from foveate.nodes.photos.cosegmentation import Lesson
from foveate.nodes.photos.teach import study
from foveate.nodes.photos.turning import is_video, study_video
from foveate.nodes.settings import StageSettings
from foveate.stream.errors import InputError, Report


def lessons_of(
    given: Array | File, box: Sequence[float] | None, settings: StageSettings, report: Report
) -> list[Lesson]:
    if not isinstance(given, str | PathLike):
        return [study(given, box, settings)]
    if is_video(path := Path(given)):
        return [Lesson(view) for view in study_video(path, box, settings, report)]
    image = read_image(path, keep_alpha=True)
    try:
        return [study(image, box, settings)]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
