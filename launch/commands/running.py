"""What `run`, `demo` and `node` share: signals, the viewer, the status line and the summary."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import typer

from foveate.commands.terminal import counted, printable, progress_bar, say
from foveate.nodes.capture.sources.opening import describe
from foveate.pipeline.node_sockets import TICK
from foveate.pipeline.outputs import Taker, running
from foveate.pipeline.supervisor import Pipeline
from foveate.pipeline.systemd import notify
from foveate.stream.health import Health
from foveate.stream.messages import Recognized
lazy from foveate.viewer.server import Viewer

_INTERRUPTED = 128 + signal.SIGINT
_LAST_CALL = 15  # seconds from a signal until a run that is stuck on a full pipe is ended by force


def operate(pipeline: Pipeline, *, viewer: bool, narrate: Taker | None = None) -> None:
    """Run a pipeline to its end, for a user at a terminal or for a service manager.

    `narrate` is for the demo, which sets its own pace and leaves nothing to name.
    """
    tally, page = Tally(), None
    with _stopping_on_signals(pipeline) as signals, ExitStack() as serving:
        with running(pipeline) as takers:
            takers += [tally.add, narrate] if narrate else [tally.add]
            if mode := pipeline.health().mode:
                say(f"{describe(pipeline.source)}: {mode}")
            if viewer and not pipeline.stopped:
                from foveate.viewer.server import Viewer

                page = serving.enter_context(Viewer(pipeline, paced=narrate is not None))
                say(f"Viewer: {page.address}")
                takers.append(page.show)
            _deliver(pipeline, takers, tally)
        if tally.results:
            say(tally.summary())
        interrupted = signal.SIGINT in signals
        # A replay may be over in seconds. A program that started it is not kept waiting.
        if page and pipeline.may_learn and not narrate and sys.stderr.isatty():
            _stay_for_naming(page, signals)
    if interrupted:
        raise typer.Exit(_INTERRUPTED)


def _stay_for_naming(page: Viewer, signals: set[int]) -> None:
    if page.watched and not signals:
        page.finish()
        say("The page stays for naming objects. Close it, or press Ctrl-C, to end.")
    while page.watched and not signals:
        time.sleep(TICK)


@contextmanager
def _stopping_on_signals(pipeline: Pipeline) -> Iterator[set[int]]:
    """A signal ends the run between two results. A second Ctrl-C ends it at once."""
    received: set[int] = set()

    def stop(number: int, _: object) -> None:
        received.add(number)
        pipeline.stop()
        signal.alarm(_LAST_CALL)
        if number == signal.SIGINT:
            signal.signal(number, signal.SIG_DFL)

    with ExitStack() as stack:
        stack.callback(signal.alarm, 0)
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                stack.callback(signal.signal, number, signal.signal(number, stop))
        yield received


def _deliver(pipeline: Pipeline, takers: list[Taker], tally: Tally) -> None:
    notify("READY=1")
    due = 0.0
    with progress_bar(bar=pipeline.total is not None) as bar, suppress(EOFError):
        task = bar.add_task("", total=pipeline.total)
        while True:
            if recognized := pipeline.take(TICK):
                for take in takers:
                    take(recognized)
            if time.monotonic() >= due:
                due = time.monotonic() + 2 * TICK
                status = printable(_status(pipeline.health(), tally.in_view))
                bar.update(task, description=status, completed=tally.results)
                notify("WATCHDOG=1", f"STATUS={status}")


def _status(health: Health, in_view: int) -> str:
    if health.trouble:
        return health.trouble
    alone = len(health.stages) == 1
    if notable := [stage for stage in health.stages if alone or stage.state != "running"]:
        return ", ".join(f"{stage.name} {stage.state}" for stage in notable)
    status = f"{health.rate:.0f} frames/s, {in_view} in view"
    if health.latency_ms is not None:
        status += f", {health.latency_ms:.0f} ms, {health.dropped} dropped"
    return status + (", not learning" if health.learning_paused else "")


class Tally:
    """Counts results for the summary, and says when learning stops and goes on."""

    def __init__(self) -> None:
        self.results = 0
        self.in_view = 0
        self._dropped: int | None = None
        self._learned = 0
        self._seen: set[int] = set()
        self._first = self._last = 0.0
        self._learning_paused: str | None = None

    def add(self, recognized: Recognized) -> None:
        result = recognized.result
        self._last = time.monotonic()
        self._first = self._first or self._last
        self.results += 1
        self.in_view = len(result.objects)
        self._dropped = result.dropped
        self._learned += sum(event.type == "learned" for event in result.events)
        self._seen.update(thing.id for thing in result.objects)
        if recognized.learning_paused != self._learning_paused:
            self._learning_paused = cause = recognized.learning_paused
            say(f"Learning has stopped. {cause}" if cause else "Learning goes on.")

    def summary(self) -> str:
        text = counted(self.results, "frame")
        if self._last > self._first:
            text += f" at {(self.results - 1) / (self._last - self._first):.0f} a second"
        if self._dropped is not None:
            text += f", {self._dropped} dropped"
        return f"{text}; {counted(len(self._seen), 'object')} seen, {self._learned} learned."
