"""Every place that a run's results go to, as the settings name them."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from foveate.nodes.capture.sources.opening import STDIN
from foveate.nodes.outputs.sink import Sink
from foveate.overwriting import refuse_overwrite
from foveate.pipeline.supervisor import Pipeline
from foveate.settings import Settings
from foveate.stream.messages import Recognized
from foveate.stream.publisher import Publisher
from foveate.stream.sockets import socket_file
lazy from foveate.nodes.bearing import FitCheck

type Taker = Callable[[Recognized], None]

_NEVER_READ_FROM_A_FOLDER = (".jsonl", ".mp4")


def check_outputs(settings: Settings, source: object, db: Path, config: object) -> None:
    """Refuse an output that would replace something in use."""
    output = settings.output
    files = [output.jsonl, output.video, output.bag, settings.source.record]
    if isinstance(source, str) and source == STDIN:
        source = "/dev/stdin"  # which may be a file that the shell has opened
    given = [settings.source.depth, settings.camera.calibration, settings.network.keys]
    inputs = [db, *_existing([source, config, *given])]
    folders = {path.resolve() for path in inputs if path.is_dir()}
    inputs += [
        file
        for file in _existing(files)
        if folders & {file.resolve().parent, file.parent.resolve()}
        and file.suffix not in _NEVER_READ_FROM_A_FOLDER
    ]
    refuse_overwrite([*files, socket_file(output.publish)], inputs)


def _existing(names: Sequence[object]) -> list[Path]:
    return [Path(n) for n in names if isinstance(n, str | os.PathLike) and os.path.lexists(n)]


@contextmanager
def running(pipeline: Pipeline) -> Iterator[list[Taker]]:
    """Start a pipeline after its outputs, so that subscribers join before the first frame."""
    output, keys = pipeline.settings.output, pipeline.settings.network.keys
    with ExitStack() as stack:
        takers: list[Taker] = [
            stack.enter_context(sink).write for sink in _sinks(pipeline.settings)
        ]
        if pipeline.settings.camera.calibration:
            takers.append(_fit_check(pipeline.settings))
        if output.publish:
            takers.append(
                stack.enter_context(Publisher(output.publish, keys, pipeline.health)).write
            )
        stack.enter_context(pipeline)
        yield takers


def _fit_check(settings: Settings) -> Taker:

    check = FitCheck(settings.camera)
    return lambda recognized: check(recognized.result.size)


def _sinks(settings: Settings) -> Iterator[Sink]:
    output = settings.output
    if output.jsonl:
        from foveate.nodes.outputs.jsonl import JsonLines

        yield JsonLines(output.jsonl)
    if output.video:
        from foveate.nodes.outputs.video import VideoOut

        yield VideoOut(Path(output.video))
    if output.bag:
        from foveate.nodes.outputs.bag import BagOut

        yield BagOut(output.bag, settings.camera)
