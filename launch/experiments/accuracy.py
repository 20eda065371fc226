"""Running foveate on labelled videos and photos, to score what it reports."""

import logging
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import UNSET

from foveate.commands.batch import named_photos
from foveate.database import Database
from foveate.experiments.labels import LabelFile, read_label_files
from foveate.experiments.scoring import Accuracy, Scorer
from foveate.nodes.database.errors import SamePicture
from foveate.nodes.database.location import File
from foveate.nodes.database.records import valid_name
from foveate.nodes.features.weights import settle_weights
from foveate.nodes.photos.cosegmentation import outline_together
from foveate.nodes.photos.lessons import lessons_of
from foveate.nodes.photos.parallel import in_order
from foveate.photos import recognize
from foveate.settings import Settings, SettingsLike, load_settings
from foveate.stream.errors import InputError, Report
from foveate.stream.results import Result
from foveate.watching import watch

type Progress = Callable[[Iterable[Result], str], Iterable[Result]]

# Laid over the user's settings, so that the run ends by itself and writes no output.
_ONLY_MEASURE = {
    "output": UNSET,
    "source": {"loop": False, "record": UNSET},
    "database": {"history": False},
}


def measure_accuracy(
    labels: File,
    *,
    teach: File | None = None,
    db: File | None = None,
    learn: bool = False,
    top: bool = False,
    settings: SettingsLike = None,
) -> Accuracy:
    """Run on what a CSV file labels, or a folder of such files, and score the results.

    The run knows the photos in `teach` or the objects in `db`, or it starts empty and must `learn`.
    By default it is taught the folder `teach` beside the labels, and learns if there is none.
    With `top`, only the most confident name in each picture counts.
    """
    measuring = AccuracyRun(labels, teach=teach, db=db, learn=learn, top=top, settings=settings)
    return measuring.run(logging.getLogger("foveate").warning, lambda results, _: results)


class AccuracyRun:
    """One measurement. Its input is checked when it is made, as `run` can take minutes."""

    def __init__(
        self,
        labels: File,
        *,
        teach: File | None,
        db: File | None,
        learn: bool,
        top: bool,
        settings: SettingsLike,
    ) -> None:
        if (teach is not None) + (db is not None) + learn > 1:
            raise InputError("Give only one of --teach, --db and --learn.")
        labels = Path(labels)
        beside = (labels if labels.is_dir() else labels.parent) / "teach"
        if teach is None and db is None and not learn and beside.is_dir():
            teach = beside
        self._settings, self._top = load_settings(settings, _ONLY_MEASURE), top
        self._db = None if db is None else Path(db)
        self._learn = teach is None and db is None
        photos = [] if teach is None else named_photos(Path(teach))
        self._lessons = [(valid_name(name), path) for name, path in photos]
        self._taught = {name for name, _ in self._lessons}
        if db is not None:
            with Database(db, mode="read") as database:
                self._taught = {thing.name for thing in database.objects() if thing.name}
        self._label_files = read_label_files(labels, self._taught)
        self._has_boxes = self._label_files[0].has_boxes
        if any(file.has_boxes != self._has_boxes for file in self._label_files):
            raise InputError(f"Only some labels in {labels} have boxes: give one CSV file.")
        if not (self._has_boxes or self._taught):
            raise InputError("Labels without boxes can only score names: give --teach or --db.")

    def files(self) -> Iterator[Path | None]:
        """All that the run reads."""
        yield self._db
        yield from (path for _, path in self._lessons)
        for file in self._label_files:
            yield from (file.path, file.video, *_photos(file))

    def run(self, report: Report, progress: Progress) -> Accuracy:
        settings = settle_weights(self._settings, report)
        scorer = Scorer(self._taught, top=self._top)
        with TemporaryDirectory(prefix="foveate-") as folder:
            db = self._db or Path(folder, "objects.db")
            if self._lessons:
                self._teach(db, settings, report)
            for file in self._label_files:
                due = dict(file.labels)
                for result in progress(self._results(file, db, settings), file.path.name):
                    key = result.frame if file.video else Path(result.source or "")
                    scorer.add(result, due.pop(key, None))
                if due:
                    frame = next(iter(due))
                    raise InputError(f"{file.path} labels frame {frame}, after its video's end.")
        return scorer.accuracy(has_boxes=self._has_boxes)

    def _results(self, file: LabelFile, db: Path, settings: Settings) -> Iterator[Result]:
        if file.video:
            with watch(file.video, db, self._learn, settings=settings) as results:
                yield from results
        else:
            yield from recognize(_photos(file), db, learn=self._learn, settings=settings)

    def _teach(self, db: Path, settings: Settings, report: Report) -> None:
        """Teach as `teach --from` does. A refused photo is reported, and the run goes on."""
        with Database(db, settings=settings) as database:
            for name, files in groupby(self._lessons, lambda lesson: lesson[0]):
                lessons = []
                for outcome in in_order(lambda f: lessons_of(f[1], None, settings, report), files):
                    if isinstance(outcome, InputError):
                        report(str(outcome))
                    else:
                        lessons += outcome
                with database.store.transaction():
                    for view in outline_together(lessons):
                        try:
                            database.store.add_named(name, view)
                        except SamePicture as error:
                            report(str(error))


def _photos(file: LabelFile) -> list[Path]:
    return [key for key in file.labels if isinstance(key, Path)]
