"""The four-process pipeline, from Python."""

import weakref
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from os import PathLike
from typing import Any, Self

import numpy as np

from foveate.nodes.database.location import path_or_default
from foveate.pipeline.outputs import Taker, check_outputs, running
from foveate.pipeline.supervisor import Pipeline
from foveate.settings import SettingsLike, load_settings
from foveate.stream.closing import Closing
from foveate.stream.errors import InputError
from foveate.stream.health import Health
from foveate.stream.messages import Array
from foveate.stream.results import Result
lazy from foveate.nodes.capture.sources.pushed import LiveFrames


def watch(
    source: int | str | PathLike[str] | Iterable[Array | tuple[Array, Array | None]] | LiveFrames,
    db: str | PathLike[str] | None = None,
    learn: bool = True,
    *,
    realtime: bool = False,
    find: str | int | None = None,
    model: str | None = None,
    mirror: bool | None = None,
    rotate: int | None = None,
    camera: str | None = None,
    history: bool | None = None,
    depth: str | PathLike[str] | None = None,
    settings: SettingsLike = None,
) -> Watch:
    """Start the pipeline on a camera, file, folder, URL, `LiveFrames` or iterable of frames.

    A frame is a BGR picture, or a pair of that and its depth.
    `settings` is a TOML file, nested dicts or `Settings`; its `output` table applies too.
    """
    overrides = {
        "attention": {"model": model},
        "camera": {"name": camera, "mirror": mirror, "rotate": rotate},
        "source": {"depth": depth},
        "database": {"history": history},
    }
    loaded = load_settings(settings, overrides)
    path = path_or_default(db).absolute()
    check_outputs(loaded, source, path, settings)
    errors: list[Exception] = []
    whole = isinstance(source, int | str | PathLike | list | tuple | np.ndarray)
    if not (whole or isinstance(source, LiveFrames)):
        source = _guarded(_frames(source), errors)
    pipeline = Pipeline(source, path, loaded, learn=learn, realtime=realtime, find=_target(find))
    try:
        return Watch(pipeline, errors)
    except InputError:
        if errors:  # the source seemed empty because it raised
            raise errors[0] from None
        raise


class Watch(Closing):
    """An iterator of results. The run ends with the source, on `close`, or when this is dropped."""

    def __init__(self, pipeline: Pipeline, errors: list[Exception]) -> None:
        self._pipeline = pipeline
        self._errors = errors
        stack = ExitStack()
        self._results = _results(pipeline, stack, stack.enter_context(running(pipeline)))
        self._finalize = weakref.finalize(self, stack.close)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Result:
        result = next(self._results, None)
        if result is None:
            raise self._errors.pop() if self._errors else StopIteration
        return result

    def close(self) -> None:
        self._finalize()

    def health(self) -> Health:
        return self._pipeline.health()

    @property
    def find(self) -> str | int | None:
        """The name or id of the object that attention is biased towards."""
        return self._pipeline.controls.find

    @find.setter
    def find(self, target: str | int | None) -> None:
        self._pipeline.steer(find=_target(target))

    @property
    def learn(self) -> bool:
        return self._pipeline.controls.learn

    @learn.setter
    def learn(self, wanted: bool) -> None:
        self._pipeline.steer(learn=bool(wanted))


def _results(pipeline: Pipeline, stack: ExitStack, takers: list[Taker]) -> Iterator[Result]:
    with stack:
        for recognized in pipeline:
            for take in takers:
                take(recognized)
            yield recognized.result


def _target(find: str | int | None) -> str | None:
    return None if find is None else str(find)


def _frames(source: Any) -> Iterator[Array]:
    try:
        frames: Iterator[Array] = iter(source)
    except TypeError:
        kind = type(source).__name__
        raise InputError(f"A source is a number, a path, a URL or frames, not {kind}.") from None
    return frames


def _guarded(frames: Iterator[Array], errors: list[Exception]) -> Iterator[Array]:
    """End at an exception of the caller's own, and keep it to be raised after the last result."""
    try:
        yield from frames
    except Exception as error:
        errors.append(error)
