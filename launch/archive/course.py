"""Scheduling a search: measure every recording, and then have its pieces scanned."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from functools import partial
from itertools import groupby
from pathlib import Path

from foveate.archive.findings import Find, Findings
from foveate.archive.job import Job, measure, scan
from foveate.archive.journal import Journal
from foveate.archive.recordings import Piece, Recording, find_recordings, pieces_of
from foveate.archive.workers import Workers, WorkersKilled
from foveate.stream.errors import InputError, Report

type Progress = Callable[[float, float], None]  # seconds of recordings: searched, and to search

_AHEAD = 8  # tasks that are begun for each worker, so that a slow one leaves none idle


class Course:
    """Each recording with its finds, in order, whichever worker is first."""

    def __init__(
        self, paths: list[Path], job: Job, workers: Workers, progress: Progress, report: Report
    ) -> None:
        self.failures: dict[str, str] = {}
        self._paths, self._workers = paths, workers
        self._progress, self._report = progress, report
        self._journal = Journal(job, paths, report)

    def __iter__(self) -> Iterator[tuple[Recording, Iterator[Find]]]:
        recordings = list(self._measured())
        for recording, scanned in groupby(self._scanned(recordings), lambda pair: pair[0]):
            yield recording, (find for _, findings in scanned for find in findings.finds)

    def finish(self) -> None:
        """Once every visit has been handed on."""
        self._journal.erase()

    def _measured(self) -> Iterator[Recording]:
        found = find_recordings(self._paths, self._fail)
        for recording, future in self._ahead(partial(self._workers.submit, measure), found):
            try:
                yield self._workers.result(future)
            except WorkersKilled:
                self._fail(recording.name, _deadly(recording))
            except InputError as error:
                self._fail(recording.name, str(error))

    def _scanned(self, recordings: list[Recording]) -> Iterator[tuple[Recording, Findings]]:
        def pieces() -> Iterator[Piece]:
            return (piece for recording in recordings for piece in pieces_of(recording))

        whole = sum(recording.seconds for recording in recordings)
        resumed = sum(piece.seconds for piece in pieces() if self._journal.has(piece))
        if resumed:
            self._report(f"Resuming a search that was {resumed / whole:.0%} done.")
        done = 0.0
        self._progress(done, whole - resumed)
        for piece, future in self._ahead(self._begin, pieces()):
            if isinstance(future, Findings):
                yield piece.recording, future
                continue
            try:
                findings = self._workers.result(future)
            except WorkersKilled:
                findings = Findings(trouble=_deadly(piece.recording))
            if findings.trouble:
                self._fail(piece.recording.name, findings.trouble)
            done += piece.seconds
            self._progress(done, whole - resumed)
            yield piece.recording, findings

    def _begin(self, piece: Piece) -> Findings | Future[Findings]:
        def keep(future: Future[Findings]) -> None:
            if not (future.cancelled() or future.exception() or future.result().trouble):
                self._journal.write(piece, future.result())

        if findings := self._journal.read(piece):
            return findings
        future = self._workers.submit(scan, piece)
        future.add_done_callback(keep)
        return future

    def _ahead[Item, Begun](
        self, begin: Callable[[Item], Begun], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Begun]]:
        """Few enough are under way that memory does not grow with the archive."""
        begun: deque[tuple[Item, Begun]] = deque()
        for item in items:
            begun.append((item, begin(item)))
            if len(begun) >= _AHEAD * self._workers.count:
                yield begun.popleft()
        yield from begun

    def _fail(self, path: str, reason: str) -> None:
        if path not in self.failures:
            self.failures[path] = reason
            self._report(reason)


def _deadly(recording: Recording) -> str:
    return f"{recording.name} was not searched to its end, as every worker died on it."
