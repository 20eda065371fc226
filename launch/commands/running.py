"""What `run`, `demo` and `node` share: signals, the viewer, the status line and the summary."""

import math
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
_LONGEST_GAP = 1.0  # seconds that a paced replay waits where the recording has a gap
_GRACE_PERIOD = 15  # seconds after a signal; a run that is still stuck on a full pipe is killed


def run_to_end(pipeline: Pipeline, *, viewer: bool, narrate: Taker | None = None) -> None:
    """Run a pipeline to its end, for a user at a terminal or for a service manager.

    Only the demo gives `narrate`, which is called with each result. With a viewer, the demo is then
    slowed to the speed of a camera.
    """
    runs, page = [pipeline], None
    paced = viewer and narrate is not None
    with _stopping_on_signals(runs) as signals, ExitStack() as serving:
        while True:
            tally = Tally()
            with running(runs[-1]) as takers:
                takers += [tally.add, narrate] if narrate else [tally.add]
                if page:
                    page.follow(runs[-1])
                else:
                    if mode := pipeline.health().mode:
                        say(f"{describe(pipeline.source)}: {mode}")
                    if viewer and not pipeline.stopped:
                        page = serving.enter_context(Viewer(pipeline, paced=paced))
                        say(f"Viewer: {page.address}")
                takers += [page.show] if page else []
                takers += [Pace().keep] if paced and not runs[-1].live else []
                _deliver(runs[-1], takers, tally)
            if tally.results:
                say(tally.summary())
            interrupted = signal.SIGINT in signals
            if not (page and _is_replay_wanted(page, pipeline, signals)):
                break
            runs[:], paced = [runs[-1].again()], True
    if interrupted:
        raise typer.Exit(_INTERRUPTED)


def _is_replay_wanted(page: Viewer, pipeline: Pipeline, signals: set[int]) -> bool:
    """At a terminal, wait until the user ends the run or asks for a replay.

    A file may be over before its page is open. But a run that writes its results somewhere may be a
    step of a script, so it waits only if its page was opened.
    """
    output, record = pipeline.settings.output, pipeline.settings.source.record
    batch = any((output.jsonl, output.video, output.bag, record))
    if signals or not sys.stderr.isatty() or (batch and not page.status.visited):
        return False
    page.finish()
    say(f"The page stays at {page.address} until you close it or press Ctrl-C.")
    while not (signals or page.choice or page.status.closed):
        time.sleep(TICK)
    return page.choice == "replay" and not signals


class Pace:
    """Holds a replay to the speed at which it was filmed. No frame is dropped."""

    def __init__(self) -> None:
        self._zero = -math.inf  # when the film began, on the monotonic clock

    def keep(self, recognized: Recognized) -> None:
        now, due = time.monotonic(), recognized.result.time
        wait = min(max(self._zero + due - now, 0.0), _LONGEST_GAP)
        self._zero = now + wait - due
        time.sleep(wait)


@contextmanager
def _stopping_on_signals(runs: list[Pipeline]) -> Iterator[set[int]]:
    """A signal ends the run between two results. A second Ctrl-C ends it at once."""
    received: set[int] = set()

    def stop(number: int, _: object) -> None:
        received.add(number)
        runs[-1].stop()
        signal.alarm(_GRACE_PERIOD)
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
                bar.update(task, description=status, completed=tally.frames)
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
        self.frames = 0  # with those that were dropped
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
        self.frames = result.frame + 1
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
