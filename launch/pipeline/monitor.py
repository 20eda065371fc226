"""The running nodes as the supervisor sees them: their states, deaths, hangs and restarts."""

import os
import signal
import socket
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pkgutil import resolve_name

from msgspec.structs import replace

from foveate.kernels import COMPILING
from foveate.pipeline.control_channel import (
    Beat,
    ChannelClosed,
    ControlChannel,
    Exit,
    Failure,
    News,
    Notice,
)
from foveate.pipeline.launcher import Launcher
from foveate.pipeline.node import serve
from foveate.pipeline.table import Plan
from foveate.stream.envelope import STAGES, Ending, SourceState
from foveate.stream.errors import FoveateError, InputError, Report
from foveate.stream.health import State

_INSTANT = 0.001  # seconds, to which a live frame's time is rounded


@dataclass
class Member:
    name: str
    channel: ControlChannel
    state: State = "starting"
    restarts: int = 0
    pid: int | None = None  # None for a thread
    has_run: bool = False
    silence: float = 0.0  # seconds
    failure: Failure | None = None


def error_of(cause: str, status: int | None) -> FoveateError:
    return InputError(cause) if status == InputError.status else FoveateError(cause)


class Monitor:
    """Raises `FoveateError` from `listen` when the run cannot go on."""

    def __init__(
        self, names: Sequence[str], plan: Plan, launcher: Launcher, table: str, report: Report
    ) -> None:
        self._plan = plan  # what the next node to start is told
        self.members: dict[str, Member] = {}
        self.source: SourceState | None = None  # as the first member knows it
        self.ending: Ending | None = None
        self._names = names
        self._launcher = launcher
        self._table = table
        self._report = report
        self._restarts: deque[float] = deque()
        self._told_of_compiling = False

    @property
    def ready(self) -> bool:
        return len(self.members) == len(self._names) and all(
            member.has_run for member in self.members.values()
        )

    def muster(self) -> None:
        """Start capture, and the rest once the source is open, so a bad one makes no database."""
        for name in self._names:
            if name not in self.members:
                self.members = self.members | {name: Member(name, self._launch(name, self._plan))}
            if name == STAGES[0] and not self.members[name].has_run:
                return

    def listen(self, member: Member) -> None:
        """Take one piece of news from a control channel that has some."""
        try:
            news = member.channel.receive(News)
        except ChannelClosed:
            news = None
        match news:
            case Beat():
                self._note_beat(member, news)
            case Notice(text):
                self._report(text)
            case Ending():
                self.ending = news
            case Failure():
                member.failure = member.failure or news
            case Exit() | None:
                self._replace(member, member.failure or Failure(_cause_of_death(news)))

    def count_silence(self, seconds: float) -> None:
        for member in self.members.values():
            member.silence += seconds
            if member.pid and member.silence > (limit := self._patience(member)):
                member.failure = member.failure or Failure(f"it hung for {limit:g} s")
                _kill(member)

    def resume_from(self, played: float, first_track: int) -> None:
        """Note where a node that is restarted from now on should take up."""
        self._plan = replace(self._plan, skip=played + _INSTANT, first_track=first_track)

    def dismiss(self) -> None:
        for member in self.members.values():
            if (
                member.state != "running"
            ):  # it would not look at its control channel for a long while
                _kill(member)
            member.state = "stopped"
            member.channel.close()

    def _launch(self, name: str, plan: Plan) -> ControlChannel:
        if not isinstance(plan.source, int | str | None):
            if name == STAGES[0]:
                return self._launch_thread(name, plan)
            plan = replace(plan, source=None)
        channel = self._launcher.start(name)
        channel.send(plan)
        return channel

    def _launch_thread(self, name: str, plan: Plan) -> ControlChannel:
        """An iterable of frames lives in the caller's process, so it is read there."""
        ours, theirs = (ControlChannel(end.detach()) for end in socket.socketpair())

        def work() -> None:
            try:
                serve(name, resolve_name(self._table), theirs, plan)
            finally:
                theirs.close()

        threading.Thread(target=work, name=name, daemon=True).start()
        return ours

    def _note_beat(self, member: Member, beat: Beat) -> None:
        member.silence = 0.0
        member.pid = None if beat.pid == os.getpid() else beat.pid
        member.has_run |= beat.state == "running"
        if member.name == self._names[0]:
            self.source = beat.source or self.source
        if beat.state != "starting":
            member.state = beat.state
        if beat.state == "compiling" and not self._told_of_compiling:
            self._told_of_compiling = True
            self._report(COMPILING)

    def _patience(self, member: Member) -> float:
        limits = self._plan.settings.supervisor
        if member.state != "running":
            return limits.start_timeout
        return (
            limits.hang_timeout if self.source and self.source.live else limits.replay_hang_timeout
        )

    def _replace(self, member: Member, failure: Failure) -> None:
        member.pid = None
        if failure.status and not member.has_run:
            raise error_of(failure.cause, failure.status)
        cause = f"The {member.name} node failed: {failure.cause.rstrip('.')}"
        if not self._may_restart(member):
            raise FoveateError(f"{cause}.")
        if not self._within_budget():
            raise FoveateError(f"{cause}. That is once too often, so the run ends.")
        self._report(f"{cause}. Restarting it.")
        member.channel.close()
        member.state, member.silence, member.failure = "restarting", 0.0, None
        member.restarts += 1
        member.channel = self._launch(member.name, replace(self._plan, restarted=True))

    def _may_restart(self, member: Member) -> bool:
        """A replay would lose its exactness, and a pipe cannot be read from its start again."""
        source = self._plan.source
        reopenable = member.has_run and isinstance(source, int | str) and source != "-"
        if member.name == STAGES[0] and not reopenable:
            return False
        if self._plan.alone and member.name != STAGES[0]:
            return True  # capture then ends a replay, and tells the others why
        return self.source is not None and self.source.live

    def _within_budget(self) -> bool:
        limits, now = self._plan.settings.supervisor, time.monotonic()
        while self._restarts and now - self._restarts[0] > limits.restart_window:
            self._restarts.popleft()
        self._restarts.append(now)
        return len(self._restarts) <= limits.restarts


def _cause_of_death(exit: Exit | None) -> str:
    if exit is None:
        return "it vanished"
    if exit.code < 0:
        return f"it was ended by signal {-exit.code} ({signal.strsignal(-exit.code)})"
    return f"it exited with status {exit.code}"


def _kill(member: Member) -> None:
    if member.pid:
        with suppress(ProcessLookupError):
            os.kill(member.pid, signal.SIGKILL)
        member.pid = None
