"""Every process of the pipeline, and what each is told at its start."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from foveate.settings import Settings
from foveate.stream.errors import Report
from foveate.stream.messages import Attended, Described, Feedback, Frame
lazy from foveate.nodes.capture.sources.opening import open_source
lazy from foveate.nodes.capture.stage import CaptureStage
lazy from foveate.nodes.features.stage import FeatureStage
lazy from foveate.nodes.recognition.stage import RecognitionStage
lazy from foveate.nodes.saliency.stage import SaliencyStage


class Plan(Struct, frozen=True):
    """It goes over the control channel, because a command line would show a source's password."""

    settings: Settings  # `network` holds this run's endpoints
    source: Any  # a number or text; an iterable of frames never leaves the caller's process
    realtime: bool
    db: str
    learn: bool
    results: str = ""  # the endpoint at which the supervisor listens
    arena: int | None = None  # the descriptor of the memory that the nodes share, if they do
    alone: bool = False  # the other nodes have supervisors of their own
    first_track: int = 1
    restarted: bool = False
    skip: float = 0.0  # seconds of a file that were played before a restart


class Node(NamedTuple):
    module: str  # imported ahead of time, once for all nodes
    takes: type
    open: Callable[[Plan, Report], AbstractContextManager[Any]]


@contextmanager
def _capture(plan: Plan, report: Report) -> Iterator[Any]:
    # A camera that was there before is worth waiting for.
    settings = replace(plan.settings.source, wait=plan.settings.source.wait or plan.restarted)
    with open_source(
        plan.source,
        settings,
        realtime=plan.realtime,
        report=report,
        skip=plan.skip,
        camera=plan.settings.camera,
    ) as source:
        yield CaptureStage(source, plan.settings.video.finest_pixels)


def _saliency(plan: Plan, _: Report) -> AbstractContextManager[Any]:
    return nullcontext(SaliencyStage(plan.settings))


def _features(plan: Plan, _: Report) -> AbstractContextManager[Any]:
    return nullcontext(FeatureStage(plan.settings))


def _recognition(plan: Plan, _: Report) -> AbstractContextManager[Any]:
    return closing(
        RecognitionStage(
            plan.settings, Path(plan.db), learn=plan.learn, first_track=plan.first_track
        )
    )


NODES = {
    "capture": Node("foveate.nodes.capture.stage", Feedback, _capture),
    "saliency": Node("foveate.nodes.saliency.stage", Frame, _saliency),
    "features": Node("foveate.nodes.features.stage", Attended, _features),
    "recognition": Node("foveate.nodes.recognition.stage", Described, _recognition),
}
