"""The experiments' figures as tables and plots."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from msgspec.structs import asdict
from rich import box
from rich.table import Column, Table
lazy from matplotlib.figure import Figure

from foveate.commands.terminal import counted, printable
lazy from foveate.experiments.invariance import Errors, Invariance
lazy from foveate.experiments.pruning import Pruning
lazy from foveate.experiments.scoring import Accuracy


def accuracy_tables(result: Accuracy) -> list[Table]:
    objects = (
        [
            printable(thing.name),
            *(_number(count, "d") for count in (thing.appearances, thing.outlined, thing.named)),
            " ".join(map(str, thing.ids)),
        ]
        for thing in result.objects
    )
    headers = ["Object", "Appearances", "Outlined", "Named", "Ids"]
    tables = [_table(counted(result.pictures, "labelled picture"), headers, objects)]
    for title, figures in ("Names", result.names), ("Ids", result.ids):
        if figures:
            rows = (
                [name, _number(value, "d" if isinstance(value, int) else ".3f")]
                for name, value in asdict(figures).items()
            )
            tables.append(_table("", [title, ""], rows))
    return tables


def invariance_table(results: list[Invariance]) -> Table:
    headers = [f"{r.model}\n{measure}" for r in results for measure in ("gross error", "drift")]
    lines = {name: [r.transforms[name] for r in results] for name in results[0].transforms}
    lines["Mean of the 12"] = [result.rigid for result in results]
    lines["Mean of scalings"] = [result.scaling for result in results]
    rows = [[name, *(cell for e in line for cell in _cells(e))] for name, line in lines.items()]
    places = [cell for result in results for cell in (f"{result.distinct_places:.1f}", "")]
    title = f"Invariance of 25 fixations; photos: {results[0].photos}"
    return _table(title, ["Transform", *headers], [*rows, ["Distinct places", *places]])


def pruning_tables(result: Pruning) -> list[Table]:
    title = f"Matches in {result.attempts} attempts, among {result.objects} objects"
    accuracy = (
        [
            row.condition,
            str(row.successful),
            str(row.correct),
            *(f"{ratio:.3f}" for ratio in (row.correctness, row.accuracy, row.method_score)),
        ]
        for row in result.rows
    )
    cost = (
        [row.condition, _number(row.cpu_ms, ".2f"), _number(row.comparisons, ",.0f")]
        for row in result.rows
    )
    tests = (
        [*test.conditions, _number(test.cpu_ms, ".2g"), _number(test.comparisons, ".2g")]
        for test in result.t_tests
    )
    ratios = ["Correctness", "Accuracy", "Score"]
    return [
        _table(title, ["Condition", "Successful", "Correct", *ratios], accuracy),
        _table("Mean cost of a successful match", ["Condition", "CPU ms", "Comparisons"], cost),
        _table("t-tests: two-tailed p", ["Condition", "against", "CPU ms", "Comparisons"], tests),
    ]


def invariance_plot(results: list[Invariance]) -> Figure:
    gross = {r.model: [e.gross_error_percent for e in r.transforms.values()] for r in results}
    drift = {r.model: [e.median_drift_px for e in r.transforms.values()] for r in results}
    return _bars(list(results[0].transforms), {"Gross error, %": gross, "Median drift, px": drift})


def pruning_plot(result: Pruning) -> Figure:
    rows = result.rows
    return _bars(
        [row.condition for row in rows],
        {
            "Ratio": {
                "correctness": [row.correctness for row in rows],
                "accuracy": [row.accuracy for row in rows],
                "method score": [row.method_score for row in rows],
            },
            "CPU ms for a match": {result.model: [row.cpu_ms for row in rows]},
            "Comparisons for a match": {result.model: [row.comparisons for row in rows]},
        },
    )


def _cells(errors: Errors) -> tuple[str, str]:
    return f"{errors.gross_error_percent:.2f}%", _number(errors.median_drift_px, ".2f", " px")


def _number(value: float | None, form: str, unit: str = "") -> str:
    return "-" if value is None else f"{value:{form}}{unit}"


def _table(title: str, headers: list[str], rows: Iterable[list[str]]) -> Table:
    columns = (Column(header, justify="right", overflow="fold") for header in headers[1:])
    table = Table(headers[0], *columns, title=title, box=box.SIMPLE_HEAD, collapse_padding=True)
    for row in rows:
        table.add_row(*row)
    return table


def _bars(labels: list[str], charts: Mapping[str, Mapping[str, Sequence[float | None]]]) -> Figure:
    """Charts side by side, each with a group of bars for each label."""
    figure = Figure(figsize=(1 + 4 * len(charts), 2 + 0.3 * len(labels)), layout="constrained")
    panels = figure.subplots(1, len(charts), sharey=True)
    for panel, (measure, series) in zip(panels, charts.items(), strict=True):
        thickness = 0.8 / len(series)
        for number, (name, values) in enumerate(series.items()):
            places = np.arange(len(labels)) + (number + 0.5) * thickness - 0.4
            panel.barh(places, np.array(values, float), thickness, label=name)
        panel.set_xlabel(measure)
    panels[0].set_yticks(range(len(labels)), labels)
    panels[0].invert_yaxis()
    panels[0].legend()
    return figure
