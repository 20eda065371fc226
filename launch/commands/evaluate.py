"""`foveate evaluate`: accuracy, and the two papers' experiments, on the user's own pictures."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated
lazy from collections.abc import Callable, Iterable

import typer
lazy import msgspec
lazy from matplotlib.figure import Figure
lazy from rich.table import Table

from foveate.commands.batch import Batch, named_photos, photo_paths
from foveate.commands.options import ConfigOption, Model, PhotosArgument, option
from foveate.commands.terminal import console, progress, say
from foveate.nodes.extras import missing_extra
from foveate.nodes.outputs.kinds import DRAWING, DRAWING_MARK, FIGURES
from foveate.nodes.outputs.writable import check_writable
from foveate.overwriting import refuse_overwrite
from foveate.stream.errors import InputError
lazy from foveate.experiments.accuracy import AccuracyRun
lazy from foveate.experiments.invariance import measure_invariance
lazy from foveate.experiments.labels import find_labels, read_labels
lazy from foveate.experiments.pruning import measure_pruning
lazy from foveate.experiments.reports import (
    accuracy_tables,
    invariance_plot,
    invariance_table,
    pruning_plot,
    pruning_tables,
)

evaluate = typer.Typer(help="Measure accuracy, or repeat the papers' tests.", no_args_is_help=True)

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")
JsonOption = Annotated[
    str | None,
    typer.Option("--json", metavar="FILE", help="Write the figures; - is standard output."),
]
PlotOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Plot the figures: .png, .svg or .pdf.")
]


@evaluate.command()
def accuracy(
    labels: Annotated[
        Path, typer.Argument(metavar="LABELS", help="A CSV of labels, or a folder of them.")
    ],
    teach: Annotated[
        Path | None,
        option("--teach", "DIR", "Teach DIR/NAME/* and DIR/NAME.ext. Default: teach/ by LABELS."),
    ] = None,
    db: Annotated[
        Path | None, option("--db", "FILE", "Measure this database, which is only read.")
    ] = None,
    learn: Annotated[
        bool, typer.Option("--learn", help="Start empty and learn. The default without teach/.")
    ] = False,
    top: Annotated[
        bool, typer.Option("--top", help="Count only the most confident name in each picture.")
    ] = False,
    config: ConfigOption = None,
    json: JsonOption = None,
) -> None:
    """Run on labelled videos or photos, and score the names and ids that are reported."""
    measuring = AccuracyRun(labels, teach=teach, db=db, learn=learn, top=top, settings=config)
    _check_outputs(json, None, [*measuring.files(), config])
    result = measuring.run(say, progress)
    _report(result, accuracy_tables(result), None, json, None)


@evaluate.command()
def invariance(
    images: PhotosArgument,
    model: Annotated[Model | None, typer.Option(help="The attention model. Default: both.")] = None,
    json: JsonOption = None,
    plot: PlotOption = None,
) -> None:
    """Measure how well 25 fixations follow a photo that is moved, mirrored, turned or scaled."""
    paths = photo_paths(images)
    _check_outputs(json, plot, paths)

    batch, results = Batch(), []
    for name in [model] if model else Model:
        photos = (image for _, image in batch.read(paths, f"Testing {name}"))
        results.append(measure_invariance(photos, name.value))
    _report(results, [invariance_table(results)], lambda: invariance_plot(results), json, plot)
    batch.finish()


@evaluate.command()
def pruning(
    train: Annotated[
        Path, typer.Argument(metavar="TRAIN", help="Photos to learn: NAME/* or NAME.ext.")
    ],
    test: Annotated[
        Path, typer.Argument(metavar="TEST", help="Photos to search, named alike or by --labels.")
    ],
    labels: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A CSV of photo,names. Default: labels.csv in or beside TEST."
        ),
    ] = None,
    model: Annotated[Model, typer.Option(help="The attention model.")] = Model.itti,
    json: JsonOption = None,
    plot: PlotOption = None,
) -> None:
    """Measure what attention, object order and keypoint order do for the search."""
    _require("scipy", "The t-test")
    taught = {path: name for name, path in named_photos(train)}
    known = set(taught.values())
    if labels := labels or find_labels(test):
        right = read_labels(labels, test, known)
    else:
        right = {path: {name} for name, path in named_photos(test)}
    if all(known.isdisjoint(names) for names in right.values()):
        raise InputError(
            f"No photo of {test} has a name from {train}: name them alike, or give --labels."
        )
    _check_outputs(json, plot, [*taught, *right, labels])

    batch = Batch()
    result = measure_pruning(
        ((image, taught[path]) for path, image in batch.read(list(taught), "Learning")),
        ((image, right[path]) for path, image in batch.read(list(right), "Searching")),
        model.value,
    )
    _report(result, pruning_tables(result), lambda: pruning_plot(result), json, plot)
    batch.finish()


def _require(module: str, purpose: str) -> None:
    if not find_spec(module):
        raise missing_extra(purpose, "experiments", module)


def _check_outputs(json: str | None, plot: Path | None, inputs: Iterable[Path | None]) -> None:
    """Refuse bad outputs before the measuring starts, as that can take minutes."""
    refuse_overwrite([json, plot], inputs)
    if plot and plot.suffix.lower() not in _PLOT_SUFFIXES:
        raise InputError(f"Cannot plot to {plot}: it must end in .png, .svg or .pdf.")
    if plot:
        _require("matplotlib", "A plot")
    for output, kind in (json, FIGURES), (plot, DRAWING):
        if output not in (None, "-"):
            check_writable(Path(str(output)), kind)


def _report(
    figures: object,
    tables: list[Table],
    draw: Callable[[], Figure] | None,
    json: str | None,
    plot: Path | None,
) -> None:
    for table in tables:
        console(stderr=json == "-").print(table)
    text = msgspec.json.format(msgspec.json.encode(figures)).decode()
    if json == "-":
        print(text)
    elif json is not None:
        Path(json).write_text(f"{text}\n", encoding="utf-8")
    if plot and draw:
        draw().savefig(plot, dpi=120, metadata={"Creator": DRAWING_MARK})
