"""The frames of a recording that a search looks at, with the times that a replay gives them."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from foveate.archive.bags import measure_bag, read_bag
from foveate.archive.recordings import Recording, slot_of
from foveate.archive.videos import measure_video, open_samples
from foveate.nodes.capture.sources.bag import open_bag
from foveate.nodes.capture.sources.feed import Feed, Shot
from foveate.nodes.capture.sources.opening import is_bag
from foveate.nodes.capture.sources.source import play
from foveate.nodes.capture.sources.video import open_file
from foveate.nodes.settings.source import SourceSettings
from foveate.stream.errors import FoveateError, InputError, Report


class Sample(NamedTuple):
    offset: float  # seconds after the first frame
    time: float  # on the source's own clock
    shot: Shot


def measured(recording: Recording, settings: SourceSettings) -> Recording:
    """With its length, and whether it can be split. Raises `InputError` for a bad file."""
    path, name = Path(recording.path), recording.name
    with _readable(recording):
        if is_bag(path):
            seconds, seekable = measure_bag(path, name, settings.topic)
        else:
            with closing(open_file(path, name, settings, lambda _: None)) as feed:
                seconds, seekable = measure_video(path, name, feed)
    return replace(recording, seconds=seconds, seekable=seekable)


def samples(
    recording: Recording, start: float, settings: SourceSettings, report: Report
) -> Generator[Sample]:
    """A frame a period from `start` to the end. `report` is told of frames that are lost."""
    path, name = Path(recording.path), recording.name
    with _readable(recording):
        if not recording.seekable:  # each frame's time depends on all that came before it
            if is_bag(path):
                yield from _sampled(open_bag(path, name, settings.topic), 0)
            else:
                yield from _sampled(open_file(path, name, settings, report), 0)
        elif is_bag(path):
            for offset, shot in read_bag(path, name, settings.topic, start):
                yield Sample(offset, round(shot.stamp or 0, 6), shot)
        else:
            yield from _sampled(open_samples(path, name, settings, report, start), start)


def _sampled(feed: Feed, start: float) -> Generator[Sample]:
    zero, last = None, slot_of(start) - 1
    with closing(play(feed, None)) as shots:
        for time, shot in shots:
            zero = time if zero is None else zero
            if slot_of(time - zero) > last:
                last = slot_of(time - zero)
                yield Sample(time - zero, round(time, 6), shot)


@contextmanager
def _readable(recording: Recording) -> Iterator[None]:
    try:
        Path(recording.path).stat()
        yield
    except FoveateError as error:
        raise InputError(str(error)) from None
    except OSError as error:
        raise InputError(f"Cannot read {recording.name}: {error.strerror}.") from None
