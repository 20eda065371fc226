"""Runs the nodes, keeps them running, and hands their results to the caller."""

import logging
import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

import zmq
from msgspec.structs import replace

from foveate.nodes.features.weights import settle_weights
from foveate.pipeline.continuity import Continuity
from foveate.pipeline.control_channel import ControlChannel, Order
from foveate.pipeline.inbox import Inbox
from foveate.pipeline.launcher import Launcher
from foveate.pipeline.monitor import Monitor, error_of
from foveate.pipeline.node_sockets import TICK
from foveate.pipeline.preflight import check_network, check_recognition, check_target
from foveate.pipeline.table import Plan
from foveate.settings import NetworkSettings, OutputSettings, Settings
from foveate.stream.closing import Closing
from foveate.stream.envelope import STAGES, Ending, Envelope, SourceState
from foveate.stream.errors import InputError, Report
from foveate.stream.health import Health, HealthMeter
from foveate.stream.messages import Controls, Recognized
from foveate.stream.sockets import Socket, Sockets, receive

_LOG = logging.getLogger("foveate")
_READ_AHEAD = 2  # results of a replay that may wait, beyond the frames in flight


class Pipeline(Closing):
    """A run of all four nodes, or of one whose partners run elsewhere.

    Entering returns once the nodes are ready, and frames flow from the first `take`. Everything but
    `take` may be called from any thread.
    """

    table = "foveate.pipeline.table:NODES"

    def __init__(
        self,
        source: Any,
        db: Path,
        settings: Settings,
        *,
        learn: bool = True,
        realtime: bool = False,
        find: str | None = None,
        names: Sequence[str] = STAGES,
        report: Report = _LOG.warning,
    ) -> None:
        if set(names) != {"capture"}:
            settings = settle_weights(settings, report)
        self.db = db
        self.settings = settings
        self.may_learn = learn
        self.stopped = False
        self._names = names
        self._report = report
        self.source = source
        self._plan = Plan(
            settings, _for_nodes(source), realtime, str(db), learn, alone=names != STAGES
        )
        self.controls = Controls(learn, find, filming=settings.output.video is not None)
        self._meter = HealthMeter(one_clock=not self._plan.alone)
        self._continuity = Continuity()
        self._inbox = Inbox()
        self._monitor: Monitor | None = None
        self._ordering = threading.RLock()
        self._ordered: ControlChannel | None = (
            None  # the recognition node that has had its first order
        )
        self._flowing = False
        self._failure: BaseException | None = None
        self._ready = threading.Event()
        self._thread = threading.Thread(target=self._supervise, name="supervisor", daemon=True)

    def __enter__(self) -> Self:
        if STAGES[-1] in self._names:
            check_recognition(self.db, self.settings, learn=self.may_learn)
            check_target(self.db, self.controls.find)
        if self._plan.alone:
            check_network(self._names, self._plan)
        self._thread.start()
        with ExitStack() as undo:
            undo.callback(self.close)
            self._ready.wait()
            if self._failure:
                raise self._failure
            undo.pop_all()
        return self

    def __iter__(self) -> Iterator[Recognized]:
        with suppress(EOFError):
            while True:
                if recognized := self.take(TICK):
                    yield recognized

    def take(self, timeout: float) -> Recognized | None:
        """The next result, or None if there is none yet. Raises `EOFError` at the end."""
        if self.stopped:
            raise EOFError
        if not self._flowing:
            self._flowing = True
            self._order()
        recognized = self._inbox.take(timeout)
        if recognized and not self._meter.source.live:
            self._order(permits=1)
        return recognized

    def stop(self) -> None:
        """Ask the run to end. This is safe in a signal handler."""
        self.stopped = True

    def close(self) -> None:
        """End the run, and wait until its processes are gone."""
        self.stop()
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            self._thread.join()

    def again(self) -> Self:
        """A new run of the same source, with the present controls. The outputs are complete."""
        source, find = replace(self.settings.source, record=None), self.controls.find
        try:
            check_target(self.db, find)
        except InputError:
            find = None
        pipeline = type(self)(
            self.source,
            self.db,
            replace(self.settings, source=source, output=OutputSettings()),
            learn=self.may_learn,
            realtime=self._plan.realtime,
            find=find,
            names=self._names,
            report=self._report,
        )
        pipeline.controls = replace(pipeline.controls, learn=self.controls.learn)
        return pipeline

    def steer(self, **changes: Any) -> None:
        """Change fields of `controls`."""
        if changes.get("learn") and not self.may_learn:
            raise InputError("This run has its database open for reading only, so it cannot learn.")
        check_target(self.db, changes.get("find"))
        with self._ordering:
            self.controls = replace(self.controls, **changes)
            self._order()

    def hold(self, steps: int | None) -> None:
        """Pause a file after this many more results, or with None play on."""
        if self._source.paced:
            self.steer(steps=None if steps is None else (self.controls.steps or 0) + steps)
        else:
            self._inbox.allow(steps)

    @property
    def paused(self) -> bool:
        return self._inbox.paused or self.controls.steps is not None

    @property
    def pausable(self) -> bool:
        return self._source.paced or not self.live

    @property
    def live(self) -> bool:
        return self._source.live

    @property
    def total(self) -> int | None:
        return self._source.total

    @property
    def _source(self) -> SourceState:
        return (self._monitor and self._monitor.source) or self._meter.source

    def health(self) -> Health:
        health = self._meter.health()
        health.mode, health.trouble = self._source.mode, self._source.trouble
        health.dropped += self._inbox.dropped
        if STAGES[-1] not in self._names:  # only the end of the ring hears of the others
            health.stages = [stage for stage in health.stages if stage.name in self._names]
        for stage in health.stages:
            if self._monitor and (member := self._monitor.members.get(stage.name)):
                stage.state, stage.restarts, stage.pid = member.state, member.restarts, member.pid
        return health

    def _order(self, permits: int = 0) -> None:
        with self._ordering:
            if (
                self._flowing
                and self._monitor
                and (member := self._monitor.members.get(STAGES[-1]))
            ):
                if member.channel is not self._ordered:
                    self._ordered = member.channel
                    permits += _READ_AHEAD
                self._ordered.send(Order(self.controls, permits))

    def _supervise(self) -> None:
        """The supervisor's thread, which goes on whatever the reader does."""
        try:
            with ExitStack() as stack:
                ending = self._watch(*self._set_up(stack))
            if ending and ending.error:
                raise error_of(ending.error, ending.status)
        except BaseException as error:
            self._failure = error
        self._inbox.close(self._failure)
        self._ready.set()

    def _set_up(self, stack: ExitStack) -> tuple[Monitor, Socket]:
        launcher = Launcher(self.table, self._names)
        stack.callback(launcher.close)
        plan = replace(self._plan, results=launcher.endpoint("results"))
        if not plan.alone:
            network = NetworkSettings(*map(launcher.endpoint, STAGES))
            plan = replace(
                plan, settings=replace(plan.settings, network=network), arena=launcher.arena
            )
        results = stack.enter_context(Sockets()).listen(zmq.PULL, plan.results)
        self._monitor = Monitor(self._names, plan, launcher, self.table, self._report)
        stack.callback(self._monitor.dismiss)
        return self._monitor, results

    def _watch(self, monitor: Monitor, results: Socket) -> Ending | None:
        checked = time.monotonic()
        while not self.stopped:
            if not self._ready.is_set():
                monitor.muster()
                if monitor.ready:
                    self._ready.set()
            if ending := self._listen(monitor, results):
                return ending
            # A long gap means that the whole machine, or this process, stood still.
            now = time.monotonic()
            monitor.count_silence(min(now - checked, 2 * TICK))
            checked = now
        return None

    def _listen(self, monitor: Monitor, results: Socket) -> Ending | None:
        members = {member.channel.fileno(): member for member in monitor.members.values()}
        poller = zmq.Poller()
        for socket in results, *members:
            poller.register(socket, zmq.POLLIN)
        ready = dict(poller.poll(round(1000 * TICK)))
        if results in ready and (
            ending := self._accept(monitor, receive(results, Envelope[Recognized]))
        ):
            return ending
        for descriptor in members.keys() & ready:
            monitor.listen(members[descriptor])
        if STAGES[-1] not in monitor.members:
            return monitor.ending
        if monitor.members[STAGES[-1]].channel is not self._ordered:
            self._order()
        return None

    def _accept(self, monitor: Monitor, envelope: Envelope[Recognized]) -> Ending | None:
        self._meter.observe(envelope)
        if envelope.body:
            self._continuity.mend(envelope.body.result, envelope.stamps[-1].life)
            monitor.resume_from(envelope.body.result.time, self._continuity.unused_track)
            for notice in envelope.body.notices:
                self._report(notice)
            self._inbox.put(envelope.body)
        return envelope.ending


def _for_nodes(source: Any) -> Any:
    """A path as text that means the same in another process, as the shell's `<(...)` does not."""
    if not isinstance(source, str | os.PathLike):
        return source
    text = os.fspath(source)
    return text.replace("/dev/fd", os.path.realpath("/dev/fd"), text.startswith("/dev/fd/"))
